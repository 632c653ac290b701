#include "tests/support/vp8_encoder_model.h"

#include "kernels/vp8_encode/bool_encoder.h"
#include "kernels/vp8_encode/convert.h"
#include "kernels/vp8_encode/file.h"
#include "kernels/vp8_encode/header.h"
#include "kernels/vp8_encode/search.h"

#include <glib.h>

/* A few macroblocks, so that turns end inside rows. */
enum { TURN_CYCLES = 50000, POISON = 0xa5 };

#define POISONED(shared) memset(&(shared), POISON, sizeof(shared))

size_t vp8_encoder_model_scratch_bytes(const Step *step) {
    return scratch_offsets(step).end;
}

/* The last unit goes first, so that it has to wait. */
static void search(const Step *step) {
    Searcher searcher;
    for (bool goes_on = true; goes_on;) {
        goes_on = false;
        for (uint32_t unit = search_units(&step->vp8_encoding); unit-- > 0;)
            goes_on |= search_rows(step, unit, turn_start(TURN_CYCLES), POISONED(searcher));
    }
}

void vp8_encoder_model_run(const Step *step) {
    const uint32_t runs = run_count(&step->vp8_encoding);
    RunSums sums;
    for (uint32_t run = runs; run-- > 0;)
        convert_run(step, run, POISONED(sums));
    search(step);
    RunCounts counts;
    for (uint32_t run = runs; run-- > 0;)
        count_run(step, run, POISONED(counts));
    HeaderState header;
    write_frame_header(step, POISONED(header));
    RunWriter writer;
    for (uint32_t run = runs; run-- > 0;)
        write_run(step, run, POISONED(writer));
    while (encode_partitions(step, turn_start(TURN_CYCLES))) {
    }
    for (uint32_t share = 0; share < file_units(step) * FILE_THREADS; share++)
        write_file_share(step, share / FILE_THREADS, share % FILE_THREADS);
}

uint8_t vp8_encoder_model_sample(const Step *step, uint32_t plane, uint32_t x, uint32_t y) {
    const uint32_t side = plane == 0 ? VP8_MACROBLOCK_SIDE : CHROMA_SIDE;
    return *reconstructed(macroblock_at(step, x / side, y / side), plane, x % side, y % side);
}
