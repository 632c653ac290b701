/* text: the sandbox draws a mask, which is then laid over the image as a watermark is. */
#include "ops/text.h"

#include "ops/overlay.h"
#include "text/client.h"
#include "text/masks.h"

#include <string.h>

enum { TEXT, SIZE, COLOUR, FONT, WIDTH, HEIGHT, GRAVITY, PLACEMENT };
enum { ALIGN = PLACEMENT + PLACEMENT_COUNT, BACKGROUND, OPACITY };

enum { SIZES_PER_SIDE = 16, LEAST_DEFAULT_SIZE = 12 };

static const char *const ALIGN_NAMES[] = {
    [TEXT_ALIGN_START] = "start",
    [TEXT_ALIGN_LEFT] = "left",
    [TEXT_ALIGN_CENTRE] = "center",
    [TEXT_ALIGN_RIGHT] = "right",
    NULL,
};

static const Argument TEXT_ARGUMENTS[] = {
    [TEXT] = {"text", ARGUMENT_TEXT, .maximum = TEXT_MAX_CHARACTERS,
              .summary = "What is written, as plain text"},
    [SIZE] = {"size", ARGUMENT_INTEGER, 1, TEXT_MAX_SIZE, .optional = true,
              .summary = "The font's size in pixels; a sixteenth of the shorter side if left out"},
    [COLOUR] = {"color", ARGUMENT_COLOUR, .fallback = "000000", .summary = "Of the letters"},
    [FONT] = {"font", ARGUMENT_TEXT, .maximum = FONT_MAX_CHARACTERS, .fallback = "Sans",
              .summary = "An installed family, a style, or both, as in DejaVu Serif Bold"},
    [WIDTH] = {"width", ARGUMENT_INTEGER, 1, TEXT_MAX_SIDE, .optional = true,
               .summary = "Lines wrap at this width, or else at the image's edge"},
    [HEIGHT] = {"height", ARGUMENT_INTEGER, 1, TEXT_MAX_SIDE, .optional = true,
                .summary = "The text shrinks to fit this height, or else the image"},
    [GRAVITY] = {"gravity", ARGUMENT_POINT, .keywords = COMPASS_NAMES, .fallback = "center",
                 .summary = "Where the text goes"},
    PLACEMENT_ARGUMENTS(PLACEMENT, "text"),
    [ALIGN] = {"align", ARGUMENT_KEYWORD, .keywords = ALIGN_NAMES, .optional = true,
               .summary = "How lines line up; it follows gravity if left out"},
    [BACKGROUND] = {"background", ARGUMENT_COLOUR, .optional = true,
                    .summary = "Fills a box around the text"},
    [OPACITY] = {"opacity", ARGUMENT_NUMBER, 0, 1, .fallback = "1",
                 .summary = "Multiplies the alpha of the text and its box"},
};

static bool check_text(const Value *values, GError **error) {
    if (!text_client_is_built())
        return fail(error, ERROR_NOT_IMPLEMENTED,
                    "this build lacks Pango; install libpango1.0-dev, and build prismd again");
    return placement_check(&values[PLACEMENT], error);
}

/* How far the text can reach along an axis and stay in the image. */
static int32_t room_along(int32_t side, const Value *asked, Alignment alignment, int32_t offset) {
    const int32_t room = alignment.kind == ALIGN_POINT    ? side
                         : alignment.kind == ALIGN_CENTRE ? side - 2 * abs(offset)
                                                          : side - MAX(offset, 0);
    return MIN(room, asked->given ? asked->integer : TEXT_MAX_SIDE);
}

static TextAlign choose_align(const Value *align, Alignment across) {
    return align->given                 ? (TextAlign)align->keyword
           : across.kind == ALIGN_START ? TEXT_ALIGN_START
           : across.kind == ALIGN_END   ? TEXT_ALIGN_RIGHT
                                        : TEXT_ALIGN_CENTRE;
}

static TextSpec *spec_new(const Value *values, int32_t size, int32_t width, int32_t height) {
    const size_t string_bytes = strlen(values[FONT].text) + strlen(values[TEXT].text) + 2;
    TextSpec *spec = g_malloc(sizeof *spec + string_bytes);
    *spec = (TextSpec){
        .version = TEXT_PROTOCOL_VERSION,
        .size = size,
        .width = width,
        .height = height,
        .align = choose_align(&values[ALIGN], gravity_of(&values[GRAVITY]).x),
        .string_bytes = (int32_t)string_bytes,
    };
    memcpy(spec->colour, values[COLOUR].colour, sizeof spec->colour);
    memcpy(spec->background, values[BACKGROUND].colour, sizeof spec->background);
    /* Without a background the blend applies the alpha, so one drawing serves for any. */
    if (!spec->background[3])
        spec->colour[3] = UINT8_MAX;
    g_stpcpy(g_stpcpy(spec->strings, values[FONT].text) + 1, values[TEXT].text);
    return spec;
}

