#include "codec/tiff/imagej.h"

int32_t imagej_count_slices(const TiffPage *page) {
    static const char KEY[] = "\nimages=";
    const char *description;
    if (!TIFFGetField(page->file.library, TIFFTAG_IMAGEDESCRIPTION, &description) ||
        !g_str_has_prefix(description, "ImageJ="))
        return 0;
    const char *count = strstr(description, KEY);
    return count ? (int32_t)clamp64(g_ascii_strtoll(count + sizeof KEY - 1, NULL, 10), 0, INT32_MAX)
                 : 0;
}

bool imagej_find_slice(TiffPage *page, int32_t number) {
    const Encoded file = page->file.input;
    const size_t bytes = page->block_row_bytes * (size_t)page->height;
    const uint64_t first = TIFFGetStrileOffset(page->file.library, 0);
    if (page->compression != COMPRESSION_NONE || page->block != TIFF_BY_ROW || first > file.size ||
        (file.size - first) / bytes <= (size_t)number)
        return false;
    page->slice = (Encoded){file.data + first + (size_t)number * bytes, bytes};
    return true;
}
