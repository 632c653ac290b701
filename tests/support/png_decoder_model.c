#include "tests/support/png_decoder_model.h"

#include "kernels/png_decode/chunks.h"
#include "kernels/png_decode/expand.h"
#include "kernels/png_decode/inflate.h"
#include "kernels/png_decode/unfilter.h"

#include <glib.h>

/* A few tiles, so that turns end both inside blocks and between them. */
enum { TURN_CYCLES = 50000, POISON = 0xa5 };

size_t png_decoder_model_scratch_bytes(const Step *step) {
    return png_buffers(step).bytes;
}

static PngIrregularity inflate(const Step *step) {
    g_autofree Inflater *inflater = g_new(Inflater, 1);
    while (
        inflate_stream(step, turn_start(TURN_CYCLES), memset(inflater, POISON, sizeof *inflater))) {
    }
    return inflater->progress.verdict;
}

static PngIrregularity decode(const Step *step) {
    for (uint32_t piece = 0, crc = 0; piece < step->png_decoding.piece_count; piece++)
        join_piece(step, piece, &crc);
    LastGroups last;
    PngIrregularity verdict = inflate(step);
    while (!verdict && unfilter_rows(step, turn_start(TURN_CYCLES),
                                     memset(&last, POISON, sizeof last), &verdict)) {
    }
    for (uint32_t share = 0; !verdict && share < expanding_units(&step->target) * EXPANDING_THREADS;
         share++)
        verdict = expand_share(step, share / EXPANDING_THREADS, share % EXPANDING_THREADS)
                      ? PNG_REGULAR
                      : PNG_BAD_INDEX;
    for (uint32_t piece = 0; !verdict && piece < step->png_decoding.piece_count; piece++)
        verdict = chunk_is_intact(step, piece) ? PNG_REGULAR : PNG_BAD_CHECKSUM;
    return verdict;
}

void png_decoder_model_run(const Step *step) {
    const PngIrregularity verdict = decode(step);
    if (verdict)
        *step->irregularity = verdict;
}
