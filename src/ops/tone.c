/* The operations that depend on a histogram. */
#include "ops/operation.h"
#include "ops/question.h"

/* Unlike canvas_straighten, this spends no step on clearing hidden colour, which is not counted. */
static View straight_planes(Canvas *canvas) {
    canvas_flush(canvas);
    return canvas_planes(canvas);
}

static View run_histogram(Canvas *canvas, ToneMethod method, Image shape) {
    const View planes = canvas_planes(canvas);
    const View tables = graph_add_image(canvas->graph, SPACE_WORKSPACE, shape);
    graph_add_step(canvas->graph, &(Step){.primitive = PRIMITIVE_HISTOGRAM, .histogram = {method}},
                   planes, tables, NULL);
    return tables;
}

static void add_counts(const Image *total, const Image *answer) {
    uint32_t *counts = (uint32_t *)total->data;
    const uint32_t *more = (const uint32_t *)answer->data;
    for (size_t bin = 0; bin < image_bytes(total) / sizeof *counts; bin++)
        counts[bin] += MIN(more[bin], UINT32_MAX - counts[bin]);
}

static View tables_from_counts(Canvas *canvas, ToneMethod method, const uint32_t *counts,
                               Image shape) {
    const View tables = graph_add_constant(canvas->graph, shape);
    const Image filled = graph_image(canvas->graph, tables);
    for (int32_t plane = 0; plane < shape.channels; plane++, counts += shape.width)
        tone_make_table(method, counts, (uint32_t)shape.width, image_row(&filled, plane, 0));
    if (!canvas->on_device)
        return tables;
    const View uploaded = graph_add_image(canvas->graph, SPACE_WORKSPACE, shape);
    graph_add_step(canvas->graph, &(Step){.primitive = PRIMITIVE_UPLOAD}, tables, uploaded, NULL);
    return uploaded;
}

/* With tables of its own for each frame, an animation would flicker. */
static void apply_tone_tables(Canvas *canvas, ToneMethod method) {
    const View planes = straight_planes(canvas);
    const Binning binning = histogram_binning(&planes.image);
    const Image tables = image_planar(binning.bins, 1, binning.planes, canvas->type);
    if (!canvas->is_one_of_many) {
        canvas_look_up(canvas, run_histogram(canvas, method, tables));
        return;
    }
    const uint32_t *counts = canvas_take_answer(canvas);
    const Image own_counts = image_planar(binning.bins, 1, binning.planes, SAMPLE_U32);
    if (counts)
        canvas_look_up(canvas, tables_from_counts(canvas, method, counts, tables));
    else
        canvas_ask(canvas, run_histogram(canvas, TONE_COUNTS, own_counts), add_counts);
}

static bool lower_equalize(Canvas *canvas, const Value *values G_GNUC_UNUSED,
                           GError **error G_GNUC_UNUSED) {
    apply_tone_tables(canvas, TONE_EQUALIZE);
    return true;
}

const Operation OPERATION_EQUALIZE = {
    .name = "equalize",
    .summary = "Spreads each colour channel's levels so that its histogram is flat",
    .details = "At 8 bits this is exactly Pillow's `ImageOps.equalize`. At 16 bits it is the same "
               "over 65,536 levels, without rounding the number of pixels for each level. Channels "
               "are treated apart, so hues may shift. Alpha is kept, and pixels of alpha 0 are not "
               "counted.",
    .example = "equalize",
    .lower = lower_equalize,
};

static bool lower_autocontrast(Canvas *canvas, const Value *values G_GNUC_UNUSED,
                               GError **error G_GNUC_UNUSED) {
    apply_tone_tables(canvas, TONE_STRETCH);
    return true;
}

const Operation OPERATION_AUTOCONTRAST = {
    .name = "autocontrast",
    .summary = "Stretches each colour channel's levels to the full range",
    .details =
        "At 8 bits this is exactly Pillow's `ImageOps.autocontrast`, and at 16 bits the same "
        "formula. A channel that has one level, or already spans the range, does not "
        "change. Alpha is kept, and pixels of alpha 0 are not counted.",
    .example = "autocontrast",
    .lower = lower_autocontrast,
};

