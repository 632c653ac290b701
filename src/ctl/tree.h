/* Finds the inputs under a folder, and gives each a name for its outputs that no other has. */
#pragma once

#include "ctl/run.h"

typedef struct {
    Run *run;
    const char *input, *output;
    char *real_input, *real_output;
    const char *source; /* may be NULL */
    bool overwrites;
    int lock;
} Tree;

/* Makes the output folder, and keeps other runs out of it. Clear the tree even if it fails. */
bool tree_open(Tree *tree, const char *input, const char *output, GError **error);
void tree_clear(Tree *tree);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tree, tree_clear)

/* A thread's function, which adds items to the tree's run a folder at a time. */
void *tree_walk(void *tree);
