/* A GPU's video decoders, in a pool for each kind of frame. Each decoder has a thread, which sleeps
 * while the card works. A pool starts empty and grows while tasks wait, but no task waits for a new
 * decoder if an old one is free sooner. Any thread may call these. */
#pragma once

#include "executor/backlog.h"
#include "executor/task_queue.h"

enum { VIDEO_POOL_COUNT = 6 };

/* Hands the task on. `decoder` is NULL if the pool has failed. Returns whether it is still usable.
 */
typedef bool VideoTaskRunner(Task *task, VideoDecoder *decoder);

typedef struct {
    Backend *backend; /* NULL until it is initialised */
    VideoFormat largest;
    VideoSupport support;
    int32_t max_decoders; /* 0 if the card takes no such frames, or has no room */
    VideoTaskRunner *run;
    TaskQueue tasks;
    Backlog backlog; /* kept by the jobs */
    CodecPace pace;
    _Atomic int32_t decoders, unfinished_tasks;
    _Atomic int64_t retry_at; /* after a decoder could not be opened */

    GMutex lock;
    GArray *threads;      /* of pthread_t */
    atomic_bool may_grow; /* no decoder is being opened, and none has failed to */
} VideoPool;

/* `pools` start zeroed. Together their decoders take at most a quarter as much of the device again
 * as the back end's `memory`. */
void video_pools_init(VideoPool pools[VIDEO_POOL_COUNT], Backend *backend, VideoTaskRunner *run);
/* Every task must have ended. */
void video_pools_clear(VideoPool pools[VIDEO_POOL_COUNT]);
/* Waits until each has a decoder, or has failed. */
void video_pools_try(VideoPool pools[VIDEO_POOL_COUNT]);
/* What they take, or why that is nothing. */
char *video_pools_describe(const VideoPool pools[VIDEO_POOL_COUNT]);
/* NULL if none takes such frames. */
VideoPool *video_pools_find(VideoPool pools[VIDEO_POOL_COUNT], VideoFormat format);

/* Whether it has no decoder, and lately could not open one. */
bool video_pool_has_failed(const VideoPool *pool);
/* Starts to open the first decoder. Returns whether one was ready already. */
bool video_pool_warm(VideoPool *pool);
/* The pool has been warmed. */
void video_pool_submit(VideoPool *pool, Task *task);
