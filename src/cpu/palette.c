/* The palette and dither primitives, from the kernels' own logic. */
#include "cpu/primitive.h"
#include "kernels/palette/cluster.h"
#include "kernels/palette/dither.h"

static const float CYCLES_PER_TRIAL = 0.6f, CYCLES_PER_PIXEL = 12, CYCLES_FOR_RANKS = 100000;

static void describe_palette(const Step *step, StepWork *work) {
    const Indexing *indexing = &step->indexing;
    *work = (StepWork){palette_pass_count(indexing), .scratch_bytes = survey_bytes(step)};
    for (int32_t index = 0; index < work->pass_count; index++) {
        Pass *pass = &work->passes[index];
        *pass = (Pass){palette_pass_kind(indexing, index), 1, .unit_work = CYCLES_FOR_RANKS};
        if (pass->variant == PALETTE_SURVEY) {
            pass->units = survey_sample_count(step) / PALETTE_THREADS;
            pass->unit_work = CYCLES_PER_PIXEL * (float)survey_pixels(step) / (float)pass->units;
        } else if (pass->variant == PALETTE_ROUND) {
            const int32_t round = index - PALETTE_ROUND;
            pass->unit_work += (float)samples_in_round(step, round) *
                               (CYCLES_PER_TRIAL * (float)clusters_in_round(indexing, round) +
                                4 * CYCLES_PER_PIXEL);
        }
    }
}

static void run_palette(const Slice *slice, Buffers *buffers G_GNUC_UNUSED) {
    const Step *step = slice->step;
    Clusters clusters;
    switch (palette_pass_kind(&step->indexing, slice->pass)) {
    case PALETTE_CLEAR:
        survey_clear(step);
        break;
    case PALETTE_SURVEY:
        for (uint32_t unit = 0; unit < slice->unit_count; unit++)
            survey_unit(step, slice->first_unit + unit);
        break;
    case PALETTE_ROUND:
        cluster_round(step, slice->pass - PALETTE_ROUND, &clusters);
        break;
    default:
        conclude_palette(step, &clusters);
    }
}

CPU_PRIMITIVE(cpu_palette, describe_palette, run_palette, "palette clear", "palette survey",
              "palette round", "palette conclude");

static void describe_dither(const Step *step, StepWork *work) {
    const float trials = step->indexing.only_exact ? 0 : (float)step->indexing.most_colours;
    const float pixel_work = CYCLES_PER_TRIAL * trials + 4 * CYCLES_PER_PIXEL;
    *work =
        (StepWork){.pass_count = 1,
                   .passes = {{.units = dither_units(&step->source),
                               .unit_work = pixel_work * DITHER_TILE_WIDTH * DITHER_TILE_HEIGHT}}};
}

static void run_dither(const Slice *slice, Buffers *buffers G_GNUC_UNUSED) {
    Nearest nearest;
    for (uint32_t unit = 0; unit < slice->unit_count; unit++)
        dither_unit(slice->step, slice->first_unit + unit, &nearest);
}

CPU_PRIMITIVE(cpu_dither, describe_dither, run_dither, "dither");
