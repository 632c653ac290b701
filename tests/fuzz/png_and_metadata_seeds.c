/* Writes small PNG and JPEG files with metadata into the current folder, for the fuzzer to start
 * from. */
#include "codec/png/chunks.h"
#include "tests/fuzz/seed.h"

enum { SEEDS = 48, LONGEST_SIDE = 16, SIGNATURE_BYTES = 8 };

/* An orientation, a folder with a width, and a folder with a preview. */
static const char EXIF[] = "MM\0*\0\0\0\x08"
                           "\0\2"
                           "\x01\x12\0\3\0\0\0\1\0\6\0\0"
                           "\x87\x69\0\4\0\0\0\1\0\0\0\x26"
                           "\0\0\0\x38"
                           "\0\1"
                           "\xa0\x02\0\4\0\0\0\1\0\0\0\x10"
                           "\0\0\0\0"
                           "\0\2"
                           "\x02\x01\0\4\0\0\0\1\0\0\0\x56"
                           "\x02\x02\0\4\0\0\0\1\0\0\0\4"
                           "\0\0\0\0"
                           "\xff\xd8\xff\xd9";
static const char XMP[] =
    "<x:xmpmeta xmlns:x='adobe:ns:meta/'>"
    "<rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'>"
    "<rdf:Description xmlns:tiff='http://ns.adobe.com/tiff/1.0/' "
    "xmlns:xmp='http://ns.adobe.com/xap/1.0/' dc:rights='Ours' tiff:Orientation='6'>"
    "<tiff:ImageWidth>16</tiff:ImageWidth><xmp:Thumbnails><rdf:Alt/></xmp:Thumbnails>"
    "</rdf:Description></rdf:RDF></x:xmpmeta>";
static const char PROFILE[] = "carried along, and never looked into";

static void append_chunk(GByteArray *file, const char *name, const uint8_t *body, size_t size) {
    guint start = file->len;
    g_byte_array_set_size(file, start + (guint)size + PNG_CHUNK_FRAME_BYTES);
    memcpy(file->data + start + PNG_CHUNK_HEAD_BYTES, body, size);
    png_chunk_frame(file->data + start, name, size);
}

static GBytes *with_picture_data_split(GBytes *whole) {
    Encoded input = {g_bytes_get_data(whole, NULL), g_bytes_get_size(whole)};
    GByteArray *file = g_byte_array_append(g_byte_array_new(), input.data, SIGNATURE_BYTES);
    for (PngChunk chunk = {0}; png_chunk_next(input, &chunk);) {
        size_t half = png_chunk_is(&chunk, "IDAT") ? chunk.body.size / 2 : 0;
        if (half > 0)
            append_chunk(file, "IDAT", chunk.body.data, half);
        append_chunk(file, (const char *)chunk.name, chunk.body.data + half,
                     chunk.body.size - half);
    }
    append_chunk(file, "IEND", input.data, 0);
    return g_byte_array_free_to_bytes(file);
}

static void save(GBytes *file) {
    save_seed_bytes(g_bytes_get_data(file, NULL), g_bytes_get_size(file));
}

int main(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_auto(Metadata) metadata = {
        g_bytes_new_static(PROFILE, sizeof PROFILE - 1), g_bytes_new_static(EXIF, sizeof EXIF - 1),
        g_bytes_new_static(XMP, sizeof XMP - 1), .resolution = {.x = 204, .y = 98}};
    for (int index = 0; index < SEEDS; index++) {
        bool jpeg = index % 6 == 0;
        int32_t width = g_rand_int_range(random, 1, LONGEST_SIDE + 1);
        int32_t height = g_rand_int_range(random, 1, LONGEST_SIDE + 1);
        Image image = image_interleaved(width, height, 1 + index % 4, SAMPLE_U8);
        g_autofree uint8_t *pixels = g_malloc(image_bytes(&image));
        image.data = pixels;
        for (size_t offset = 0; offset < image_bytes(&image); offset++)
            pixels[offset] = (uint8_t)(offset + g_rand_int(random) % (1U << index % 9));
        EncodeOptions options = {jpeg ? FORMAT_JPEG : FORMAT_PNG, .quality = 50, .effort = 1,
                                 .progressive = index % 4 == 2};
        if (index % 3 == 0)
            options.metadata = metadata;
        g_autoptr(GBytes) file = codec_encode(&image, &options, NULL);
        save(file);
        if (!jpeg) {
            g_autoptr(GBytes) split = with_picture_data_split(file);
            save(split);
        }
    }
    return 0;
}
