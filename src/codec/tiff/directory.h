/* Finds the pages of a TIFF. libtiff would load every tag of every directory to count them, and
 * stop at the first that it dislikes. */
#pragma once

#include "codec/library.h"

typedef struct {
    uint64_t offset;
    size_t tag_bytes; /* the size of this directory's values */
    bool describes_extra_samples;
} TiffDirectory;

/* Thumbnails and masks are no pages, but a file without a full page has its first directory as its
 * only one. `first` becomes the offset of the first page's directory. */
bool tiff_count_pages(Encoded input, int32_t *pages, uint64_t *first, GError **error);
/* From the offset of a page that is not the last. */
uint64_t tiff_next_page(Encoded input, uint64_t offset);
bool tiff_directory_read(Encoded input, uint64_t offset, TiffDirectory *directory, GError **error);
