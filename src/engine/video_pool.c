#include "engine/video_pool.h"

#include "base/log.h"
#include "engine/video_trial.h"

/* A frame costs a copy of its decoder's whole surface, so the usual sizes have pools of their own.
 */
static const VideoFormat KINDS[VIDEO_POOL_COUNT] = {
    {VIDEO_VP8, 8, 2048, 2048},  {VIDEO_VP8, 8, 4096, 4096},   {VIDEO_HEVC, 8, 1024, 1024},
    {VIDEO_HEVC, 8, 4096, 4096}, {VIDEO_HEVC, 10, 1024, 1024}, {VIDEO_HEVC, 10, 4096, 4096},
};
static const char *const CODEC_NAMES[VIDEO_CODEC_COUNT] = {"VP8", "HEVC"};

/* A decoder keeps to one engine. With two, the engine works while a frame is copied. */
enum { DECODERS_PER_ENGINE = 2, MEMORY_DIVISOR = 4 };
static const double GUESSED_MS_PER_PIXEL = 1.5e-6;
/* Another program may have had the card's memory only for a while. */
static const int64_t RETRY_AFTER = G_TIME_SPAN_MINUTE;

static void grow(VideoPool *pool);

static VideoDecoder *open_tried(VideoPool *pool, GError **error) {
    const VideoEngines *engines = pool->backend->video;
    VideoDecoder *decoder = engines->open(pool->backend, pool->largest, error);
    if (!decoder || pool->decoders > 0 || video_trial(engines, decoder, error))
        return decoder;
    engines->close(decoder);
    return NULL;
}

static VideoDecoder *open_or_warn(VideoPool *pool) {
    g_autoptr(GError) error = NULL;
    VideoDecoder *decoder = open_tried(pool, &error);
    if (decoder) {
        pool->decoders++;
        return decoder;
    }
    pool->retry_at = g_get_monotonic_time() + RETRY_AFTER;
    log_line(LOG_LEVEL_WARNING, "%s has %s decoder for %d-bit %s up to %d pixels a side: %s",
             pool->backend->device.name, pool->decoders > 0 ? "no further" : "no",
             pool->largest.depth, CODEC_NAMES[pool->largest.codec], pool->largest.width,
             error->message);
    return NULL;
}

bool video_pool_has_failed(const VideoPool *pool) {
    return pool->decoders == 0 && g_get_monotonic_time() < pool->retry_at;
}

/* The last thread stays even with no decoder, so that no task is left in the queue. */
static void *thread_main(void *argument) {
    VideoPool *pool = argument;
    const VideoEngines *engines = pool->backend->video;
    VideoDecoder *decoder = open_or_warn(pool);
    pool->may_grow = decoder != NULL;
    grow(pool);
    for (Task *task; task_queue_take(&pool->tasks, &task, 1, 0) > 0;) {
        if (!decoder && pool->decoders > 0) {
            task_queue_push_first(&pool->tasks, task);
            break;
        }
        if (!decoder && !video_pool_has_failed(pool)) {
            decoder = open_or_warn(pool);
            pool->may_grow = decoder != NULL;
        }
        const bool is_sound = pool->run(task, decoder);
        pool->unfinished_tasks--;
        if (decoder && !is_sound) {
            engines->close(decoder);
            pool->decoders--;
            decoder = open_or_warn(pool);
        }
    }
    if (decoder)
        engines->close(decoder);
    return NULL;
}

/* One at a time, as the driver would have it. */
static void grow(VideoPool *pool) {
    const int32_t tasks = pool->unfinished_tasks;
    if (pool->decoders >= CLAMP(tasks, 1, pool->max_decoders))
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
    if (!pool->threads || pool->threads->len == (guint)pool->max_decoders ||
        !atomic_exchange(&pool->may_grow, false))
        return;
    pthread_t thread;
    const int status = pthread_create(&thread, NULL, thread_main, pool);
    if (status == 0) {
        pthread_setname_np(thread, "prismd-video");
        g_array_append_val(pool->threads, thread);
    } else {
        log_line(LOG_LEVEL_WARNING, "cannot start a video decoder: %s", g_strerror(status));
        pool->retry_at = INT64_MAX;
    }
}

bool video_pool_warm(VideoPool *pool) {
    const bool is_ready = pool->decoders > 0;
    grow(pool);
    return is_ready;
}

