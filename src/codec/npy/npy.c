/* NumPy's array file. It is written in version 1.0, from the data that the tensor step has made. */
#include "codec/codec.h"
#include "codec/file_buffer.h"
#include "codec/npy/decode.h"

#include <stdio.h>

/* The format asks for a multiple of 64, and the longest description fits in this. */
enum { HEADER_BYTES = 128 };

static void write_header(const Image *tensor, uint8_t *header) {
    static const uint8_t START[] = {0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_BYTES - 10, 0};
    const int32_t sides[] = {tensor->channels, tensor->height, tensor->width, tensor->channels};
    const int32_t *shape = tensor->interleaved ? sides + 1 : sides;
    const char *native = G_BYTE_ORDER == G_LITTLE_ENDIAN ? "<" : ">";
    char text[HEADER_BYTES];
    const int length = snprintf(
        text, sizeof text, "{'descr': '%s%c%d', 'fortran_order': False, 'shape': (%d, %d, %d), }",
        tensor->type == SAMPLE_U8 ? "|" : native, type_is_float(tensor->type) ? 'f' : 'u',
        bytes_of_type(tensor->type), shape[0], shape[1], shape[2]);
    memset(header, ' ', HEADER_BYTES);
    memcpy(header, START, sizeof START);
    memcpy(header + sizeof START, text, (size_t)length);
    header[HEADER_BYTES - 1] = '\n';
}

static size_t encoder_bytes(const Image *shape, const EncodeOptions *options G_GNUC_UNUSED) {
    return HEADER_BYTES + image_bytes(shape);
}

static GBytes *encode(const Image *tensor, const EncodeOptions *options, GError **error) {
    FileBuffer file = {0};
    const size_t bytes = encoder_bytes(tensor, options);
    if (!file_buffer_reserve(&file, bytes, error))
        return NULL;
    write_header(tensor, file.data);
    memcpy(file.data + HEADER_BYTES, tensor->data, image_bytes(tensor));
    file.size = bytes;
    return file_buffer_steal(&file);
}

static bool add_frame(Muxing *muxing, Encoded still, const Placement *placement G_GNUC_UNUSED,
                      GError **error) {
    if (muxing->frames == 0)
        return muxing_append(muxing, still, error);
    if (memcmp(muxing->file.data, still.data, HEADER_BYTES) != 0)
        return fail(error, ERROR_UNENCODABLE,
                    "page %d comes out in another size, depth or number of channels than page 0, "
                    "and npy holds one shape; resize them alike and set channels and dtype, or "
                    "choose a page",
                    muxing->frames);
    return muxing_append(muxing, encoded_after(still, HEADER_BYTES), error);
}

static bool add_axis(Muxing *muxing, GError **error G_GNUC_UNUSED) {
    char axis[16];
    const size_t length = (size_t)snprintf(axis, sizeof axis, "%d, ", muxing->frames);
    uint8_t *end = muxing->file.data + HEADER_BYTES - 1;
    uint8_t *shape = (uint8_t *)memchr(muxing->file.data, '(', HEADER_BYTES) + 1;
    memmove(shape + length, shape, (size_t)(end - shape) - length);
    memcpy(shape, axis, length);
    return true;
}

const Codec npy_codec = {
    .muxer = &(const Muxer){.add = add_frame, .finish = add_axis},
    .library = {npy_read_header, read_page_like_the_first, .decode = npy_decode, .encode = encode},
    .encoder_bytes = encoder_bytes,
};
