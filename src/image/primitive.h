/* The table of primitives: the kinds of step that a back end runs. */
#pragma once

#include "format/format_id.h"

typedef enum {
    PRIMITIVE_UPLOAD,     /* host to device, same shape; only where the two differ */
    PRIMITIVE_DOWNLOAD,   /* device to host, likewise */
    PRIMITIVE_DELIVER,    /* device to host: a StreamHeader, and its bytes if they fit */
    PRIMITIVE_INTERLEAVE, /* planes to whole pixels, or back, as the two images say */
    PRIMITIVE_YUV,        /* a video picture's luma and chroma to planes of RGB */
    PRIMITIVE_MAP,
    PRIMITIVE_CONVOLVE,
    PRIMITIVE_SEPARABLE,
    PRIMITIVE_RESAMPLE,
    PRIMITIVE_PLACE,
    PRIMITIVE_WARP,
    PRIMITIVE_BLEND,
    PRIMITIVE_MEDIAN,
    PRIMITIVE_EXTREME,
    PRIMITIVE_BILATERAL,
    PRIMITIVE_HISTOGRAM, /* planes to tone tables, for a later step's operand */
    PRIMITIVE_CLAHE,
    PRIMITIVE_TENSOR,     /* planes to a dense array */
    PRIMITIVE_BOUNDS,     /* planes to an answer for the host */
    PRIMITIVE_PALETTE,    /* planes to a palette, for the next one's operand */
    PRIMITIVE_DITHER,     /* planes to indices */
    PRIMITIVE_ARITHMETIC, /* this and the next eight are those of image/floats.h */
    PRIMITIVE_FLOAT_CONVOLVE,
    PRIMITIVE_FLOAT_RESAMPLE,
    PRIMITIVE_PROJECT,
    PRIMITIVE_FOOTPRINT,
    PRIMITIVE_FLOAT_MEDIAN,
    PRIMITIVE_CANNY,
    PRIMITIVE_DENOISE,
    PRIMITIVE_STATISTICS,
    PRIMITIVE_SITE_FILTER, /* only on a GPU */
    PRIMITIVE_JPEG_DECODE, /* bytes to planes; only where Backend.runs_codecs */
    PRIMITIVE_PNG_DECODE,  /* likewise */
    PRIMITIVE_JPEG_ENCODE, /* planes to a stream; likewise */
    PRIMITIVE_PNG_ENCODE,  /* likewise */
    PRIMITIVE_VP8_ENCODE,  /* likewise */
    PRIMITIVE_AV1_ENCODE,  /* likewise */
    PRIMITIVE_COUNT,
} Primitive;

/* What Server-Timing divides a job's time among. */
typedef enum { STAGE_QUEUE, STAGE_DECODE, STAGE_FILTER, STAGE_ENCODE, STAGE_COUNT } Stage;

/* A primitive that has no row filters, and never declines. */
typedef struct {
    Stage stage;
    Format format; /* of a codec */
    /* If it may leave a file to the CPU once it has seen the data, why, as a label in /metrics. */
    const char *declines;
} PrimitiveInfo;

extern const PrimitiveInfo PRIMITIVE_INFO[PRIMITIVE_COUNT];

static inline Stage primitive_stage(Primitive primitive) {
    return PRIMITIVE_INFO[primitive].stage ? PRIMITIVE_INFO[primitive].stage : STAGE_FILTER;
}
