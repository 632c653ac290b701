/* One use of a primitive. A step is plain data: CUDA kernels read a copy of it as their
 * descriptor. */
#pragma once

#include "image/av1_encoding.h"
#include "image/bilateral.h"
#include "image/blend.h"
#include "image/bounds.h"
#include "image/clahe.h"
#include "image/convolution.h"
#include "image/extreme.h"
#include "image/floats.h"
#include "image/histogram.h"
#include "image/image.h"
#include "image/jpeg_decoding.h"
#include "image/jpeg_encoding.h"
#include "image/map.h"
#include "image/median.h"
#include "image/palette.h"
#include "image/place.h"
#include "image/png_decoding.h"
#include "image/png_encoding.h"
#include "image/primitive.h"
#include "image/resample.h"
#include "image/site_filter.h"
#include "image/tensor.h"
#include "image/vp8_encoding.h"
#include "image/warp.h"
#include "image/yuv.h"

/* The most rows of planes that are sideways. */
enum { SIDEWAYS_MAX_HEIGHT = 32 };

typedef struct {
    Primitive primitive;
    /* Only on the CPU: the planes hold the picture transposed, but the parameters are for the
     * upright one. The filters and PRIMITIVE_INTERLEAVE take this. */
    bool sideways;
    Image source;
    Image operand; /* a second source, such as tables or an overlay; zeroed if there is none */
    Image target;
    uint8_t *scratch;  /* as much as the back end asked for; lasts through the step's passes */
    const void *table; /* weights and the like, in host memory; NULL if there are none */
    size_t table_bytes;
    /* A decoder that meets data it cannot vouch for stores a non-zero reason here, and the file
     * goes to the CPU's library. In host memory, and not to be read back. NULL for other
     * primitives. */
    uint32_t *irregularity;
    union {
        Yuv yuv;
        Map map;
        Convolve convolve;
        Separable separable;
        Resample resample;
        Place place;
        Warp warp;
        Blend blend;
        Median median;
        Extreme extreme;
        Bilateral bilateral;
        Histogram histogram;
        Clahe clahe;
        Tensor tensor;
        Bounds bounds;
        Indexing indexing;
        Arithmetic arithmetic;
        FloatConvolve float_convolve;
        FloatResample float_resample;
        Projection projection;
        Footprint footprint;
        FloatMedian float_median;
        Canny canny;
        Denoise denoise;
        SiteFilter site_filter;
        JpegDecoding jpeg_decoding;
        JpegEncoding jpeg_encoding;
        PngDecoding png_decoding;
        PngEncoding png_encoding;
        Vp8Encoding vp8_encoding;
        Av1Encoding av1_encoding;
    };
} Step;
