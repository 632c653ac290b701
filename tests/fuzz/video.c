/* A libFuzzer target for what finds a WebP's or a HEIC's frames in the daemon, and checks them. */
#include "config.h"

#include "codec/codec.h"
#include "codec/heic/properties.h"
#include "codec/heif/boxes.h"
#include "codec/video/vp8.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#if HAVE_WEBP
#include <webp/decode.h>

enum { MAX_DECODED_PIXELS = 1 << 16 };

static void check_padding(const Video *video) {
    if (video->format.codec != VIDEO_VP8 || video->width * video->height > MAX_DECODED_PIXELS)
        return;
    g_autoptr(GByteArray) padded = g_byte_array_new();
    vp8_write_padded(video, padded);
    uint8_t *pixels = WebPDecodeRGB(padded->data, padded->len, NULL, NULL);
    g_assert(pixels);
    WebPFree(pixels);
}
#else
static void check_padding(const Video *video G_GNUC_UNUSED) {}
#endif

/* The frames are in the file, and fill a picture that holds what the header describes. */
static void check_file(Encoded file, const ImageHeader *header) {
    g_autoptr(Video) video = codec_for(header->format)->read_video(file, header);
    if (!video)
        return;
    int64_t pixels = 0;
    for (uint32_t index = 0; index < video->frames->len; index++) {
        const VideoFrame frame = video_frame(video, index);
        g_assert(frame.bytes.data >= file.data &&
                 frame.bytes.data + frame.bytes.size <= file.data + file.size);
        g_assert(frame.width > 0 && frame.width <= video->format.width && frame.x % 2 == 0);
        g_assert(frame.height > 0 && frame.height <= video->format.height && frame.y % 2 == 0);
        pixels += frame.width * frame.height;
    }
    g_assert(pixels == (int64_t)video->width * video->height);
    g_assert(video->yuv.left >= 0 && video->yuv.left + header->width <= video->width);
    g_assert(video->yuv.top >= 0 && video->yuv.top + header->height <= video->height);
    check_padding(video);
}

#if HAVE_HEIC
/* With the headers that the sandbox might give. */
static void check_heic(Encoded file) {
    g_autoptr(GHashTable) items = heic_list_items(file);
    const Encoded meta = boxes_meta(file);
    const HeicProperties found = heic_properties(meta, items, heic_primary(items, meta));
    const FramingWindow window = framing_window(found.aperture, (int32_t)(found.width & 0xffff),
                                                (int32_t)(found.height & 0xffff));
    for (SampleType type = SAMPLE_U8; type <= SAMPLE_U16; type++)
        check_file(file, &(ImageHeader){FORMAT_HEIC, window.width, window.height, 3, .type = type});
}
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const Encoded file = {data, size};
    ImageHeader header;
    if (format_by_content(file) == FORMAT_WEBP && codec_read_header(file, &header, NULL))
        check_file(file, &header);
#if HAVE_HEIC
    if (format_by_content(file) == FORMAT_HEIC)
        check_heic(file);
#endif
    return 0;
}
