/* The command line. */
#pragma once

#include "base/error.h"

typedef struct {
    char **words; /* the command and its operands */
    int word_count;
    const char *server, *token, *token_file, *cacert, *pipeline, *source;
    const char *report, *on_error, *manifest, *measure, *config;
    GString *keys;                           /* for the query of every request, each after an & */
    GPtrArray *includes, *excludes, *copies; /* of globs */
    GPtrArray *second_files;   /* each as NAME=PATH; those at URLs are among the keys */
    GHashTable *matched_globs; /* filled as the inputs are found */
    bool has_format;
    int jobs, threads; /* 0 if left out */
    int retry_seconds;
    int valid_seconds; /* 0 for ever */
    bool overwrite, dry_run, list, wait, quiet, json, stats, help, version;
} CommandLine;

/* Borrows and reorders the arguments. Clear the command line even if it fails. */
bool command_line_read(CommandLine *flags, int count, char **arguments, GError **error);
void command_line_clear(CommandLine *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CommandLine, command_line_clear)

void command_line_print_help(void);
/* Whether a request writes this key in its pipeline. */
bool command_line_is_pipeline_key(const char *key);

void query_add(GString *query, const char *key, const char *value);
