/* Finds the inputs under a folder, and gives each a name for its outputs that no other has. */
#pragma once

#include "ctl/run.h"

typedef struct {
    Run *run;
    const char *input, *output;
    char *real_input, *real_output;
    const char *source; /* may be NULL */
    bool overwrites;
    bool is_queued; /* it takes only images, and a folder's output path is relative to the tree */
    int lock;
} Tree;

/* Makes the output folder, and keeps other runs out of it. Clear the tree even if it fails. */
bool tree_open(Tree *tree, const char *input, const char *output, GError **error);
/* For jobs, whose results the server writes. `inner_output` is their folder if it lies in the
 * input, relative to that, and otherwise NULL. */
bool tree_open_for_jobs(Tree *tree, const char *input, const char *inner_output, GError **error);
void tree_clear(Tree *tree);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tree, tree_clear)

/* A thread's function, which adds items to the tree's run a folder at a time. */
void *tree_walk(void *tree);
