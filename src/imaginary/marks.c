#include "imaginary/marks.h"

#include "pipeline/builder.h"
#include "text/protocol.h"

#include <math.h>
#include <string.h>

/* bimg's defaults. */
enum { FONT_POINTS = 10, DPI = 150, WRAPS_PER_WIDTH = 6, INSET = 100 };
static const double TEXT_OPACITY = 0.25;

/* libvips lets a long word overhang, where we would break it. */
enum { LEAST_WRAP_SIZES = 8 };
enum { POINTS_PER_INCH = 72 };

/* Cuts the size off a description such as "sans bold 12", and returns it in pixels. */
static double take_size(char *font, int32_t dpi) {
    char *last = strrchr(font, ' ') ?: font, *unit = NULL;
    const double size = g_ascii_strtod(last, &unit);
    const bool is_in_pixels = g_str_equal(unit, "px");
    const bool has_size = size > 0 && (!*unit || is_in_pixels);
    if (has_size)
        *last = '\0';
    return has_size && is_in_pixels ? size
                                    : (has_size ? size : FONT_POINTS) * dpi / POINTS_PER_INCH;
}

/* No image is larger, so a greater distance gives the same result. */
static int limit_distance(int32_t pixels) {
    return MIN(pixels, IMAGE_MAX_SIDE);
}

static json_t *text_new(const Parameters *given, Size image) {
    g_autofree char *font = g_strdup(given->font ?: "");
    const double pixels = take_size(font, given->dpi ?: DPI);
    const int size = (int)lround(CLAMP(pixels, 1, TEXT_MAX_SIZE));
    const int asked =
        given->text_width ?: MAX((int)image.width / WRAPS_PER_WIDTH, LEAST_WRAP_SIZES * size);
    const int width = MIN(asked, MIN((int)image.width, TEXT_MAX_SIDE));
    const int margin = limit_distance(given->margin ?: width);
    /* clang-format off */
    return json_pack("{ss ss ss* si si so sf ss sb si si}",
        "op", "text",
        "text", given->text,
        "font", *font ? font : NULL,
        "size", size,
        "width", width,
        "color", colour_new(given->colour),
        "opacity", given->opacity > 0 ? MIN(given->opacity, 1) : TEXT_OPACITY,
        "gravity", "northwest",
        "tile", !given->draws_once,
        "x", given->draws_once ? MIN(INSET, (int)image.width / 4) : margin,
        "y", given->draws_once ? MIN(INSET, (int)image.height / 4) : margin);
    /* clang-format on */
}

static json_t *name_new(const Action *action) {
    return json_sprintf("image%d", action->number + 1);
}

static json_t *watermark_new(const Action *action) {
    const Parameters *given = &action->parameters;
    return json_pack("{ss so ss si si sf}", "op", "watermark", "image", name_new(action), "gravity",
                     "northwest", "x", limit_distance(given->left), "y", limit_distance(given->top),
                     "opacity", given->opacity > 0 ? MIN(given->opacity, 1) : 1.0);
}

json_t *mark_operation_new(const Action *action, Size image) {
    return action->kind == ACTION_WATERMARK         ? text_new(&action->parameters, image)
           : action->kind == ACTION_WATERMARK_IMAGE ? watermark_new(action)
                                                    : NULL;
}

bool marks_list(const ImaginaryUrl *url, Pipeline **marks, GError **error) {
    json_auto_t *form = json_pack("{s[]}", "ops");
    json_t *operations = json_object_get(form, "ops");
    for (const Action *action = url->actions; action < url->actions + url->action_count; action++) {
        if (action->kind != ACTION_WATERMARK_IMAGE)
            continue;
        json_auto_t *name = name_new(action);
        g_autofree char *key = g_strconcat("with.", json_string_value(name), NULL);
        json_object_set_new(form, key, json_string(action->parameters.image));
        json_array_append_new(operations, watermark_new(action));
    }
    return json_array_size(operations) == 0 || (*marks = pipeline_build_from_json(form, error));
}
