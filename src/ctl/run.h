/* What the threads of one command share: the items to do, and what became of them. */
#pragma once

#include "ctl/json_report.h"
#include "ctl/request_template.h"
#include "ctl/single.h"

#include <stdatomic.h>

typedef enum {
    STATUS_DONE, /* this and the next two are successes */
    STATUS_COPIED,
    STATUS_SUBMITTED,
    STATUS_PLANNED, /* by a dry run */
    STATUS_SKIPPED,
    STATUS_FAILED,
    STATUS_INCOMPLETE, /* a shard that has a result, without some of its members */
    STATUS_UNFINISHED, /* the run was stopped first */
    STATUS_LEFT_OUT,   /* this and the next are not among those that were found */
    STATUS_ORPHANED,
    STATUS_COUNT,
} ItemStatus;

typedef struct Submission Submission;

typedef struct {
    const CommandLine *flags;
    RequestTemplate *template;
    FILE *report;           /* NULL without --report */
    const Single *single;   /* NULL for a tree or a list */
    TreeRecord *record;     /* NULL unless prismctl writes a folder of results */
    Submission *submission; /* NULL unless the items are jobs for the queue */
    int64_t started_at;

    GMutex lock;
    GCond has_work;
    GQueue images, shards;
    int shards_running;
    int sent_alone; /* images, before the run became parallel */
    bool is_one_in_flight;
    GPtrArray *failures; /* lines of text */
    GError *fatal;

    atomic_bool is_walked, is_parallel, is_stopped;
    atomic_bool has_image_result; /* so the pipeline and --source can work */
    atomic_long counts[STATUS_COUNT];
    atomic_long found, removed, members, failed_members, shards_found;
    atomic_long lacking_results, losses[DROPPED_KINDS]; /* see ctl/losses.h */
    _Atomic int64_t answered_at; /* when the server last did anything but turn us away */
} Run;

/* The signal that asked us to stop, or 0. */
extern atomic_int run_signal;

void run_init(Run *run, const CommandLine *flags, RequestTemplate *template);
void run_clear(Run *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

/* Takes over the items. */
void run_add(Run *run, Item **items, size_t count);
void run_end_walk(Run *run);

/* NULL if there is no item for now; with `waits`, only if there will be none. */
Item *run_take(Run *run, bool waits);

/* These three count and report what became of an input. `reason` and `details` may be NULL. */

/* Frees an item that was taken. */
void run_end_taken(Run *run, Item *item, ItemStatus status, const char *reason);
/* Frees one that was never added. */
void run_end_unqueued(Run *run, Item *item, ItemStatus status, const char *reason);
/* For what never became an item. */
void run_note(Run *run, const char *path, ItemStatus status, const char *reason, json_t *details);

/* Reports the items that were never taken, once the run's threads have ended. */
void run_abandon(Run *run);

/* Only adds a line to the list of failures. */
void run_list_failure(Run *run, const char *path, const char *reason);

/* Of items that took work and have a result. */
long run_successes(const Run *run);

/* Only the first cause is kept. */
void run_stop(Run *run, const GError *cause);
bool run_is_stopped(const Run *run);
