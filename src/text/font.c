#include "text/font.h"

#include "base/suggest.h"

#include <string.h>

#define SPACES " -_"

static const char DEFAULT_FAMILY[] = "Sans";

/* What follows the family in the name, or NULL if that starts otherwise. Other tools write names
 * as in DejaVu-Sans-Bold and DejaVuSans-Bold. */
static const char *after_family(const char *name, const char *family) {
    for (family += strspn(family, SPACES); *family; family += 1 + strspn(family + 1, SPACES)) {
        name += strspn(name, SPACES);
        if (g_ascii_tolower(*name++) != g_ascii_tolower(*family))
            return NULL;
    }
    return !*name || strchr(SPACES ",", *name) ? name : NULL;
}

/* The longest that starts the name, which then moves past it. */
static const char *take_family(const char **name, const char *const *families, size_t count) {
    const char *best = DEFAULT_FAMILY, *rest = *name;
    const char *generic = after_family(*name, "sans-serif");
    if (generic)
        rest = generic;
    for (size_t index = 0; index < count; index++) {
        const char *after = after_family(*name, families[index]);
        if (after && after > rest) {
            best = families[index];
            rest = after;
        }
    }
    *name = rest;
    return best;
}

static bool refuse(const char *name, const char *const *families, size_t count, GError **error) {
    const char *near = suggest_nearest(name, families, count);
    return fail(error, ERROR_BAD_PIPELINE, "the font '%s' is not installed; %s%s%s", name,
                near ? "did you mean '" : "",
                near ? near : "name a family that fc-list shows, then a style, as in Serif Bold",
                near ? "'?" : "");
}

PangoFontDescription *font_find(PangoContext *context, const char *name, GError **error) {
    g_autofree PangoFontFamily **known = NULL;
    int count;
    pango_context_list_families(context, &known, &count);
    g_autofree const char **families = g_new(const char *, (size_t)count);
    for (int index = 0; index < count; index++)
        families[index] = pango_font_family_get_name(known[index]);
    const char *rest = name, *family = take_family(&rest, families, (size_t)count);
    g_autofree char *style = g_strdup(rest + strspn(rest, SPACES ","));
    g_autoptr(PangoFontDescription) font = pango_font_description_from_string(style);
    if (pango_font_description_get_family(font)) {
        pango_font_description_free(font);
        font = pango_font_description_from_string(g_strdelimit(style, SPACES, ' '));
    }
    if (pango_font_description_get_family(font)) {
        refuse(name, families, (size_t)count, error);
        return NULL;
    }
    if (pango_font_description_get_set_fields(font) & PANGO_FONT_MASK_SIZE) {
        fail(error, ERROR_BAD_PIPELINE, "the font '%s' ends in a size; give that as size=N", name);
        return NULL;
    }
    pango_font_description_set_family(font, family);
    return g_steal_pointer(&font);
}
