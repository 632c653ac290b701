/* The table through which the engine drives a GPU or the CPU. Every back end gives the same bytes
 * for the same step, however it is sliced. */
#pragma once

#include "base/error.h"
#include "image/video.h"
#include "image/work.h"

/* The most that one call of `run` carries. A serial launch may have all the slices of a round. */
enum { ROUND_MAX_LAUNCHES = 128, ROUND_MAX_SLICES = 2048, LAUNCH_MAX_SLICES = 128 };

enum { TRIAL_MEMORY_BYTES = 96 << 10, MAX_DEVICES = 16 };

/* Where a stage of a job runs. */
typedef enum { HARDWARE_NONE, HARDWARE_CPU, HARDWARE_GPU, HARDWARE_COUNT } Hardware;

typedef struct {
    int32_t variant;
    int32_t slice_count;
    const Slice *slices;
    double work;       /* of all its units */
    double elapsed_ms; /* set by `run` */
} Launch;

static inline double launch_unit_count(const Launch *launch) {
    double units = 0;
    for (int32_t index = 0; index < launch->slice_count; index++)
        units += launch->slices[index].unit_count;
    return units;
}

typedef struct {
    const char *name;
    bool is_transfer; /* runs on a copy engine, which no watchdog times */
} Variant;

typedef struct {
    char name[256];
    char architecture[32]; /* "sm_90", or the CPU's instruction set in use */
    char bus_id[32];       /* PCI; empty for the CPU */
    int32_t processors;    /* multiprocessors or threads */
    size_t total_memory;   /* 0 for the CPU */
    bool has_watchdog;     /* the card drives a display */
} DeviceInfo;

typedef enum {
    READING_UTILISATION, /* 0 to 1 */
    READING_MEMORY_USED,
    READING_MEMORY_TOTAL,
    READING_TEMPERATURE,
    READING_THROTTLED_BY_POWER, /* from here on, 0 or 1 */
    READING_THROTTLED_BY_HEAT,
    READING_THROTTLED_BY_HARDWARE,
    READING_COUNT,
} Reading;

typedef struct {
    double values[READING_COUNT]; /* NAN where the card does not say */
} GpuReadings;

typedef struct Backend Backend;

/* An in-order stream of work. Each back end extends it. One thread uses a queue at a time. */
typedef struct {
    Backend *backend;
} Queue;

/* What a card's video engines take of one codec at one depth. Zeroed if that is nothing. */
typedef struct {
    int32_t engines;
    int32_t min_width, min_height, max_side; /* of a frame */
} VideoSupport;

/* Each back end extends it. One thread uses a decoder, from `open` to `close`. */
typedef struct {
    VideoFormat largest;
} VideoDecoder;

/* Engines that work beside the queues, on frames of any size up to a decoder's largest. */
typedef struct {
    VideoSupport (*support)(const Backend *backend, VideoCodec codec, int32_t depth);
    /* What a decoder takes beside the back end's `memory`. */
    size_t (*decoder_bytes)(VideoFormat largest);
    /* Slow. */
    VideoDecoder *(*open)(Backend *backend, VideoFormat largest, GError **error);
    /* Sleeps until the planes are filled, in the device's memory or the host's. After a failure
     * they may hold parts of earlier pictures. ERROR_DAMAGED_IMAGE leaves the decoder usable. */
    bool (*decode)(VideoDecoder *decoder, const Video *video, VideoPlanes planes, GError **error);
    void (*close)(VideoDecoder *decoder);
} VideoEngines;

struct Backend {
    const char *name; /* "cuda" or "cpu" */
    Hardware hardware;
    int32_t index; /* among the engine's GPUs, which sets it */
    DeviceInfo device;
    const Variant *variants;
    int32_t variant_count;
    bool runs_codecs;     /* has the codecs' primitives */
    int32_t lanes;        /* how many queues keep the device busy */
    double work_per_ms;   /* a cautious guess for the whole device, used until calibration */
    double cycles_per_ms; /* of all processors at a slow clock; only for Pass.worst_unit_work */

    /* The device's memory for steps. NULL if steps run in host memory and need no transfers. */
    uint8_t *memory;
    size_t memory_bytes;

    /* Pure; looks at the step's shapes and table, never at its pixel pointers. */
    void (*describe)(const Step *step, StepWork *work);
    /* Makes host memory fast to transfer, until `free`. NULL if `memory` is. */
    bool (*pin)(Backend *backend, uint8_t *host, size_t bytes, GError **error);
    /* A lasting copy of host bytes, in device memory beside `memory`. Dropping the last reference
     * waits for the device. NULL if `memory` is. */
    GBytes *(*keep)(const Backend *backend, const uint8_t *host, size_t bytes, GError **error);
    Queue *(*open_queue)(Backend *backend, bool low_priority, GError **error);
    /* Runs the launches in order and waits for them. After a failure the device counts as lost. */
    bool (*run)(Queue *queue, Launch *launches, int32_t launch_count, GError **error);
    void (*close_queue)(Queue *queue);
    void (*free)(Backend *backend);
    GpuReadings (*read_sensors)(const Backend *backend); /* may be NULL */

    const VideoEngines *video; /* NULL if there are none */
    const char *why_no_video;  /* of a GPU that has none; may be NULL */

    /* Site filters. All are NULL on a back end that cannot run them. */

    /* Gives a compiled filter a variant of its own. One thread at a time may call this. */
    bool (*load_filter)(Backend *backend, GBytes *module, int32_t *variant, GError **error);
    /* Once no step has the variant. Any thread may call this, and it does not wait. */
    void (*unload_filter)(Backend *backend, int32_t variant);
    uint8_t *trial_memory; /* TRIAL_MEMORY_BYTES beside `memory`, for timing a new filter */
};

static inline void backend_free(Backend *backend) {
    if (backend)
        backend->free(backend);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Backend, backend_free)
