/* One try at a job: record "running", fetch, process, put each result, record the outcome, and only
 * then acknowledge. Each stage runs on the broker's thread, and the last comes first in this file.
 */
#include "base/log.h"
#include "jobs/internal.h"

#include <inttypes.h>
#include <string.h>

enum {
    EXTENSIONS_PER_DEADLINE = 3,
    ACK_TOKENS = 9, /* later servers put two more near the start, and may add one at the end */
};

void attempt_pause_before(JobAttempt *attempt, Continuation *next) {
    attempt->after_pause = next;
    attempt->paused_until = g_get_monotonic_time() + PAUSE_MILLISECONDS * G_TIME_SPAN_MILLISECOND;
}

void attempt_tick(JobAttempt *attempt, int64_t now) {
    Broker *broker = attempt->worker->broker;
    if (now - attempt->extended_at > broker_limits(broker)->ack_wait / EXTENSIONS_PER_DEADLINE) {
        broker_publish(broker, attempt->message->reply, "+WPI");
        attempt->extended_at = now;
    }
    Continuation *next = attempt->after_pause;
    if (next && now >= attempt->paused_until) {
        attempt->after_pause = NULL;
        next(attempt);
    }
}

/* In this order, since each borrows from the next. */
void attempt_release_memory(JobAttempt *attempt) {
    g_clear_pointer(&attempt->put, fetch_free);
    g_clear_pointer(&attempt->job, job_free);
    g_clear_pointer(&attempt->source, fetch_free);
    g_clear_pointer(&attempt->seconds, second_fetch_free);
    g_clear_pointer(&attempt->spec, job_spec_free);
}

/* The consumer's own limit knows of no excuses. */
int64_t attempt_tries_left(const JobAttempt *attempt) {
    const Worker *worker = attempt->worker;
    return MIN(worker->options.settings->nats.tries + attempt->excused,
               broker_limits(worker->broker)->most_tries) -
           attempt->number + 1;
}

/* Returns false, having taken over the error, unless the fetch or the put succeeded. */
static bool check_transfer(JobAttempt *attempt, const Fetch *fetch) {
    const FetchOutcome *outcome = fetch_outcome(fetch);
    if (outcome->error) {
        attempt->error = g_error_copy(outcome->error);
        attempt->recovery = outcome->recovery;
    }
    return !outcome->error;
}

/* Results */

static void put_next(JobAttempt *attempt);

static const JobResult *next_result(const JobAttempt *attempt) {
    return &job_outcome(attempt->job)->results[json_array_size(attempt->outputs)];
}

static void take_put(void *closure) {
    JobAttempt *attempt = closure;
    if (!check_transfer(attempt, attempt->put)) {
        attempt_record_failure(attempt);
        return;
    }
    const JobResult *result = next_result(attempt);
    json_array_append_new(attempt->outputs,
                          json_pack("{s:s?, s:s, s:s, s:i, s:i, s:i, s:o, s:I}", "rendition",
                                    result->name, "destination", fetch_shown(attempt->put),
                                    "format", FORMATS[result->format].name, "width", result->width,
                                    "height", result->height, "frames", result->frames, "dropped",
                                    dropped_to_json(result->dropped), "bytes",
                                    (json_int_t)g_bytes_get_size(result->body)));
    g_clear_pointer(&attempt->put, fetch_free);
    put_next(attempt);
}

static void post_put(void *attempt) {
    broker_post(((JobAttempt *)attempt)->worker->broker, take_put, attempt);
}

static void put_next(JobAttempt *attempt) {
    if (json_array_size(attempt->outputs) == (size_t)job_outcome(attempt->job)->result_count) {
        attempt_record_success(attempt);
        return;
    }
    const JobSpec *spec = attempt->spec;
    const JobResult *result = next_result(attempt);
    const PutRequest request = {
        .destination = {spec->destination, spec->source, result->name,
                        format_extension(result->format)},
        .source_file = fetch_outcome(attempt->source)->file,
        .bytes = result->body,
        .media_type = FORMATS[result->format].media_type,
    };
    attempt->put =
        fetch_new_put(attempt->worker->options.store, spec->rules, &request, &attempt->error);
    if (attempt->put)
        fetch_start(attempt->put, post_put, attempt);
    else
        attempt_record_failure(attempt);
}

/* The engine */

static void offer_or_queue(JobAttempt *attempt) {
    Worker *worker = attempt->worker;
    const bool taken = g_queue_is_empty(&worker->waiting) && attempt_offer(attempt);
    if (!taken)
        g_queue_push_tail(&worker->waiting, attempt);
    worker_adapt(worker, taken);
}

static void take_results(void *closure) {
    JobAttempt *attempt = closure;
    const JobOutcome *outcome = job_outcome(attempt->job);
    attempt->worker->in_engine--;
    if (job_is_unfinished(attempt->job)) {
        offer_or_queue(attempt);
        return;
    }
    if (outcome->error) {
        attempt->error = g_error_copy(outcome->error);
        attempt_record_failure(attempt);
        return;
    }
    size_t bytes = fetch_outcome(attempt->source)->size;
    for (int32_t index = 0; index < outcome->result_count; index++)
        bytes += g_bytes_get_size(outcome->results[index].body);
    worker_note_bytes(attempt->worker, bytes);
    put_next(attempt);
}

static void post_results(void *attempt) {
    broker_post(((JobAttempt *)attempt)->worker->broker, take_results, attempt);
}

/* Requests pass all jobs but one, so that neither can starve the other. */
bool attempt_offer(JobAttempt *attempt) {
    const bool taken =
        job_offer(attempt->job, attempt->worker->in_engine > 0, post_results, attempt);
    attempt->worker->in_engine += taken;
    return taken;
}

