/* A libFuzzer target for the project's own reading of GIF, WebP and TIFF, and of the brands by
 * which AVIF and HEIC are recognised. */
#include "codec/codec.h"

enum { MAX_PIXELS = 1 << 14, MAX_DECODER_BYTES = 64 << 20 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_picture(const Codec *codec, Encoded file, const ImageHeader *header) {
    g_auto(Metadata) metadata = codec_read_metadata(file, header);
    if ((int64_t)header->width * header->height > MAX_PIXELS ||
        header->decoder_bytes > MAX_DECODER_BYTES)
        return;
    Image picture = header_shape(header, 1);
    g_autofree uint8_t *pixels = picture.data = g_malloc(image_bytes(&picture));
    codec->decode(file, header, 1, &picture, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const Encoded file = {data, size};
    for (Format format = FORMAT_WEBP; format <= FORMAT_HEIC; format++) {
        const Codec *codec = codec_for(format);
        ImageHeader header;
        if (!codec || !codec->recognise(file) || format >= FORMAT_AVIF ||
            !codec->read_header(file, &header, NULL))
            continue;
        read_picture(codec, file, &header);
        if (header.frames > 1 && codec_turn_to_page(file, header.frames - 1, &header, NULL))
            read_picture(codec, file, &header);
    }
    return 0;
}