void video_pool_submit(VideoPool *pool, Task *task) {
    pool->unfinished_tasks++;
    grow(pool);
    task_queue_push(&pool->tasks, task);
}

static void size_pool(VideoPool *pool, const VideoPool *previous) {
    const Backend *backend = pool->backend;
    const VideoFormat largest = pool->largest;
    pool->support = previous && previous->largest.codec == largest.codec &&
                            previous->largest.depth == largest.depth
                        ? previous->support
                        : backend->video->support(backend, largest.codec, largest.depth);
    const size_t room = backend->memory_bytes / MEMORY_DIVISOR / VIDEO_POOL_COUNT /
                        backend->video->decoder_bytes(largest);
    if (largest.width <= pool->support.max_side)
        pool->max_decoders =
            (int32_t)MIN(room, (size_t)pool->support.engines * DECODERS_PER_ENGINE);
}

void video_pools_init(VideoPool pools[VIDEO_POOL_COUNT], Backend *backend, VideoTaskRunner *run) {
    for (VideoPool *pool = pools; pool < pools + VIDEO_POOL_COUNT; pool++) {
        pool->backend = backend;
        pool->largest = KINDS[pool - pools];
        pool->run = run;
        pool->pace.ms_per_pixel = GUESSED_MS_PER_PIXEL;
        pool->threads = g_array_new(false, false, sizeof(pthread_t));
        pool->may_grow = true;
        g_mutex_init(&pool->lock);
        task_queue_init(&pool->tasks);
        if (backend->video)
            size_pool(pool, pool > pools ? pool - 1 : NULL);
    }
}

void video_pools_clear(VideoPool pools[VIDEO_POOL_COUNT]) {
    for (VideoPool *pool = pools; pool < pools + VIDEO_POOL_COUNT && pool->backend; pool++) {
        g_mutex_lock(&pool->lock);
        g_autoptr(GArray) threads = g_steal_pointer(&pool->threads);
        g_mutex_unlock(&pool->lock);
        task_queue_close(&pool->tasks);
        for (guint index = 0; index < threads->len; index++)
            pthread_join(g_array_index(threads, pthread_t, index), NULL);
        task_queue_clear(&pool->tasks);
        g_mutex_clear(&pool->lock);
    }
}

static bool takes_frames(const VideoPool *pool) {
    return pool->max_decoders > 0 && !video_pool_has_failed(pool);
}

VideoPool *video_pools_find(VideoPool pools[VIDEO_POOL_COUNT], VideoFormat format) {
    for (VideoPool *pool = pools; pool < pools + VIDEO_POOL_COUNT; pool++) {
        if (takes_frames(pool) && format.codec == pool->largest.codec &&
            format.depth == pool->largest.depth && format.width <= pool->largest.width &&
            format.height <= pool->largest.height && format.width >= pool->support.min_width &&
            format.height >= pool->support.min_height)
            return pool;
    }
    return NULL;
}

void video_pools_try(VideoPool pools[VIDEO_POOL_COUNT]) {
    for (VideoPool *pool = pools; pool < pools + VIDEO_POOL_COUNT; pool++) {
        while (takes_frames(pool) && !video_pool_warm(pool))
            g_usleep(G_TIME_SPAN_MILLISECOND);
    }
}

char *video_pools_describe(const VideoPool pools[VIDEO_POOL_COUNT]) {
    GString *text = g_string_new(NULL);
    bool is_supported = false, has_failed = false;
    for (const VideoPool *pool = pools; pool < pools + VIDEO_POOL_COUNT; pool++) {
        is_supported |= pool->support.engines > 0;
        has_failed |= video_pool_has_failed(pool);
        if (takes_frames(pool))
            g_string_append_printf(text, "%s%d for %d-bit %s up to %d", text->len ? ", " : "",
                                   pool->max_decoders, pool->largest.depth,
                                   CODEC_NAMES[pool->largest.codec], pool->largest.width);
    }
    if (text->len == 0)
        g_string_printf(text, "none, because %s",
                        pools->backend->why_no_video ? pools->backend->why_no_video
                        : has_failed                 ? "they failed, as told above"
                        : is_supported               ? "device-memory is too small"
                                                     : "the card decodes neither VP8 nor HEVC");
    return g_string_free(text, false);
}
