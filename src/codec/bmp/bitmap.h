/* What a Windows bitmap says about itself. gdk-pixbuf tells nothing before it has allocated the
 * pixels, and takes a bitmap that is cut off for a whole one. */
#pragma once

#include "codec/library.h"

typedef struct {
    Format format; /* of the file that holds it */
    int32_t width, height;
    uint32_t bits, compression;
    bool has_alpha_mask, is_grey;
    size_t palette_end; /* where the pixels start, unless the file says otherwise */
    Encoded profile;
    Resolution resolution;
} Bitmap;

/* A number of up to four bytes, least first. It is 0 if it lies past the end. */
uint32_t bitmap_number(Encoded bytes, size_t offset, size_t count);

/* `bytes` start at the bitmap's own header. Refuses the kinds that cannot be decoded. */
bool bitmap_read(Format format, Encoded bytes, Bitmap *bitmap, GError **error);
/* Of all its rows, at that many bits a pixel. */
size_t bitmap_plane_bytes(const Bitmap *bitmap, uint32_t bits);
/* Fails if some of `pixels` are missing. */
bool bitmap_describe(const Bitmap *bitmap, Encoded pixels, ImageHeader *header, GError **error);
