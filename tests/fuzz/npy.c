/* A libFuzzer target for reading arrays. Whatever has a good header must decode. */
#include "codec/npy/decode.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void decode(Encoded file, const ImageHeader *header) {
    Image picture = header_shape(header, 1);
    g_autofree uint8_t *pixels = picture.data = g_malloc(image_bytes(&picture));
    if (!npy_decode(file, header, 1, &picture, NULL))
        g_error("an array with a good header did not decode");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const Encoded file = {data, size};
    ImageHeader header;
    if (!npy_read_header(file, &header, NULL))
        return 0;
    decode(file, &header);
    /* These reach furthest into the file. */
    header.page = header.frames - 1;
    header_pick_band(&header, header.bands);
    decode(file, &header);
    return 0;
}
