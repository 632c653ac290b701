/* One input of a run: a file, a URL or a job. */
#pragma once

#include "ctl/folder.h"
#include "format/dropped.h"
#include "format/kinds.h"

#include <jansson.h>

typedef struct {
    Folder *folder;
    const Kind *kind; /* NULL if the name says nothing */
    bool is_shard, is_copy;
    bool is_bystander; /* a folder, or a file that a list omits: it only affects others' names */
    char *name;
    char *base;          /* what its results' names start with */
    bool may_keep_name;  /* if its one result has the extension that it has itself */
    char *listed;        /* from a list: its path, or its URL without secrets */
    char *url;           /* whole, if the server is to fetch it */
    char *etag;          /* of the result of that URL, or of a file that --source names */
    const char *failure; /* why it fails, should it be chosen */

    struct stat *status; /* from just before it was read; NULL until then, and for a URL */
    RecordEntry *entry;  /* from an earlier run; may be NULL */
    bool has_old_result;
    int failed_members;
    Dropped dropped;  /* by any of its new results */
    bool must_repeat; /* a member failed for a reason that may pass */

    char *job;        /* for the queue: the JSON to submit, until the server has it */
    char *job_id;     /* from then on */
    bool is_followed; /* by another item, which will be reported in its place */
    json_t *details;  /* for its line in the report; may be NULL */
} Item;

Item *item_new(Folder *folder, const char *name);
void item_free(Item *item);

/* As messages give it. */
char *item_path(const Item *item);
/* Its place in the tree, which is its name in the record. */
char *item_place(const Item *item);
/* What it is, whatever the current folder. */
char *item_origin(const Item *item);

/* Both set `status`. The folder must be open. */
bool item_stat(Item *item, GError **error);
int item_open(Item *item, GError **error);

/* `suffix` is like .jpg, or .small.jpg for a rendition. */
char *item_output_name(const Item *item, const char *suffix);
/* Differs between two runs if a clash of names made item_output_name differ. */
int item_naming(const Item *item);

/* Adds what is no input of this run, if a result could clash with its name or with its result's. */
void name_clashes_add_bystander(GPtrArray *items, Folder *folder, const char *name, bool is_folder);
/* a.png and a.jpg keep their whole names as bases, and then so must a.png.gif. This rests on the
 * inputs' names alone, so that a second run agrees with the first. */
void name_clashes_resolve(GPtrArray *items);

/* Both take the value. The second adds it to a list. */
void item_set_detail(Item *item, const char *key, json_t *value);
void item_append_detail(Item *item, const char *key, json_t *value);
