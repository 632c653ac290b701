#include "batch/batch.h"

#include "base/log.h"
#include "base/multipart.h"
#include "batch/contents_reader.h"
#include "batch/run.h"
#include "batch/second_images.h"
#include "pipeline/accept.h"

#include <inttypes.h>

enum {
    MIN_RING_BYTES = 16 << 10,
    MAX_RING_BYTES = 1 << 20,
    RINGS_PER_SHARE = 512,
};

struct Batch {
    atomic_bool abandoned;
    Batches *batches;
    Site *site;
    Store *store;
    StoreRules *rules;
    char *id, *content_type, *accept;
    BatchKeys keys;
    Pipeline *pipeline; /* NULL until a form's parts are known */
    const Container *container;
    Spool body;
    Contents contents;
    Ring ring;
};

static void batch_clear(void *closure) {
    Batch *batch = closure;
    if (batch->ring.data) {
        host_pool_give(batch->batches->pool, batch->ring.data, batch->ring.capacity);
        batches_refund(batch->batches, batch->ring.capacity);
        ring_clear(&batch->ring);
    }
    spool_clear(&batch->body);
    pipeline_free(batch->pipeline);
    batch_keys_clear(&batch->keys);
    site_unref(batch->site);
    store_rules_unref(batch->rules);
    g_free(batch->id);
    g_free(batch->content_type);
    g_free(batch->accept);
}

static void unref(Batch *batch) {
    g_atomic_rc_box_release_full(batch, batch_clear);
}

void batch_abandon(Batch *batch) {
    batch->abandoned = true;
}

void batch_release(Batch *batch) {
    batch_abandon(batch);
    unref(batch);
}

static bool check_length(const Batch *batch, uint64_t length, GError **error) {
    const uint64_t max_batch = batch->batches->options.max_batch;
    return length <= max_batch || fail(error, ERROR_BODY_TOO_LARGE,
                                       "the batch is larger than the limit of %" PRIu64
                                       " bytes; split it, or raise max-batch",
                                       max_batch);
}

static bool read_pipeline(Batch *batch, GError **error) {
    const Extent part = batch->contents.pipeline;
    if (batch->keys.only_measures && (part.size > 0 || batch->keys.pipeline->len > 0))
        return fail(error, ERROR_BAD_REQUEST,
                    "results is false, so the pipeline would do nothing, since measures are of the "
                    "input; leave one out");
    if (!pipeline_check_json_size(part.size, error))
        return false;
    g_autofree char *json = g_malloc(part.size);
    if (!extent_read(part, 0, json, part.size, error))
        return false;
    batch->pipeline =
        pipeline_parse(batch->keys.pipeline->str, json, part.size, batch->site, error);
    if (!batch->pipeline)
        return false;
    pipeline_accept(batch->pipeline, batch->accept);
    return batch->contents.is_form || pipeline_check_seconds(batch->pipeline, error);
}

/* Hundreds of batches may start at once, and parsing takes memory that no budget counts. */
static bool read_pipeline_in_turn(Batch *batch, GError **error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    const bool read = read_pipeline(batch, error);
    pthread_mutex_unlock(&lock);
    return read;
}

static const Container *choose_container(const char *accept) {
    const float zip = MAX(accept_weight(accept, ZIP_CONTAINER.media_type),
                          accept_weight(accept, "application/x-zip-compressed"));
    return zip > accept_weight(accept, TAR_CONTAINER.media_type) ? &ZIP_CONTAINER : &TAR_CONTAINER;
}

Batch *batch_new(Batches *batches, const BatchRequest *request, Site *site, GError **error) {
    Batch *batch = g_atomic_rc_box_new(Batch);
    *batch = (Batch){.batches = batches,
                     .site = site_ref(site),
                     .store = request->store,
                     .rules = store_rules_ref(request->rules),
                     .id = g_strdup(request->id),
                     .content_type = g_strdup(request->content_type),
                     .accept = g_strdup(request->accept),
                     .container = choose_container(request->accept),
                     .body.batches = batches,
                     .contents = {.body = &batch->body, .abandoned = &batch->abandoned}};
    if (batch_keys_read(&batch->keys, request->query, site, error) &&
        (multipart_is_declared(request->content_type) || read_pipeline(batch, error)) &&
        check_length(batch, request->length, error) && batches_check_room(batches, error) &&
        spool_expect(&batch->body, request->length, error))
        return batch;
    unref(batch);
    return NULL;
}

