#include "tests/support/png_encoder_model.h"

#include "kernels/png_encode/file.h"
#include "kernels/png_encode/filters.h"
#include "kernels/png_encode/matches.h"
#include "kernels/png_encode/segment.h"
#include "tests/support/pictures.h"

#include <string.h>

/* Not the rig's poison, so that a result which depends on it differs from the GPU's. */
enum { GARBAGE = 0x3c };

static uint8_t *allocate(size_t bytes) {
    return memset(g_malloc(bytes), GARBAGE, bytes);
}

static void run_row(const Step *step, int32_t y) {
    uint32_t scores[ROW_FILTERS] = {0};
    for (uint32_t thread = 0; thread < ROW_THREADS; thread++)
        score_row(step, y, thread, scores);
    for (uint32_t thread = 0; thread < ROW_THREADS; thread++)
        filter_row(step, y, thread, scores);
}

static void run_span(const Step *step, uint32_t span) {
    g_autofree MatchTables *tables = (MatchTables *)allocate(sizeof(MatchTables));
    search_span(step, span, tables);
}

static void run_segment(const Step *step, uint32_t segment) {
    g_autofree SegmentState *state = (SegmentState *)allocate(sizeof(SegmentState));
    code_segment(step, segment, state);
}

static void run_layout(const Step *step) {
    FileTotals totals = {0};
    for (uint32_t thread = 0; thread < FILE_THREADS; thread++) {
        const FileTotals share = total_share(step, thread);
        place_share(step, thread, totals.bytes);
        totals.bytes += share.bytes;
        totals.byte_sum += share.byte_sum;
        totals.weighted_sum += share.weighted_sum;
    }
    outline_file(step, totals);
}

static void run_chunk(const Step *step, uint32_t segment) {
    uint32_t pieces = 0;
    for (uint32_t thread = 0; thread < FILE_THREADS; thread++)
        pieces ^= copy_chunk(step, segment, thread);
    frame_segment(step, segment, pieces);
}

size_t png_model_scratch_bytes(const Step *step) {
    return png_scratch_bytes(&step->png_encoding);
}

void png_model_run(const Step *step) {
    const PngEncoding *encoding = &step->png_encoding;
    for (int32_t y = 0; y < step->source.height; y++)
        run_row(step, y);
    for (uint32_t span = 0; span < span_count(encoding); span++)
        run_span(step, span);
    for (uint32_t segment = 0; segment < encoding->segment_count; segment++)
        run_segment(step, segment);
    run_layout(step);
    for (uint32_t segment = 0; file_fits(step) && segment < encoding->segment_count; segment++)
        run_chunk(step, segment);
}

Image png_model_encode(const Image *pixels, size_t capacity) {
    g_autoptr(Graph) graph = graph_new();
    const View planes = graph_add_image(
        graph, SPACE_WORKSPACE,
        image_planar(pixels->width, pixels->height, pixels->channels, pixels->type));
    const EncodeOptions options = {.format = FORMAT_PNG, .effort = 1};
    View stream;
    if (!codec_for(FORMAT_PNG)->lower_encode(graph, planes, &options, capacity, &stream))
        g_error("a %dx%d image is left to the CPU", pixels->width, pixels->height);

    Step step = *graph_step(graph, 0);
    step.source = planes.image;
    step.target = stream.image;
    g_autofree uint8_t *source = step.source.data = allocate(image_bytes(&step.source));
    g_autofree uint8_t *scratch = step.scratch = allocate(png_scratch_bytes(&step.png_encoding));
    step.target.data = allocate(image_bytes(&step.target));
    picture_split(pixels, &step.source);
    png_model_run(&step);
    return step.target;
}
