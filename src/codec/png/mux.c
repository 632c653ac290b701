/* Joins still PNGs of one colour type into an animated one. */
#include "codec/png/animation.h"
#include "codec/png/chunks.h"

#include <png.h>

/* `prefix` goes before the data in the chunk's body. */
static bool put_chunk(Muxing *muxing, const char *name, Encoded prefix, Encoded data,
                      GError **error) {
    FileBuffer *file = &muxing->file;
    const size_t size = prefix.size + data.size;
    if (!file_buffer_reserve(file, size + PNG_CHUNK_FRAME_BYTES, error))
        return false;
    const size_t start = file->size;
    file->size += PNG_CHUNK_HEAD_BYTES;
    muxing_append(muxing, prefix, NULL);
    muxing_append(muxing, data, NULL);
    file->size = start + png_chunk_frame(file->data + start, name, size);
    return true;
}

static bool put_numbered(Muxing *muxing, const char *name, Encoded data, GError **error) {
    uint8_t number[FDAT_DATA];
    png_save_uint_32(number, muxing->chunks++);
    return put_chunk(muxing, name, (Encoded){number, sizeof number}, data, error);
}

static bool put_control(Muxing *muxing, const Placement *placement, GError **error) {
    Delay delay = placement->delay;
    if (MAX(delay.ticks, delay.ticks_per_second) > UINT16_MAX) {
        const uint32_t rate = delay.ticks / MAX(delay.ticks_per_second, 1) < 60 ? 1000 : 1;
        Muxing alone = {0};
        delay = (Delay){muxing_count_ticks(&alone, delay, rate, UINT16_MAX), rate};
    }
    uint8_t control[FCTL_BYTES] = {[FCTL_BLENDS] = placement->blends};
    png_save_uint_32(control + FCTL_WIDTH, (uint32_t)placement->area.width);
    png_save_uint_32(control + FCTL_HEIGHT, (uint32_t)placement->area.height);
    png_save_uint_32(control + FCTL_LEFT, (uint32_t)placement->area.left);
    png_save_uint_32(control + FCTL_TOP, (uint32_t)placement->area.top);
    png_save_uint_16(control + FCTL_TICKS, delay.ticks);
    png_save_uint_16(control + FCTL_TICKS_PER_SECOND, delay.ticks_per_second);
    return put_numbered(muxing, "fcTL", (Encoded){control + FCTL_WIDTH, FCTL_BYTES - FCTL_WIDTH},
                        error);
}

/* `head` is all that comes before the picture. acTL is filled in at the end. */
static bool put_opening(Muxing *muxing, Encoded head, GError **error) {
    muxing->link = head.size;
    return muxing_append(muxing, head, error) &&
           put_chunk(muxing, "acTL", (Encoded){0}, (Encoded){(uint8_t[ACTL_BYTES]){0}, ACTL_BYTES},
                     error);
}

static bool add_frame(Muxing *muxing, Encoded still, const Placement *placement, GError **error) {
    const bool is_first = muxing->frames == 0;
    bool has_begun = false;
    for (PngChunk chunk = {0}; png_chunk_next(still, &chunk);) {
        if (!png_chunk_is(&chunk, "IDAT"))
            continue;
        const Encoded head = {still.data, (size_t)(png_chunk_start(&chunk) - still.data)};
        if (!has_begun && ((is_first && !put_opening(muxing, head, error)) ||
                           !put_control(muxing, placement, error)))
            return false;
        has_begun = true;
        if (!(is_first ? put_chunk(muxing, "IDAT", (Encoded){0}, chunk.body, error)
                       : put_numbered(muxing, "fdAT", chunk.body, error)))
            return false;
    }
    return has_begun || refuse_still(FORMAT_PNG, error);
}

static bool finish(Muxing *muxing, GError **error) {
    uint8_t *declaration = muxing->file.data + muxing->link;
    png_save_uint_32(declaration + PNG_CHUNK_HEAD_BYTES, (uint32_t)muxing->frames);
    png_save_uint_32(declaration + PNG_CHUNK_HEAD_BYTES + 4, (uint32_t)muxing->plays);
    png_chunk_frame(declaration, "acTL", ACTL_BYTES);
    return put_chunk(muxing, "IEND", (Encoded){0}, (Encoded){0}, error);
}

const Muxer png_muxer = {
    .is_animated = true, .rules.has_one_layout = true, .add = add_frame, .finish = finish};
