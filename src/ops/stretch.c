/* levels and autocontrast: the operations that say what is black and what is white. */
#include "ops/expression.h"
#include "ops/operation.h"
#include "ops/question.h"
#include "ops/range.h"
#include "ops/tone_table.h"

/* `ranges` are in units of which white has `white`. Whole levels are then subtracted exactly. */
static View stretch(Canvas *canvas, View planes, const Range *ranges, double white,
                    SampleType type) {
    Program program = {.source = planes};
    for (const Range *range = ranges; range < ranges + planes.image.channels; range++) {
        const Term *raised = DIFFERENCE(SOURCE_TIMES(white), NUMBER(range->low));
        program_add_plane(&program, CLIPPED(QUOTIENT(raised, NUMBER(range->high - range->low))));
    }
    return program_run(canvas, &program, type);
}

static void stretch_canvas(Canvas *canvas, View colour, const Range *ranges, double white) {
    canvas_adopt_colour(canvas, stretch(canvas, colour, ranges, white, canvas->type));
    canvas->is_unbounded = false;
}

enum { LOW, HIGH };

static const Argument LEVELS_ARGUMENTS[] = {
    [LOW] = {"low", ARGUMENT_NUMBER, -1e30, 1e30, .summary = "The value that becomes black"},
    [HIGH] = {"high", ARGUMENT_NUMBER, -1e30, 1e30, .summary = "The value that becomes white"},
};

static bool check_levels(const Value *values, GError **error) {
    return (float)(values[HIGH].number - values[LOW].number) != 0 ||
           fail(error, ERROR_BAD_PIPELINE, "low and high must differ, as in levels:20:235");
}

static bool lower_levels(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    const Range range = {values[LOW].number, values[HIGH].number, 0};
    canvas_filters_in_floats(canvas);
    stretch_canvas(canvas, canvas_colour_planes(canvas), (Range[]){range, range, range},
                   canvas->white);
    return true;
}

const Operation OPERATION_LEVELS = {
    .name = "levels",
    .summary = "Stretches the values from low to high over the full range, and clips the rest",
    .details =
        "Unlike other arguments, these are the input's own values, as `/v1/info` gives them: up "
        "to 255 at 8 bits, 4,095 at 12 and 65,535 at 16, and anything for floats. They may lie "
        "beyond that range, as they must to show the negative results of `laplace`. A `low` above "
        "`high` makes a negative. Floats come out from 0 to 1, and any operation may follow. "
        "Alpha is kept.",
    .example = "levels:96:181",
    .arguments = ARGUMENTS(LEVELS_ARGUMENTS),
    .check = check_levels,
    .takes_floats = always,
    .sets_white = true,
    .lower = lower_levels,
};

static const Argument AUTOCONTRAST_ARGUMENTS[] = {
    {"cutoff", ARGUMENT_NUMBER, 0, 49, .fallback = "0",
     .summary = "The percentage of the samples that is clipped at each end"},
};

/* NaN in place of all that is hidden or infinite. */
static View counted_samples(Canvas *canvas, View colour) {
    const Term *shown =
        SUM(FINITE(SOURCE),
            QUOTIENT(NUMBER(0), GREATER(OPERAND_PLANE(canvas->channels - 1), NUMBER(0))));
    Program program = {.source = colour, .operand = canvas->view};
    while (program.planes < colour.image.channels)
        program_add_plane(&program, canvas_has_alpha(canvas) ? shown : FINITE(SOURCE));
    return program_run(canvas, &program, SAMPLE_F32);
}

/* To the bins that hold the cuts. NaN was counted as black. Returns by how much it shrank. */
static double narrow_range(Range *range, const uint32_t *found, double cutoff) {
    g_autofree uint32_t *counts = g_memdup2(found, FINE_BINS * sizeof *counts);
    const LevelRange levels = {counts, UINT16_MAX, 0, FINE_BINS, {0, 0}};
    counts[0] -= (uint32_t)MIN(tone_population(&levels).count - range->count, counts[0]);
    const ToneSurvey survey = tone_survey(&levels, tone_population(&levels), cutoff);
    const double low = range->low, step = (range->high - low) / UINT16_MAX;
    if (!(step > 0))
        return 1;
    range->low = MAX(low, low + (survey.darkest - 0.5) * step);
    range->high = MIN(range->high, low + (survey.lightest + 0.5) * step);
    return (double)UINT16_MAX / (survey.lightest - survey.darkest + 1);
}

/* A second histogram is needed only where outliers have crowded the rest into few bins. */
static bool cut_ranges(Canvas *canvas, View samples, double cutoff, Range *ranges) {
    const double crowded = 4;
    double shrinking = INFINITY;
    for (int32_t round = 0; round < 2 && shrinking > crowded; round++) {
        const uint32_t *counts = canvas_take_answer(canvas);
        if (!counts) {
            const View levels = stretch(canvas, samples, ranges, 1, SAMPLE_U16);
            canvas_ask(canvas, tone_tables(canvas, levels, (Histogram){.method = TONE_COUNTS}),
                       merge_counts);
            return false;
        }
        shrinking = 1;
        for (int32_t plane = 0; plane < samples.image.channels; plane++, counts += FINE_BINS)
            shrinking = fmax(shrinking, narrow_range(&ranges[plane], counts, cutoff));
    }
    return true;
}

static void stretch_floats(Canvas *canvas, double cutoff) {
    const View colour = canvas_colour_planes(canvas);
    const View samples =
        cutoff > 0 || canvas_has_alpha(canvas) ? counted_samples(canvas, colour) : colour;
    Range ranges[IMAGE_MAX_CHANNELS];
    if (!canvas_find_ranges(canvas, samples, ranges) ||
        (cutoff > 0 && !cut_ranges(canvas, samples, cutoff, ranges)))
        return;
    for (Range *range = ranges; range < ranges + colour.image.channels; range++) {
        if (!((float)range->high > (float)range->low))
            *range = (Range){0, 1, 0};
    }
    stretch_canvas(canvas, colour, ranges, 1);
}

static bool lower_autocontrast(Canvas *canvas, const Value *cutoff, GError **error G_GNUC_UNUSED) {
    if (canvas->type == SAMPLE_F32)
        stretch_floats(canvas, cutoff->number);
    else
        canvas_apply_tones(canvas, (Histogram){TONE_STRETCH, cutoff->number}, false);
    return true;
}

const Operation OPERATION_AUTOCONTRAST = {
    .name = "autocontrast",
    .summary = "Stretches each colour channel's levels to the full range",
    .details = "At 8 bits this is exactly Pillow's `ImageOps.autocontrast`, and at 16 bits the "
               "same formula. A `cutoff` of 0.1 keeps a few hot pixels from setting the range. A "
               "channel that has one level, or already spans the range, does not change. Alpha is "
               "kept, and pixels of alpha 0 are not counted.\n\nFloats come out from 0 to 1, and "
               "any operation may follow. NaN and infinities are not counted. Earlier operations "
               "are run once more to find their range, and up to three times more with a `cutoff`.",
    .example = "autocontrast",
    .arguments = ARGUMENTS(AUTOCONTRAST_ARGUMENTS),
    .takes_floats = always,
    .sets_white = true,
    .lower = lower_autocontrast,
};
