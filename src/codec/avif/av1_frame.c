#include "codec/avif/av1_frame.h"

#include "codec/avif/av1_tables.h"

typedef struct {
    uint8_t bytes[32];
    uint32_t bits;
} Header;

enum { OBU_SEQUENCE_HEADER = 1, OBU_FRAME = 6, TILE_LENGTH_BYTES = 4 };

static void put(Header *header, int32_t value, int32_t bits) {
    for (; bits-- > 0; header->bits++)
        header->bytes[header->bits / 8] |=
            (uint8_t)(((uint32_t)value >> bits & 1) << (7 - header->bits % 8));
}

static void put_colour(Header *header, const Av1Encoding *encoding, Av1Colour colour) {
    put(header, 0, 1);                                          /* high_bitdepth */
    put(header, encoding->planes == 1, !av1_profile(encoding)); /* mono_chrome */
    put(header, 1, 1);                                          /* color_description_present_flag */
    put(header, colour.primaries, 8);
    put(header, colour.transfer, 8);
    put(header, colour.matrix, 8);
    put(header, 1, 1); /* color_range */
    if (encoding->planes > 1) {
        put(header, 0, 2 * encoding->chroma_shift); /* chroma_sample_position */
        put(header, 0, 1);                          /* separate_uv_delta_q */
    }
}

/* Section 5.5. */
static Header sequence_header(const Av1Encoding *encoding, Av1Colour colour) {
    const int32_t width_bits = (int32_t)g_bit_storage((gulong)encoding->width - 1);
    const int32_t height_bits = (int32_t)g_bit_storage((gulong)encoding->height - 1);
    Header header = {0};
    put(&header, av1_profile(encoding), 3);
    put(&header, 3, 2); /* still_picture, reduced_still_picture_header */
    put(&header, av1_level(encoding), 5);
    put(&header, width_bits - 1, 4);
    put(&header, height_bits - 1, 4);
    put(&header, encoding->width - 1, width_bits);
    put(&header, encoding->height - 1, height_bits);
    put(&header, 0, 4); /* large superblocks, filter intra, filtered edges and superres */
    put(&header, 1, 1); /* enable_cdef */
    put(&header, 0, 1); /* enable_restoration */
    put_colour(&header, encoding, colour);
    put(&header, 0, 1); /* film_grain_params_present */
    put(&header, 1, 1); /* trailing_one_bit */
    return header;
}

static void put_splits(Header *header, Av1Splits splits) {
    put(header, -1, splits.count - splits.least);
    put(header, 0, splits.count < splits.most);
}

static void put_tiles(Header *header, const Av1Encoding *encoding) {
    const Av1Splits columns = av1_column_splits(encoding), rows = av1_row_splits(encoding);
    put(header, 1, 1); /* uniform_tile_spacing_flag */
    put_splits(header, columns);
    put_splits(header, rows);
    if (columns.count + rows.count > 0) {
        put(header, 0, columns.count + rows.count); /* context_update_tile_id */
        put(header, TILE_LENGTH_BYTES - 1, 2);
    }
}

static void put_quantisers(Header *header, const Av1Settings *settings, bool has_chroma) {
    put(header, settings->base_quantiser, 8);
    put(header, 0, has_chroma ? 3 : 1); /* no plane has an offset from it */
    put(header, 1, 1);                  /* using_qmatrix */
    put(header, AV1_LUMA_MATRIX, 4);
    put(header, AV1_CHROMA_MATRIX, 4);
    put(header, 0, 1); /* segmentation_enabled */
    put(header, 1, 1); /* delta_q_present */
    put(header, AV1_QUANTISER_SHIFT, 2);
    put(header, 0, 1); /* delta_lf_present */
}

static void put_filters(Header *header, const Av1Settings *settings, bool has_chroma) {
    for (int32_t left = has_chroma && settings->deblocking > 0 ? 4 : 2; left > 0; left--)
        put(header, settings->deblocking, 6);
    put(header, 0, 3);                             /* loop_filter_sharpness */
    put(header, 0, 1);                             /* loop_filter_delta_enabled */
    put(header, settings->base_quantiser / 64, 2); /* cdef_damping_minus_3 */
    put(header, 0, 2);                             /* cdef_bits */
    for (int32_t kind = 0; kind <= has_chroma; kind++) {
        put(header, settings->primary_cdef, 4);
        put(header, settings->secondary_cdef, 2);
    }
}

/* Section 5.9, and the start of the tile group. */
static Header frame_header(const Av1Encoding *encoding, const Av1Settings *settings) {
    Header header = {0};
    put(&header, 0, 3); /* disable_cdf_update, screen content tools, and another size to show */
    put_tiles(&header, encoding);
    if (av1_is_lossless(encoding)) {
        put(&header, 0, 11); /* base_q_idx, and no offset, matrix or segments */
    } else {
        put_quantisers(&header, settings, encoding->planes > 1);
        put_filters(&header, settings, encoding->planes > 1);
        put(&header, 0, 1); /* tx_mode_select */
    }
    put(&header, 1, 1); /* reduced_tx_set */
    header.bits = (uint32_t)align_up(header.bits, 8);
    put(&header, 0, av1_tile_count(encoding) > 1); /* it has them all */
    return header;
}

/* Section 5.3. `more` bytes will follow the header. */
static void append_unit(GByteArray *file, uint8_t type, Header header, size_t more) {
    const guint header_bytes = (header.bits + 7) / 8;
    const uint8_t with_size = (uint8_t)(type << 3 | 2);
    g_byte_array_append(file, &with_size, 1);
    for (size_t size = header_bytes + more; size > 0; size >>= 7)
        g_byte_array_append(file, &(uint8_t){(uint8_t)(size > 127 ? size | 128 : size)}, 1);
    g_byte_array_append(file, header.bytes, header_bytes);
}

/* Takes the next one from a stream. */
static Encoded next_tile(const uint8_t **rest) {
    uint32_t length;
    memcpy(&length, *rest, sizeof length);
    *rest += sizeof length + length;
    return (Encoded){*rest - length, length};
}

static const uint8_t *skip_tiles(const uint8_t *rest, int32_t count) {
    while (count-- > 0)
        next_tile(&rest);
    return rest;
}

void av1_append_frame(GByteArray *file, const Av1Settings *settings, Av1Colour colour,
                      Encoded stream, int32_t frame) {
    const Av1Encoding encoding = av1_encoding_of_frame((const Av1Encoding *)stream.data, frame);
    const int32_t tiles = av1_tile_count(&encoding);
    const uint8_t *rest = skip_tiles(stream.data + sizeof encoding, frame * tiles);
    append_unit(file, OBU_SEQUENCE_HEADER, sequence_header(&encoding, colour), 0);
    append_unit(file, OBU_FRAME, frame_header(&encoding, settings),
                (size_t)(skip_tiles(rest, tiles) - rest) - TILE_LENGTH_BYTES);
    for (int32_t left = tiles; left > 0; left--) {
        const Encoded tile = next_tile(&rest);
        const uint32_t stated = (uint32_t)tile.size - 1;
        g_byte_array_append(file, (const uint8_t *)&stated, left > 1 ? sizeof stated : 0);
        g_byte_array_append(file, tile.data, (guint)tile.size);
    }
}
