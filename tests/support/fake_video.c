#include "config.h"

#include "tests/support/fake_video.h"

#include "codec/video/hevc.h"
#include "codec/video/vp8.h"

enum { DAMAGED_WIDTH = 666, BREAKING_WIDTH = 668 };

typedef struct {
    VideoDecoder decoder;
    bool is_broken;
} FakeDecoder;

G_GNUC_UNUSED static void put_sample(const Image *image, int32_t index, int32_t y, uint32_t sample,
                                     int32_t depth) {
    if (depth > 8)
        ((uint16_t *)image_row(image, 0, y))[index] = (uint16_t)(sample << (16 - depth));
    else
        image_row(image, 0, y)[index] = (uint8_t)sample;
}

#if HAVE_WEBP
#include <webp/decode.h>

static bool decode_vp8(const Video *video, VideoFrame frame G_GNUC_UNUSED, VideoPlanes part) {
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    vp8_write_padded(video, bytes);
    int width, height, luma_stride, chroma_stride;
    uint8_t *chroma[2];
    uint8_t *luma = WebPDecodeYUV(bytes->data, bytes->len, &width, &height, &chroma[0], &chroma[1],
                                  &luma_stride, &chroma_stride);
    g_assert(luma);
    for (int32_t y = 0; y < height; y++) {
        memcpy(image_row(&part.luma, 0, y), luma + y * luma_stride, (size_t)width);
        for (int32_t index = 0; index < 2 * part.chroma.width; index++)
            put_sample(&part.chroma, index, y / 2,
                       chroma[index % 2][y / 2 * chroma_stride + index / 2], 8);
    }
    WebPFree(luma);
    return true;
}
#endif

#if HAVE_HEIC
#include "codec/heic/frame.h"

/* libheif conceals damage, so the only kind that this sees is a frame of the wrong size. */
static bool decode_hevc(const Video *video, VideoFrame frame, VideoPlanes part) {
    const int32_t depth = video->format.depth;
    HevcStream stream;
    g_autoptr(HeicPicture) picture = NULL;
    if (!hevc_read_sets(&video->hevc.sets, &stream) ||
        stream.format.height != video->format.height ||
        heic_decode_frame(video, frame.bytes, &picture).code != heif_error_Ok)
        return false;
    for (int32_t y = 0; y < frame.height; y++) {
        const HeicRow row = heic_picture_row(picture, y);
        for (int32_t x = 0; x < frame.width; x++)
            put_sample(&part.luma, x, y, heic_sample(row.luma, x, depth > 8), depth);
        for (int32_t index = 0; index < 2 * part.chroma.width; index++)
            put_sample(&part.chroma, index, y / 2, heic_chroma(&row, index % 2, index, depth > 8),
                       depth);
    }
    return true;
}
#endif

static bool (*const DECODERS[VIDEO_CODEC_COUNT])(const Video *, VideoFrame, VideoPlanes) = {
#if HAVE_WEBP
    [VIDEO_VP8] = decode_vp8,
#endif
#if HAVE_HEIC
    [VIDEO_HEVC] = decode_hevc,
#endif
};

/* An H100's limits. */
static VideoSupport support(const Backend *backend G_GNUC_UNUSED, VideoCodec codec,
                            int32_t depth G_GNUC_UNUSED) {
    return codec == VIDEO_VP8 ? (VideoSupport){2, 48, 16, 4096} : (VideoSupport){2, 144, 144, 8192};
}

static size_t decoder_bytes(VideoFormat largest G_GNUC_UNUSED) {
    return sizeof(FakeDecoder);
}

static bool is_cued(const char *cue) {
    return g_strcmp0(g_getenv("TEST_VIDEO"), cue) == 0;
}

static VideoDecoder *open_decoder(Backend *backend G_GNUC_UNUSED, VideoFormat largest,
                                  GError **error) {
    if (!is_cued("full"))
        return g_memdup2(&(FakeDecoder){{largest}, false}, sizeof(FakeDecoder));
    fail(error, ERROR_DEVICE, "the fake GPU is out of memory");
    return NULL;
}

static bool decode(VideoDecoder *decoder, const Video *video, VideoPlanes planes, GError **error) {
    FakeDecoder *fake = (FakeDecoder *)decoder;
    if ((fake->is_broken |= video->width == BREAKING_WIDTH))
        return fail(error, ERROR_DEVICE, "the fake decoder broke");
    bool is_sound = video->width != DAMAGED_WIDTH;
    for (uint32_t index = 0; is_sound && index < video->frames->len; index++) {
        const VideoFrame frame = video_frame(video, index);
        is_sound = DECODERS[video->format.codec](video, frame, video_planes_of(planes, &frame));
    }
    planes.luma.data[0] ^= is_cued("wrong");
    return is_sound || fail(error, ERROR_DAMAGED_IMAGE, "the fake decoder met damage");
}

static void close_decoder(VideoDecoder *decoder) {
    g_free(decoder);
}

const VideoEngines FAKE_VIDEO_ENGINES = {support, decoder_bytes, open_decoder, decode,
                                         close_decoder};
