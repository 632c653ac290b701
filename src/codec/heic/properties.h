/* What a HEIC says of one picture. libheif before 1.17 keeps most of it to itself. */
#pragma once

#include "codec/heic/items.h"
#include "codec/heif/framing.h"
#include "codec/metadata/cicp.h"
#include "codec/video/matrix.h"

typedef struct {
    uint32_t width, height;
    Encoded configuration; /* hvcC */
    bool grey;
    uint32_t tiles; /* 0 unless it is a grid */
    uint32_t tile_width, tile_height;
    Cicp cicp;
    YuvCoding coding;
    bool has_coding; /* otherwise the stream's stands */
    Encoded profile; /* within the file */
    FramingAperture aperture;
    int32_t quarter_turns;
    FramingMirror mirror;
    bool unusual_framing; /* its steps are repeated, or in another order than framing.h has */
    bool has_framed_source;
} HeicProperties;

/* What is missing or broken stays zero. `item` may be NULL. */
HeicProperties heic_properties(Encoded meta, GHashTable *items, const HeicItem *item);
