/* A libFuzzer target for the project's own reading of WebP, TIFF, BMP and ICO, of SVG's root,
 * and of the boxes of AVIF and HEIC. It calls them directly, as their programs in the sandbox do.
 */
#include "codec/heic/gain_map.h"
#include "codec/heic/items.h"
#include "codec/heic/properties.h"
#include "codec/heif/boxes.h"
#include "format/xml.h"
#include "tests/support/libraries.h"

enum { MAX_PIXELS = 1 << 14, MAX_DECODER_BYTES = 64 << 20 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Returns the count of frames. */
static int32_t read_page(const Library *library, Encoded file, int32_t page) {
    ImageHeader header;
    g_auto(Metadata) metadata = {0};
    if (!library_probe(library, file, page, READ_METADATA, &header, &metadata, NULL))
        return 0;
    if ((int64_t)header.width * header.height <= MAX_PIXELS &&
        header.decoder_bytes <= MAX_DECODER_BYTES) {
        Image picture = header_shape(&header, 1);
        g_autofree uint8_t *pixels = picture.data = g_malloc(image_bytes(&picture));
        library->decode(file, &header, 1, &picture, NULL);
    }
    return header.frames;
}

/* Not through libheif or libavif, whose crashes are the sandbox's business. */
static void read_boxes(Encoded file) {
    boxes_count_plays(file);
    if (!boxes_check_item_count(file, "file", NULL))
        return;
#if HAVE_HEIC
    g_autoptr(GHashTable) items = heic_list_items(file);
    if (heic_check_items(file, NULL))
        heic_properties(boxes_meta(file), items, heic_item(items, 1));
    g_bytes_unref(heic_hide_gain_maps(file));
#endif
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const Encoded file = {data, size};
    const Format format = format_by_content(file);
    const Library *library = SANDBOXED_LIBRARIES[format];
    if (format == FORMAT_AVIF || format == FORMAT_HEIC) {
        read_boxes(file);
    } else if (format == FORMAT_SVG) {
        const size_t end = xml_root_tag_end(file, FORMATS[format].tag);
        g_assert(end == 0 || data[end] == '>');
    } else if (library) {
        const int32_t frames = read_page(library, file, 0);
        if (frames > 1)
            read_page(library, file, frames - 1);
    }
    return 0;
}
