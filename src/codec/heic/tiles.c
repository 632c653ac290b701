#include "codec/heic/tiles.h"

#include "codec/heic/frame.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    const Video *video;
    const Image *target;
    atomic_uint next_frame;
    atomic_bool has_failed;
    struct heif_error failure; /* the first */
} Work;

static inline void convert_row(YuvMatrix matrix, HeicRow row, int32_t first, int32_t end,
                               uint8_t *pixels, bool wide) {
    for (int32_t x = first, index = 0; x < end; x++) {
        const Rgb rgb =
            yuv_to_rgb(&matrix, heic_sample(row.luma, x, wide), heic_chroma(&row, 0, x, wide),
                       heic_chroma(&row, 1, x, wide), wide ? UINT16_MAX : UINT8_MAX);
        for (int32_t channel = 0; channel < 3; channel++)
            heic_set_sample(pixels, index++, wide, (uint32_t)rgb.channels[channel]);
    }
}

/* The part of the frame that the target shows. */
static void convert(const Yuv *yuv, const VideoFrame *frame, const HeicPicture *picture,
                    const Image *target) {
    const int32_t left = frame->x - yuv->left, top = frame->y - yuv->top;
    const int32_t first = MAX(-left, 0), end = MIN(frame->width, target->width - left);
    for (int32_t y = MAX(-top, 0); first < end && y < MIN(frame->height, target->height - top);
         y++) {
        uint8_t *pixels =
            image_row(target, 0, top + y) + (left + first) * 3 * bytes_of_type(target->type);
        if (target->type == SAMPLE_U16)
            convert_row(yuv->matrix, heic_picture_row(picture, y), first, end, pixels, true);
        else
            convert_row(yuv->matrix, heic_picture_row(picture, y), first, end, pixels, false);
    }
}

static void *decode_frames(void *argument) {
    Work *work = argument;
    const Video *video = work->video;
    for (uint32_t index; !work->has_failed && (index = work->next_frame++) < video->frames->len;) {
        const VideoFrame frame = video_frame(video, index);
        g_autoptr(HeicPicture) picture = NULL;
        const struct heif_error result = heic_decode_frame(video, frame.bytes, &picture);
        if (result.code == heif_error_Ok)
            convert(&video->yuv, &frame, picture, work->target);
        else if (!atomic_exchange(&work->has_failed, true))
            work->failure = result;
    }
    return NULL;
}

bool heic_decode_tiles(const HeicReader *reader, const Video *video, size_t helper_threads,
                       const Image *target, GError **error) {
    Work work = {.video = video, .target = target};
    g_autofree pthread_t *helpers = g_new(pthread_t, helper_threads);
    size_t started = 0;
    while (started < helper_threads &&
           pthread_create(&helpers[started], NULL, decode_frames, &work) == 0)
        started++;
    decode_frames(&work);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    return heic_reader_check(reader, work.failure, error);
}