/* The source */

static void fetch_source(JobAttempt *attempt);

static void take_plan(void *closure) {
    JobAttempt *attempt = closure;
    Worker *worker = attempt->worker;
    worker_note_bytes(worker, fetch_outcome(attempt->source)->size);
    if (attempt->job) {
        offer_or_queue(attempt);
    } else if (attempt->error->code == ERROR_OVERLOADED) { /* our own lack of room costs no try */
        g_clear_error(&attempt->error);
        g_clear_pointer(&attempt->source, fetch_free);
        worker_adapt(worker, false);
        attempt_pause_before(attempt, fetch_source);
    } else {
        attempt_record_failure(attempt);
    }
}

/* On a thread of the store, which spares the broker's the work. */
static void plan(void *closure) {
    JobAttempt *attempt = closure;
    const FetchOutcome *source = fetch_outcome(attempt->source);
    if (check_transfer(attempt, attempt->source) &&
        (source->size > 0 || fail(&attempt->error, ERROR_UNKNOWN_FORMAT, "the source is empty")))
        attempt->job =
            job_new(attempt->worker->options.engine, pipeline_ref(attempt->spec->pipeline),
                    (Encoded){source->data, source->size}, &attempt->error);
    broker_post(attempt->worker->broker, take_plan, attempt);
}

static void fetch_source(JobAttempt *attempt) {
    const FetchRequest request = {.url = attempt->spec->source_url};
    attempt->source =
        fetch_new(attempt->worker->options.store, attempt->spec->rules, &request, &attempt->error);
    if (attempt->source)
        fetch_start(attempt->source, plan, attempt);
    else
        attempt_record_failure(attempt);
}

/* Second images */

static void fetch_seconds(JobAttempt *attempt);

static void take_seconds(void *closure) {
    JobAttempt *attempt = closure;
    const FetchOutcome *failure = second_fetch_failure(attempt->seconds);
    if (failure && failure->error->code == ERROR_OVERLOADED) {
        g_clear_pointer(&attempt->seconds, second_fetch_free);
        worker_adapt(attempt->worker, false);
        attempt_pause_before(attempt, fetch_seconds);
        return;
    }
    if (failure)
        attempt->recovery = failure->recovery;
    if (second_fetch_deliver(attempt->seconds, NULL, &attempt->error))
        fetch_source(attempt);
    else
        attempt_record_failure(attempt);
}

static void post_seconds(void *attempt) {
    broker_post(((JobAttempt *)attempt)->worker->broker, take_seconds, attempt);
}

static void fetch_seconds(JobAttempt *attempt) {
    const JobSpec *spec = attempt->spec;
    if (!pipeline_needs_fetches(spec->pipeline))
        fetch_source(attempt);
    else if ((attempt->seconds = second_fetch_new(attempt->worker->options.store, spec->rules,
                                                  spec->pipeline, &attempt->error)))
        second_fetch_start(attempt->seconds, post_seconds, attempt);
    else
        attempt_record_failure(attempt);
}

/* The delivery */

void attempt_start(JobAttempt *attempt) {
    const Message *message = attempt->message;
    attempt_release_memory(attempt);
    g_clear_error(&attempt->error);
    if (attempt_tries_left(attempt) <= 0)
        fail(&attempt->error, ERROR_JOB_ABANDONED,
             "no worker finished the job in %" PRId64
             " tries; see why they stopped, and submit it again",
             attempt->number - 1);
    else
        attempt->spec = worker_parse(attempt->worker, message->data, message->size, attempt->id,
                                     &attempt->error);
    if (attempt->spec)
        attempt_record_running(attempt, fetch_seconds);
    else
        attempt_record_failure(attempt);
}

/* The subject for acknowledgements is $JS.ACK.stream.consumer.deliveries.sequence._.time._ */
static bool read_delivery(JobAttempt *attempt) {
    const Message *message = attempt->message;
    g_autofree char *prefix = g_strdup_printf(JOBS_SUBJECT, attempt->worker->name);
    g_auto(GStrv) tokens = g_strsplit(message->reply, ".", -1);
    const guint count = g_strv_length(tokens);
    if ((count != ACK_TOKENS && count < ACK_TOKENS + 2) ||
        !g_str_has_prefix(message->subject, prefix))
        return false;
    char **numbers = tokens + (count == ACK_TOKENS ? 4 : 6);
    attempt->id = message->subject + strlen(prefix);
    attempt->number = g_ascii_strtoll(numbers[0], NULL, 10);
    attempt->position = (QueuePosition){g_ascii_strtoll(numbers[1], NULL, 10),
                                        g_ascii_strtoll(numbers[3], NULL, 10) / 1000000};
    return job_spec_check_id(attempt->id, NULL);
}

void attempt_begin(Worker *worker, Message *message) {
    JobAttempt draft = {.worker = worker,
                        .message = message,
                        .epoch = broker_epoch(worker->broker),
                        .extended_at = g_get_monotonic_time()};
    if (!read_delivery(&draft)) {
        log_line(LOG_LEVEL_WARNING, "dropped a message to %.200s, which ends in no valid id",
                 message->subject);
        if (*message->reply)
            broker_publish(worker->broker, message->reply, "+ACK");
        g_free(message);
        return;
    }
    /* After an outage the broker may deliver what we still hold. Either acknowledgement will do. */
    if (g_hash_table_contains(worker->attempts, &draft.position)) {
        g_free(message);
        return;
    }
    JobAttempt *attempt = g_memdup2(&draft, sizeof draft);
    attempt->outputs = json_array();
    g_hash_table_insert(worker->attempts, &attempt->position, attempt);
    worker->held++;
    attempt_start(attempt);
}
