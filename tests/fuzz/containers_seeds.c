/* Writes small files of each format into the current folder, for the fuzzer to start
 * from. */
#include "codec/codec.h"
#include "tests/fuzz/seed.h"

/* Of a HEIC, with an overlay, a grid and a gain map. Nothing but its boxes is read. */
static const char HEIC[] = "\0\0\0\x10"
                           "ftypheic\0\0\0\0"
                           "\0\0\0\0meta\0\0\0\0"
                           "\0\0\0\x4diinf\0\0\0\0\0\3"
                           "\0\0\0\x15infe\2\0\0\0\0\1\0\0iovl\0"
                           "\0\0\0\x15infe\2\0\0\0\0\2\0\0grid\0"
                           "\0\0\0\x15infe\2\0\0\0\0\3\0\0tmap\0"
                           "\0\0\0\x28iref\0\0\0\0"
                           "\0\0\0\x0e"
                           "dimg\0\3\0\1\0\2"
                           "\0\0\0\x0e"
                           "dimg\0\1\0\1\0\2"
                           "\0\0\0\x1eiloc\0\0\0\0\x44\0\0\1\0\1\0\0\0\1\0\0\0\0\0\0\0\x12";

/* The header of a bitmap of 2x2 at 8 bits, and its palette of one colour. */
#define BITMAP(compression)                                                                        \
    "\x28\0\0\0\2\0\0\0\2\0\0\0\1\0\x08\0" compression                                             \
    "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0\1\2\3\0"
static const char BMP[] = "BM\0\0\0\0\0\0\0\0\x3a\0\0\0" BITMAP("\1") "\2\0\0\0\0\2\1\0\1\0\0\1";
static const char ICO[] =
    "\0\0\1\0\1\0\2\1\0\0\1\0\x08\0\x34\0\0\0\x16\0\0\0" BITMAP("\0") "\0\0\0\0\0\0\0\0";

static const char SVG[] = "<?xml?><!-- a --><!DOCTYPE svg [<!ENTITY a 'b'>]><s:svg a=\"b\"/>";

int main(void) {
    save_seed_bytes(SVG, sizeof SVG - 1);
    save_seed_bytes(BMP, sizeof BMP - 1);
    save_seed_bytes(ICO, sizeof ICO - 1);
    save_seed_bytes(HEIC, sizeof HEIC - 1);
    static const Format formats[] = {FORMAT_WEBP, FORMAT_TIFF, FORMAT_AVIF};
    g_autoptr(GBytes) xmp = g_bytes_new_static("<x/>", 4);
    for (int index = 0; index < 24; index++) {
        if (!format_can_write(formats[index % 3]))
            continue;
        Image image = image_interleaved(1 + index, 5, 1 + index % 4, SAMPLE_U8);
        g_autofree uint8_t *pixels = image.data = g_malloc(image_bytes(&image));
        for (size_t offset = 0; offset < image_bytes(&image); offset++)
            pixels[offset] = (uint8_t)(offset * 7);
        const EncodeOptions options = {formats[index % 3], .quality = 50, .effort = 1,
                                       .lossless = index >= 12,
                                       .metadata.xmp = index % 2 ? xmp : NULL};
        g_autoptr(GBytes) file = codec_encode(&image, &options, NULL);
        save_seed_bytes(g_bytes_get_data(file, NULL), g_bytes_get_size(file));
    }
    return 0;
}
