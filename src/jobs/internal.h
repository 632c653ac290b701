/* What the parts of the worker share. */
#pragma once

#include "jobs/job_record.h"
#include "jobs/job_spec.h"
#include "jobs/reserve.h"
#include "jobs/worker.h"
#include "store/second_fetch.h"

/* One try at a job that this worker holds. */
typedef struct JobAttempt JobAttempt;
typedef void Continuation(JobAttempt *attempt);

typedef enum {
    END_DONE,
    END_FAILED,
    END_RETRIED,
    END_RETURNED,
    END_SKIPPED,
    END_UNRECORDED,
    END_COUNT
} AttemptEnd;

struct Worker {
    WorkerOptions options;
    const char *name;
    Broker *broker;
    Reserve *reserve;

    /* The broker's thread's own. */
    GHashTable *attempts; /* by their positions */
    GQueue waiting;       /* of the attempts that wait for room in the engine */
    uint32_t in_engine;
    uint32_t window;    /* how many attempts it would hold */
    size_t usual_bytes; /* that an attempt holds, lately */
    int64_t next_round_at;
    int64_t overfull_until; /* lately, not even removing a job made room for its outcome */

    atomic_bool begun, draining, pulls_ended, closed;
    atomic_uint held, requests;
    _Atomic uint64_t submitted, ends[END_COUNT];
};

/* Under the current configuration. Any thread may call this. */
JobSpec *worker_parse(Worker *worker, const char *text, size_t size, const char *id,
                      GError **error);

/* The rest is for the broker's thread. */

/* The window grows while the engine takes jobs at once, and shrinks while it does not. */
void worker_adapt(Worker *worker, bool had_room);
/* What an attempt holds in memory, which caps the window. */
void worker_note_bytes(Worker *worker, size_t bytes);

enum { PAUSE_MILLISECONDS = 200 }; /* before a stage is repeated */

struct JobAttempt {
    Worker *worker;
    Message *message;
    const char *id;
    QueuePosition position;
    uint64_t epoch;  /* the broker's, at the delivery */
    int64_t number;  /* from 1 */
    int64_t excused; /* of the attempts, those that do not count towards nats-tries */
    int64_t extended_at;
    Continuation *after_pause; /* NULL unless it pauses */
    int64_t paused_until;

    json_t *record; /* being written */
    int64_t seen;   /* where the id's last record is, as far as we know */
    Continuation *after_record;
    int32_t refusals; /* of this record, for lack of room */
    bool has_logged;
    bool has_left_queue; /* before its outcome was recorded */

    JobSpec *spec;
    SecondFetch *seconds;
    Fetch *source, *put;
    Job *job;
    json_t *outputs; /* those that are written */
    GError *error;
    Recovery recovery; /* that goes with the error */
};

/* Takes the message. */
void attempt_begin(Worker *worker, Message *message);
/* Returns false if the engine has no room. */
bool attempt_offer(JobAttempt *attempt);
/* Extends its deadline, or goes on after a pause, if it is time. The attempt may end. */
void attempt_tick(JobAttempt *attempt, int64_t now);
/* Begins the try, or begins it again. */
void attempt_start(JobAttempt *attempt);
void attempt_pause_before(JobAttempt *attempt, Continuation *next);
void attempt_release_memory(JobAttempt *attempt);
/* How many tries, this one included, the job may still have. */
int64_t attempt_tries_left(const JobAttempt *attempt);

/* Each of these may end the attempt. */
void attempt_record_running(JobAttempt *attempt, Continuation *next);
void attempt_record_success(JobAttempt *attempt);
/* The attempt has its error. */
void attempt_record_failure(JobAttempt *attempt);
