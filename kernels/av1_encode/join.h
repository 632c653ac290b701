/* The last pass: the tiles in the stream. */
#pragma once

#include "kernels/av1_encode/scratch.h"

enum {
    JOINING_THREADS = AV1_FRAMES * AV1_MAX_TILES,
    JOINED_BYTES = 16 << 10,
    LENGTH_BYTES = sizeof(uint32_t)
};

/* So that the capacity which holds the symbols is likely to hold the stream too. */
enum { FEWEST_SYMBOLS_PER_BYTE = 5 };

typedef struct {
    Av1Scratch scratch;
    uint32_t starts[AV1_FRAMES * AV1_MAX_TILES + 1];
} JoiningRoom;

PORTABLE uint32_t joining_units(const Step *step) {
    return (uint32_t)(align_up(stream_capacity(&step->target), JOINED_BYTES) / JOINED_BYTES);
}

SPECIALISED void join_tiles(const Step *step, uint32_t unit, JoiningRoom *room) {
    const Av1Scratch *scratch = &room->scratch;
    const bool is_taken = av1_open_frame(step, AV1_COLOUR, &room->scratch);
    const bool is_coded = is_taken && scratch->picture->symbols <= symbol_capacity(step);
    const int32_t frames = scratch->picture->is_translucent ? AV1_FRAMES : 1;
    const uint32_t tiles = (uint32_t)(frames * av1_tile_count(&scratch->encoding));
    uint32_t sizes[PER_THREAD(JOINING_THREADS)];
    EACH_THREAD (thread, JOINING_THREADS)
        sizes[OWN(thread)] =
            is_coded && thread < tiles ? LENGTH_BYTES + scratch->coders[thread].bytes : 0;
    const uint32_t total =
        (uint32_t)sizeof(Av1Encoding) + SUM_EARLIER_THREADS(sizes, JOINING_THREADS);
    uint8_t *stream = step->target.data + sizeof(StreamHeader);
    EACH_THREAD (thread, JOINING_THREADS) {
        if (thread < tiles)
            room->starts[thread] = (uint32_t)sizeof(Av1Encoding) + sizes[OWN(thread)];
        if (thread == 0)
            room->starts[tiles] = total;
        if (unit > 0 || thread > 0)
            continue;
        const StreamHeader header = {is_coded ? total
                                              : scratch->picture->symbols / FEWEST_SYMBOLS_PER_BYTE,
                                     !is_taken,
                                     {0, 0}};
        *(StreamHeader *)step->target.data = header;
        *(Av1Encoding *)stream = scratch->encoding;
        ((Av1Encoding *)stream)->frames = frames;
    }
    if (!is_coded || total > stream_capacity(&step->target))
        return;
    EACH_THREAD (thread, JOINING_THREADS) {
        uint32_t tile = 0;
        for (uint32_t at = unit * JOINED_BYTES + thread;
             at < least(total, (unit + 1) * JOINED_BYTES); at += JOINING_THREADS) {
            while (at >= room->starts[tile + 1])
                tile++;
            if (at < room->starts[0])
                continue;
            const TileCoder *coder = &scratch->coders[tile];
            const uint32_t offset = at - room->starts[tile];
            if (offset < LENGTH_BYTES)
                stream[at] = (uint8_t)(coder->bytes >> 8 * offset);
            else
                stream[at] =
                    byte_of_digits(scratch->digits + coder->first_digit, offset - LENGTH_BYTES);
        }
    }
}