enum { CLAHE_TILES, CLAHE_CLIP };

static const Argument CLAHE_ARGUMENTS[] = {
    [CLAHE_TILES] = {"tiles", ARGUMENT_INTEGER, 1, CLAHE_MAX_TILES, .fallback = "8",
                     .summary = "Tiles along each side"},
    [CLAHE_CLIP] = {"clip", ARGUMENT_NUMBER, 0.1, COARSE_BINS, .fallback = "2",
                    .summary = "The most that a histogram bin may hold, as a multiple of the mean; "
                               "more gives more contrast"},
};

/* OpenCV's tiles: unless both sides divide evenly, both are lengthened, even one that does. Those
 * too far past the edge to touch a pixel are left out. */
static Binning clahe_binning(const Image *image, int32_t tiles) {
    const bool uneven = image->width % tiles != 0 || image->height % tiles != 0;
    const int32_t width = image->width / tiles + uneven, height = image->height / tiles + uneven;
    return (Binning){.width = width,
                     .height = height,
                     .across = MIN(tiles, divide_up(image->width, width) + 1),
                     .down = MIN(tiles, divide_up(image->height, height) + 1),
                     .planes = 1,
                     .bins = COARSE_BINS,
                     .of_luma = image->channels >= 3,
                     .skips_hidden = image_has_alpha(image)};
}

static bool lower_clahe(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    const Image image = straight_planes(canvas).image;
    const Binning binning = clahe_binning(&image, values[CLAHE_TILES].integer);
    const Clahe clahe = {binning, values[CLAHE_CLIP].number,
                         clahe_axis(binning.width, binning.across),
                         clahe_axis(binning.height, binning.down)};
    canvas_run_step(canvas, &(PreparedStep){{.primitive = PRIMITIVE_CLAHE, .clahe = clahe}, NULL},
                    image.width, image.height);
    return true;
}

const Operation OPERATION_CLAHE = {
    .name = "clahe",
    .summary = "Raises local contrast by equalising luma in tiles, up to a limit",
    .details = "On 8-bit grey this is OpenCV's `createCLAHE`, within 1 level; an image that the "
               "tiles do not divide is mirrored to fill them. Colour keeps its chroma: red, green "
               "and blue all move as far as BT.601 luma does. At 16 bits the histograms still have "
               "256 bins, and levels are interpolated within each. Alpha is kept, and pixels of "
               "alpha 0 are not counted.",
    .example = "clahe:2:16",
    .arguments = ARGUMENTS(CLAHE_ARGUMENTS),
    .lower = lower_clahe,
};

static const char *const LEVEL_NAMES[] = {"otsu", NULL};

static const Argument THRESHOLD_ARGUMENTS[] = {
    {"level", ARGUMENT_NUMBER, 0, UINT8_MAX, .keywords = LEVEL_NAMES,
     .summary = "The lowest luma that becomes white; `otsu` finds it from the histogram"},
};

static bool lower_threshold(Canvas *canvas, const Value *level, GError **error G_GNUC_UNUSED) {
    canvas_to_grey(canvas);
    if (level->keyword == NO_KEYWORD)
        canvas_threshold(canvas, level->number);
    else
        apply_tone_tables(canvas, TONE_OTSU);
    return true;
}

const Operation OPERATION_THRESHOLD = {
    .name = "threshold",
    .summary = "Turns each pixel black or white by its luma",
    .details = "A colour image becomes grey. At 16 bits `level` is multiplied by 257. `otsu` takes "
               "the split with the most variance between dark and light, as OpenCV's `THRESH_OTSU` "
               "does; an image of one level turns white unless it is black. Alpha is kept, and "
               "pixels of alpha 0 are not counted.",
    .example = "threshold:otsu",
    .arguments = ARGUMENTS(THRESHOLD_ARGUMENTS),
    .lower = lower_threshold,
};
