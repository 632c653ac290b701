#include "tests/support/av1_encoder_model.h"

#include "kernels/av1_encode/alpha.h"
#include "kernels/av1_encode/coder.h"
#include "kernels/av1_encode/convert.h"
#include "kernels/av1_encode/join.h"
#include "kernels/av1_encode/search.h"

/* A few blocks, so that turns end inside superblocks. */
enum { TURN_CYCLES = 50000, POISON = 0xa5 };

#define POISONED(shared) memset(&(shared), POISON, sizeof(shared))

size_t av1_encoder_model_scratch_bytes(const Step *step) {
    return av1_offsets(step).end;
}

/* The last unit goes first, so that it has to wait. */
static void search(const Step *step, uint32_t superblocks) {
    Searcher searcher;
    for (uint32_t unit = superblocks * SUPERBLOCK_REGIONS; unit-- > 0;)
        partition_region(step, unit, POISONED(searcher));
    for (bool goes_on = true; goes_on;) {
        goes_on = false;
        for (uint32_t unit = av1_search_units(&step->av1_encoding); unit-- > 0;)
            goes_on |=
                search_superblock_rows(step, unit, turn_start(TURN_CYCLES), POISONED(searcher));
    }
}

void av1_encoder_model_run(const Step *step) {
    const uint32_t superblocks = (uint32_t)superblock_count(&step->av1_encoding),
                   frames = (uint32_t)step->av1_encoding.frames;
    for (uint32_t thread = 0; thread < AV1_CONVERTING_THREADS; thread++)
        av1_prepare_frame(step, thread);
    Converter converter;
    for (uint32_t unit = superblocks; unit-- > 0;)
        convert_superblock(step, unit, POISONED(converter));
    AlphaRoom alpha;
    for (uint32_t unit = (frames - 1) * superblocks; unit-- > 0;)
        search_alpha(step, unit, POISONED(alpha));
    search(step, superblocks);
    SpellingRoom spelling;
    for (uint32_t unit = frames * superblocks; unit-- > 0;)
        spell_superblock(step, unit, POISONED(spelling));
    CodingRoom coding;
    for (uint32_t tile = frames * (uint32_t)av1_tile_count(&step->av1_encoding); tile-- > 0;) {
        while (encode_tile(step, tile, turn_start(TURN_CYCLES), POISONED(coding))) {
        }
    }
    JoiningRoom joining;
    for (uint32_t unit = joining_units(step); unit-- > 0;)
        join_tiles(step, unit, POISONED(joining));
}

const uint8_t *av1_encoder_model_row(const Step *step, int32_t plane, int32_t y) {
    Av1Scratch scratch;
    av1_find_scratch(step, AV1_COLOUR, &scratch);
    return sample_in(&scratch, plane, 0, y);
}
