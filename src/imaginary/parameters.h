/* The parameters of one of imaginary's operations, from one table. */
#pragma once

#include "base/error.h"
#include "format/format.h"

#include <jansson.h>

typedef enum { SIDE_CENTRE, SIDE_NORTH, SIDE_SOUTH, SIDE_EAST, SIDE_WEST, SIDE_SMART } KeptSide;
/* The last three repeat the image's own pixels. */
typedef enum {
    EXTEND_BLACK,
    EXTEND_WHITE,
    EXTEND_BACKGROUND,
    EXTEND_COPY,
    EXTEND_MIRROR,
    EXTEND_LAST_PIXEL
} Extend;
enum { SPACE_SRGB, SPACE_BLACK_AND_WHITE };

/* Zero is what a request gets that leaves a parameter out. */
typedef struct {
    int32_t width, height, aspect[2];
    int32_t top, left, area_width, area_height;
    int32_t degrees, factor;
    bool flips, flops, keeps_orientation;
    bool forces, embeds;
    bool no_crop, has_no_crop;
    int32_t gravity, extend, colour_space;
    int32_t background; /* 0xRRGGBB */
    double sigma, least_amplitude;

    char *text, *font, *image;
    int32_t text_width, dpi, margin;
    int32_t colour; /* 0xRRGGBB */
    bool draws_once;
    double opacity;

    char *type;
    int32_t quality;
    bool has_palette, interlaces, strips_metadata;

    uint64_t given; /* a bit for each row of the table */
} Parameters;

/* Ignores an empty value and, as imaginary does, a name that it does not know. */
bool parameters_set(Parameters *parameters, const char *name, const char *value, GError **error);
void parameters_clear(Parameters *parameters);

/* A colour in the JSON form of pipelines. */
static inline json_t *colour_new(int32_t colour) {
    return json_sprintf("%06x", (unsigned)colour);
}

/* The name at `index` in the table, or NULL past the last. */
const char *parameter_name(size_t index);
