/* equalize, clahe and threshold. */
#include "ops/operation.h"
#include "ops/tone_table.h"

static bool lower_equalize(Canvas *canvas, const Value *values G_GNUC_UNUSED,
                           GError **error G_GNUC_UNUSED) {
    canvas_apply_tones(canvas, (Histogram){.method = TONE_EQUALIZE}, false);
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
    /* Dim data would otherwise fall into a few of the bins. */
    if (canvas->type == SAMPLE_U16)
        canvas_apply_tones(canvas, (Histogram){.method = TONE_STRETCH}, true);
    if (canvas->asks)
        return true;
    canvas_flush(canvas);
    const Image image = canvas_planes(canvas).image;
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
               "and blue all move as far as BT.601 luma does. At 16 bits the image is first "
               "stretched to the range of its luma, as in scikit-image, so that dim data fills the "
               "256 bins; levels are interpolated within each. If a few hot pixels are far "
               "brighter than the rest, put `autocontrast:0.1` before it. Alpha is kept, and "
               "pixels of alpha 0 are not counted.",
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
        canvas_apply_tones(canvas, (Histogram){.method = TONE_OTSU}, false);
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