bool batch_receive(Batch *batch, const void *data, size_t size, GError **error) {
    return check_length(batch, batch->body.size + size, error) &&
           spool_append(&batch->body, data, size, error);
}

static bool check_wanted(void *contents, GError **error) {
    return contents_check_wanted(contents, error);
}

static void write_reply(Batch *batch, GError **error) {
    Ring *ring = &batch->ring;
    ring->stall = (StallHandler){check_wanted, &batch->contents};
    if (batch->keys.drops_samples)
        contents_find_samples(&batch->contents);
    Report report;
    report_init(&report, &batch->contents, batch->keys.manifest, batch->container, ring);
    if (run_items(&report, &batch->keys, batch->pipeline, error) && report_finish(&report, error)) {
        ring_publish(ring);
    } else if (ring->published > 0 && !batch->abandoned) {
        log_line(LOG_LEVEL_WARNING, "%s: the reply breaks off after %u of %u items: %s", batch->id,
                 report.count, batch->contents.members->len, (*error)->message);
        report_break_off(&report);
        ring_publish(ring);
    }
    report_clear(&report);
}

static void *batch_main(void *argument) {
    Batch *batch = argument;
    Batches *batches = batch->batches;
    pthread_setname_np(pthread_self(), "prismd-batch");
    GError *error = NULL;
    if (contents_open(&batch->contents, batch->content_type, &error) &&
        (batch->pipeline || read_pipeline_in_turn(batch, &error)) &&
        second_images_gather(&batch->contents, batch->pipeline, batch->store, batch->rules,
                             &error) &&
        contents_unpack(&batch->contents, &error))
        write_reply(batch, &error);
    /* Before the end, so that the client's next batch finds the room. */
    g_clear_pointer(&batch->pipeline, pipeline_free);
    contents_clear(&batch->contents);
    spool_clear(&batch->body);
    ring_end(&batch->ring, error);
    unref(batch);
    batches->running--;
    return NULL;
}

static bool open_ring(Batch *batch, GError **error) {
    Batches *batches = batch->batches;
    const size_t bytes =
        CLAMP(batches->kept.limit / RINGS_PER_SHARE, MIN_RING_BYTES, MAX_RING_BYTES);
    if (!batches_keep(batches, bytes, error))
        return false;
    uint8_t *data = host_pool_take(batches->pool, bytes);
    if (!data) {
        batches_refund(batches, bytes);
        return fail(error, ERROR_OVERLOADED, "the machine is out of memory; try again shortly");
    }
    ring_init(&batch->ring, data, bytes);
    return true;
}

static bool start_thread(Batch *batch, GError **error) {
    pthread_t thread;
    const int status = pthread_create(&thread, NULL, batch_main, g_atomic_rc_box_acquire(batch));
    if (status == 0)
        return pthread_detach(thread) == 0;
    unref(batch);
    return fail(error, ERROR_OVERLOADED,
                "cannot start a thread for the batch: %s; try again shortly", g_strerror(status));
}

bool batch_start(Batch *batch, GError **error) {
    Batches *batches = batch->batches;
    if (!batches_check_room(batches, error) || !open_ring(batch, error))
        return false;
    /* Counts first and looks second, so that batches_close cannot miss it. */
    batches->running++;
    if (batches_check_open(batches, error) && start_thread(batch, error))
        return true;
    batches->running--;
    return false;
}

const char *batch_media_type(const Batch *batch) {
    return batch->container->media_type;
}

Ring *batch_ring(Batch *batch) {
    return &batch->ring;
}
