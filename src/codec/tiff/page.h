/* One page of a TIFF, opened, with how its samples are stored and what they mean. */
#pragma once

#include "codec/metadata/profile.h"
#include "codec/stored_number.h"
#include "codec/tiff/directory.h"
#include "codec/tiff/file.h"
#include "codec/tiff/lab.h"

enum { TIFF_MAX_USED_SAMPLES = 5 }; /* four inks and alpha */
enum { TIFF_REASON_BYTES = 1024 };  /* what TIFFRGBAImageBegin may write */

typedef enum {
    TIFF_GREY,
    TIFF_INVERTED_GREY,
    TIFF_PALETTE,
    TIFF_RGB,
    TIFF_CMYK,
    TIFF_CIE_LAB,
    TIFF_ICC_LAB,
    TIFF_RENDERED, /* YCbCr, which libtiff turns into 8-bit RGB */
} TiffColours;

/* What is read at once. */
typedef enum { TIFF_BY_ROW, TIFF_BY_STRIP, TIFF_BY_TILE } TiffBlock;

typedef struct {
    TiffFile file;
    TiffDirectory directory;
    int32_t width, height;
    uint16_t compression;
    uint16_t bits;    /* of a sample */
    uint16_t samples; /* of a pixel, with those that are not used */
    bool planar;
    bool has_floats; /* as decoded, from samples that are `number` */
    StoredNumber number;

    TiffColours colours;
    int32_t first_sample, colour_samples;
    int32_t alpha_sample; /* its place in the pixel, or 0 if there is none */
    bool premultiplied;
    const uint16_t *palette[3];
    int32_t palette_shift; /* from an entry to 8 bits */
    Profile *inks;         /* of CMYK, while it is decoded; or NULL */
    LabConverter *lab;     /* likewise, of Lab */
    int32_t bad_lines;     /* of a fax, so far */

    TiffBlock block;
    int32_t block_width, block_height;
    size_t block_row_bytes, block_bytes; /* of one plane */
    Encoded slice; /* the rows, if they are an ImageJ stack's that has no directory for them */
} TiffPage;

/* `page` starts zeroed. Refuses what cannot be decoded. */
bool tiff_page_open(TiffPage *page, Encoded input, uint64_t place, GError **error);
/* Makes one of the samples, from 0, a grey picture. */
void tiff_page_pick_band(TiffPage *page, int32_t band);

static inline void tiff_page_clear(TiffPage *page) {
    profile_unref(page->inks);
    lab_converter_free(page->lab);
    tiff_file_clear(&page->file);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TiffPage, tiff_page_clear)

/* The used samples are those of the colour, and then alpha. */
static inline int32_t tiff_page_used_samples(const TiffPage *page) {
    return page->colour_samples + (page->alpha_sample > 0);
}

static inline int32_t tiff_page_sample_place(const TiffPage *page, int32_t used) {
    return used < page->colour_samples ? page->first_sample + used : page->alpha_sample;
}

static inline int32_t tiff_page_used_planes(const TiffPage *page) {
    return page->planar ? tiff_page_used_samples(page) : 1;
}
