#include "codec/library.h"

void metadata_clear(Metadata *metadata) {
    g_clear_pointer(&metadata->profile, g_bytes_unref);
    g_clear_pointer(&metadata->exif, g_bytes_unref);
    g_clear_pointer(&metadata->xmp, g_bytes_unref);
}

static bool turn_to_page(const Library *library, Encoded input, int32_t page, ImageHeader *header,
                         GError **error) {
    if (page >= header->frames)
        return fail(error, ERROR_NO_SUCH_PAGE,
                    "page is %d, but pages count from 0 and this file's last is %d", page,
                    header->frames - 1);
    return library->read_page(input, page, header, error);
}

static bool survey_frames(const Library *library, Encoded input, ImageHeader *header,
                          GError **error) {
    if (!library->read_page(input, ALL_FRAMES, header, error))
        return false;
    if (header->sequence != SEQUENCE_DOCUMENT) {
        const Image frame = header_shape(header, 1);
        header->largest_frame_pixels = (uint32_t)frame.width * (uint32_t)frame.height;
        header->largest_frame_bytes = image_bytes(&frame);
        header->total_pixels = header->largest_frame_pixels * (uint64_t)header->frames;
    }
    return true;
}

bool library_probe(const Library *library, Encoded input, int32_t page, ProbeDepth depth,
                   ImageHeader *header, Metadata *metadata, GError **error) {
    if (!library->read_header(input, header, error) ||
        (page > 0 && !turn_to_page(library, input, page, header, error)) ||
        (page == ALL_FRAMES && header->frames > 1 && !survey_frames(library, input, header, error)))
        return false;
    library_read_metadata(library, input, header, depth, metadata);
    return true;
}

void library_read_metadata(const Library *library, Encoded input, const ImageHeader *header,
                           ProbeDepth depth, Metadata *metadata) {
    if (library->read_metadata &&
        (depth == READ_METADATA || (depth == READ_PROFILE && header->has_profile)))
        library->read_metadata(input, header, metadata);
    if (metadata && header->is_converted)
        g_clear_pointer(&metadata->profile, g_bytes_unref);
}

bool read_page_like_the_first(Encoded input G_GNUC_UNUSED, int32_t page, ImageHeader *header,
                              GError **error G_GNUC_UNUSED) {
    header->page = MAX(page, 0);
    return true;
}

bool refuse_damaged(Format format, const char *cause, GError **error) {
    return fail(error, ERROR_DAMAGED_IMAGE, "the %s is damaged (%s); send a whole, intact copy",
                FORMATS[format].title, cause);
}

bool refuse_for_memory(Format format, GError **error) {
    return fail(error, ERROR_OVERLOADED, "no memory is left for the %s; try again later",
                FORMATS[format].title);
}
