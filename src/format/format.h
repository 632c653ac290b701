/* The table of image formats: their names, signatures and traits. It needs no codec, so the client
 * uses it too. */
#pragma once

#include "base/error.h"
#include "format/encoded.h"
#include "format/format_id.h"

enum { FORMAT_MAX_EXTENSIONS = 4, FORMAT_MAX_SIGNATURES = 9 };

/* The first bytes of a file, where '?' stands for any byte. */
typedef struct {
    const char *bytes;
    size_t count;
} Signature;

/* A list ends at its first empty entry. A format that is neither read nor written is here so that a
 * refusal can name it. */
typedef struct {
    const char *name, *alias; /* in pipelines, URLs and replies; NULL if never */
    const char *title;        /* in messages */
    const char *media_type;
    const char *extensions[FORMAT_MAX_EXTENSIONS]; /* with the dot; results get the first */

    Signature signatures[FORMAT_MAX_SIGNATURES];
    const char *brands; /* of a HEIF file, four letters each */
    const char *tag;    /* of an XML file's root */

    bool is_read, is_written;
    const char *missing_package; /* the library that this build lacks for either, or NULL */
    Format written_as;           /* what a still of it becomes unasked, if not itself */

    int32_t max_side;
    bool holds_alpha, holds_16_bits;
    bool holds_1_bit, holds_floats;
    bool has_frames, has_pages; /* a file may have several; they are then no animation */
    bool stores_grey_as_rgb;
    bool is_lossy, has_lossless_mode; /* `quality` applies; `lossless` can turn that off */
    bool is_indexed;                  /* it has nothing but a palette */
    bool suits_graphics;              /* as an input, it should not become a JPEG unasked */
    bool is_universal;                /* a client that accepts any image can show it */
    bool is_vector;                   /* it is drawn at whatever size its header is given */
} FormatInfo;

extern const FormatInfo FORMATS[FORMAT_COUNT];

static inline bool format_is_built(Format format) {
    return (FORMATS[format].is_read || FORMATS[format].is_written) &&
           !FORMATS[format].missing_package;
}

static inline bool format_can_write(Format format) {
    return FORMATS[format].is_written && format_is_built(format);
}

/* Without the dot. */
static inline const char *format_extension(Format format) {
    return FORMATS[format].extensions[0] + 1;
}

/* The format of a result when none is asked for. */
static inline Format format_written_as(Format input) {
    return FORMATS[input].is_written && !FORMATS[input].is_indexed ? input
                                                                   : FORMATS[input].written_as;
}

/* These give FORMAT_NONE if there is none. A name may be in any case. */
Format format_by_name(const char *name);
Format format_by_content(Encoded file);

/* Whether the bytes start like a format that this build reads. */
bool format_recognises(Encoded file);
/* Likewise, with an error that says what they seem to be. */
bool format_identify(Encoded file, Format *format, GError **error);