static TextSpec *spec_for(const Canvas *canvas, const Value *values) {
    const Gravity gravity = gravity_of(&values[GRAVITY]);
    const Value *placement = &values[PLACEMENT];
    const int32_t moves = !placement[PLACEMENT_TILE].boolean;
    const int32_t usual_size = clamp32(MIN(canvas->width, canvas->height) / SIZES_PER_SIDE,
                                       LEAST_DEFAULT_SIZE, TEXT_MAX_SIZE);
    return spec_new(values, values[SIZE].given ? values[SIZE].integer : usual_size,
                    room_along(canvas->width, &values[WIDTH], gravity.x,
                               moves * placement[PLACEMENT_X].integer),
                    room_along(canvas->height, &values[HEIGHT], gravity.y,
                               moves * placement[PLACEMENT_Y].integer));
}

/* Any text fits at this size, and with no room it is only measured. */
bool text_check_fonts(const Value *values, GError **error) {
    g_autofree TextSpec *spec = spec_new(values, 1, TEXT_MAX_SIDE, TEXT_MAX_SIDE);
    DrawnText measured;
    return text_client_draw(spec, 0, &measured, error);
}

/* With a width, gravity places a box that wide, and the text is aligned in it. */
static MarkArea place_text(const Canvas *canvas, const Value *values, const TextSpec *spec,
                           const DrawnText *drawn) {
    const bool has_box = values[WIDTH].given && !values[PLACEMENT + PLACEMENT_TILE].boolean;
    const Size size = {has_box ? spec->width : drawn->image.width, drawn->image.height};
    MarkArea area = placement_find(canvas, size, gravity_of(&values[GRAVITY]), &values[PLACEMENT]);
    area.across.start += has_box ? drawn->indent : 0;
    area.across.size = drawn->image.width;
    return area;
}

static bool lower_text(Canvas *canvas, const Value *values, GError **error) {
    g_autofree TextSpec *spec = spec_for(canvas, values);
    if (spec->width <= 0 || spec->height <= 0)
        return fail(error, ERROR_BAD_PIPELINE,
                    "the text lies outside the image, which is %dx%d; bring %s nearer to 0",
                    canvas->width, canvas->height, spec->width <= 0 ? "x" : "y");
    const DrawnText *drawn = text_masks_ask(canvas->texts, spec);
    if (!drawn)
        return true; /* the job has it drawn, and plans again */
    const Image *image = &drawn->image;
    Canvas mark = overlay_borrow(canvas, *image);
    const uint8_t *colour = values[COLOUR].colour;
    const double alpha = spec->background[3] ? 1 : colour[3] / 255.0;
    overlay_lay(canvas, &mark, place_text(canvas, values, spec, drawn),
                values[OPACITY].number * alpha, image->channels == 1 ? colour : NULL);
    return true;
}

const Operation OPERATION_TEXT = {
    .name = "text",
    .summary = "Writes on the image",
    .details =
        "The text is never markup. It may be in any script, with line breaks and emoji. Lines "
        "wrap, and a text that is still too tall gets a smaller size, so none of it is cut off "
        "unless a negative `x` or `y` pushes it over the edge. With `align=start`, the default for "
        "a western gravity, Arabic and Hebrew line up on the right. With `width`, and without "
        "`tile`, gravity places a box of that width, and `align` places the lines in it. With a "
        "focal point, `x` and `y` move the point, and the text stays inside the image.\n\nIn a "
        "query, the text runs up to the next `:name=`, so it may hold colons, and the other "
        "arguments need their names. "
        "Send text that comes from your users in the [JSON form](pipelines.md#writing-a-pipeline), "
        "where it cannot add arguments.\n\nThe fonts are those that were installed when prismd "
        "started. "
        "Other fonts fill in the characters that `font` lacks. It is a 400 if `font` is not "
        "installed, if no font has one of the characters, or if the text does not fit at size 6.",
    .example = "text:Good+morning:size=24:color=fff:font=Bold:background=0008",
    .arguments = ARGUMENTS(TEXT_ARGUMENTS),
    .check = check_text,
    .lower = lower_text,
};
