/* A still picture as frames for a video decoder: one key frame, or a grid of them. Whoever makes
 * one has checked every header in it. */
#pragma once

#include "image/hevc.h"
#include "image/vp8.h"
#include "image/yuv.h"

typedef enum { VIDEO_VP8, VIDEO_HEVC, VIDEO_CODEC_COUNT } VideoCodec;

/* Chroma is always 4:2:0. */
typedef struct {
    VideoCodec codec;
    int32_t depth;
    int32_t width, height; /* of a frame, as it is coded */
} VideoFormat;

typedef struct {
    VideoFormat format;
    GArray *frames; /* of Encoded, within the file: VP8 frames, or HEVC slices that fill a frame */
    union {
        Vp8Frame vp8;
        HevcParameters hevc;
    };

    /* The top left of each frame is a tile. They fill the picture by rows, and may overhang it. */
    int32_t tile_width, tile_height;
    int32_t width, height;
    Yuv yuv;
} Video;

static inline Video *video_new(void) {
    Video *video = g_new0(Video, 1);
    video->frames = g_array_new(false, false, sizeof(Encoded));
    return video;
}

static inline void video_free(Video *video) {
    if (video)
        g_array_unref(video->frames);
    g_free(video);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Video, video_free)

typedef struct {
    Encoded bytes;
    int32_t x, y, width, height; /* the part of the picture that it gives */
} VideoFrame;

static inline VideoFrame video_frame(const Video *video, uint32_t index) {
    const int32_t columns = divide_up(video->width, video->tile_width);
    const int32_t x = (int32_t)index % columns * video->tile_width;
    const int32_t y = (int32_t)index / columns * video->tile_height;
    return (VideoFrame){g_array_index(video->frames, Encoded, index), x, y,
                        MIN(video->tile_width, video->width - x),
                        MIN(video->tile_height, video->height - y)};
}

static inline SampleType video_sample_type(const Video *video) {
    return video->format.depth > 8 ? SAMPLE_U16 : SAMPLE_U8;
}

/* The decoded picture, as PRIMITIVE_YUV takes it. */
typedef struct {
    Image luma, chroma;
} VideoPlanes;

static inline VideoPlanes video_planes(const Video *video) {
    const SampleType type = video_sample_type(video);
    return (VideoPlanes){
        image_planar(video->width, video->height, 1, type),
        image_interleaved(divide_up(video->width, 2), divide_up(video->height, 2), 2, type)};
}

/* The part of them that one frame fills. */
static inline VideoPlanes video_planes_of(VideoPlanes planes, const VideoFrame *frame) {
    const int32_t left = frame->x * bytes_of_type(planes.luma.type);
    planes.luma.data = image_row(&planes.luma, 0, frame->y) + left;
    planes.luma.width = frame->width;
    planes.luma.height = frame->height;
    planes.chroma.data = image_row(&planes.chroma, 0, frame->y / 2) + left;
    planes.chroma.width = divide_up(frame->width, 2);
    planes.chroma.height = divide_up(frame->height, 2);
    return planes;
}
