#include "text/draw.h"

#include "image/cairo_pixels.h"
#include "text/font.h"

#include <math.h>
#include <pango/pangocairo.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cairo_t, cairo_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cairo_surface_t, cairo_surface_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cairo_font_options_t, cairo_font_options_destroy)

enum { LEAST_LEGIBLE_SIZE = 6, SIZES_PER_PADDING = 4, MOST_CHARACTERS_PER_SQUARE = 4 };

/* The system's settings may ask for the hinting and the coloured fringes that suit one screen. */
static PangoContext *make_context(void) {
    PangoContext *context = pango_font_map_create_context(pango_cairo_font_map_get_default());
    g_autoptr(cairo_font_options_t) options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    pango_cairo_context_set_font_options(context, options);
    return context;
}

typedef struct {
    const TextSpec *spec;
    PangoFontDescription *font;
    PangoLayout *layout;
    /* Of the last size that was tried. */
    int32_t widest;     /* line, in Pango's units */
    PangoRectangle box; /* in pixels, around the lines, their ink and the padding */
} Block;

/* Pango would swap left and right for a script that runs from the right. */
static int32_t indent_of(const Block *block, const PangoLayoutLine *line, int32_t spare) {
    TextAlign align = block->spec->align;
    if (align == TEXT_ALIGN_START)
        align = line->resolved_dir == PANGO_DIRECTION_RTL ? TEXT_ALIGN_RIGHT : TEXT_ALIGN_LEFT;
    return spare * ((int32_t)align - TEXT_ALIGN_LEFT) / 2;
}

static void enclose(PangoRectangle *box, PangoRectangle part) {
    const int32_t right = MAX(box->x + box->width, part.x + part.width);
    const int32_t bottom = MAX(box->y + box->height, part.y + part.height);
    box->x = MIN(box->x, part.x);
    box->y = MIN(box->y, part.y);
    box->width = right - box->x;
    box->height = bottom - box->y;
}

/* Returns the box around the lines and their ink, and draws them unless `pen` is NULL. */
static PangoRectangle visit_lines(const Block *block, cairo_t *pen) {
    PangoRectangle box = {0, 0, block->widest, 0};
    pango_layout_get_size(block->layout, NULL, &box.height);
    g_autoptr(PangoLayoutIter) lines = pango_layout_get_iter(block->layout);
    do {
        PangoLayoutLine *line = pango_layout_iter_get_line_readonly(lines);
        PangoRectangle ink, logical;
        pango_layout_line_get_extents(line, &ink, &logical);
        const int32_t x = PANGO_PIXELS(indent_of(block, line, block->widest - logical.width));
        const int32_t y = PANGO_PIXELS(pango_layout_iter_get_baseline(lines));
        ink.x += x * PANGO_SCALE;
        ink.y += y * PANGO_SCALE;
        enclose(&box, ink);
        if (pen) {
            cairo_move_to(pen, x, y);
            pango_cairo_show_layout_line(pen, line);
        }
    } while (pango_layout_iter_next_line(lines));
    pango_extents_to_pixels(&box, NULL);
    return box;
}

static bool fits_at(Block *block, int32_t size) {
    const TextSpec *spec = block->spec;
    const int32_t padding = spec->background[3] ? divide_up(size, SIZES_PER_PADDING) : 0;
    pango_font_description_set_absolute_size(block->font, size * PANGO_SCALE);
    pango_layout_set_font_description(block->layout, block->font);
    pango_layout_set_width(block->layout, MAX(spec->width - 2 * padding, 1) * PANGO_SCALE);
    /* Beyond this, Pango's coordinates could overflow. */
    if (pango_layout_get_line_count(block->layout) * size > 2 * spec->height)
        return false;
    block->widest = 0;
    for (GSList *line = pango_layout_get_lines_readonly(block->layout); line; line = line->next) {
        PangoRectangle logical;
        pango_layout_line_get_extents(line->data, NULL, &logical);
        block->widest = MAX(block->widest, logical.width);
    }
    const PangoRectangle box = visit_lines(block, NULL);
    block->box = (PangoRectangle){box.x - padding, box.y - padding, MAX(box.width + 2 * padding, 1),
                                  MAX(box.height + 2 * padding, 1)};
    return block->box.width <= spec->width && block->box.height <= spec->height &&
           block->box.width * block->box.height <= TEXT_MAX_PIXELS;
}

/* Pango would draw a box in place of a missing glyph. */
static bool check_glyphs(PangoLayout *layout, bool *has_colours, GError **error) {
    for (GSList *line = pango_layout_get_lines_readonly(layout); line; line = line->next) {
        for (GSList *run = ((PangoLayoutLine *)line->data)->runs; run; run = run->next) {
            const PangoGlyphString *string = ((PangoGlyphItem *)run->data)->glyphs;
            for (int index = 0; index < string->num_glyphs; index++) {
                const PangoGlyph glyph = string->glyphs[index].glyph;
                *has_colours |= string->glyphs[index].attr.is_color;
                if (glyph & PANGO_GLYPH_UNKNOWN_FLAG)
                    return fail(error, ERROR_BAD_PIPELINE,
                                "no installed font has the character U+%04X; install one that "
                                "does, such as a Noto font, and restart prismd",
                                glyph & ~PANGO_GLYPH_UNKNOWN_FLAG);
            }
        }
    }
    return true;
}

/* Wrapping takes longest at sizes that are far too large. Few texts fit at more than this one. */
static int32_t plausible_size(const Block *block) {
    const double area = (double)block->spec->width * block->spec->height;
    const int32_t characters = MAX(pango_layout_get_character_count(block->layout), 1);
    return (int32_t)sqrt(area * MOST_CHARACTERS_PER_SQUARE / characters);
}

/* The first size that is tried also shows whether the fonts have every glyph. */
static bool lay_out(Block *block, bool *has_colours, GError **error) {
    const TextSpec *spec = block->spec;
    const int32_t least = MIN(LEAST_LEGIBLE_SIZE, spec->size);
    const int32_t most = clamp32(spec->height, least, spec->size);
    const int32_t first = clamp32(plausible_size(block), least, most);
    const bool first_fits = fits_at(block, first);
    if (!check_glyphs(block->layout, has_colours, error))
        return false;
    if (first_fits && first == most)
        return true;
    int32_t fitting = first_fits ? first : least, too_large = first_fits ? most + 1 : first;
    while (too_large - fitting > 1) {
        const int32_t size = (fitting + too_large) / 2;
        *(fits_at(block, size) ? &fitting : &too_large) = size;
    }
    return fits_at(block, fitting) ||
           fail(error, ERROR_BAD_PIPELINE,
                "the text does not fit in %dx%d pixels, even at size %d; shorten it, or give it "
                "more room",
                spec->width, spec->height, fitting);
}

static void set_colour(cairo_t *pen, const uint8_t colour[4]) {
    cairo_set_source_rgba(pen, colour[0] / 255.0, colour[1] / 255.0, colour[2] / 255.0,
                          colour[3] / 255.0);
}

static bool paint(const Block *block, const Image *image, GError **error) {
    const bool has_colours = image->channels > 1;
    g_autoptr(cairo_surface_t) surface = cairo_image_surface_create_for_data(
        image->data, has_colours ? CAIRO_FORMAT_ARGB32 : CAIRO_FORMAT_A8, image->width,
        image->height, (int)image->row_bytes);
    g_autoptr(cairo_t) pen = cairo_create(surface);
    if (has_colours) {
        set_colour(pen, block->spec->background);
        cairo_paint(pen);
    }
    /* Glyphs with colours of their own ignore the pen's alpha, so it is applied afterwards. */
    const uint8_t *colour = block->spec->colour;
    const bool is_translucent = colour[3] < UINT8_MAX;
    if (is_translucent)
        cairo_push_group(pen);
    set_colour(pen, (uint8_t[]){colour[0], colour[1], colour[2], UINT8_MAX});
    cairo_translate(pen, -block->box.x, -block->box.y);
    visit_lines(block, pen);
    if (is_translucent) {
        cairo_pop_group_to_source(pen);
        cairo_paint_with_alpha(pen, colour[3] / 255.0);
    }
    cairo_surface_flush(surface);
    if (has_colours)
        cairo_pixels_straighten(image);
    return cairo_status(pen) == CAIRO_STATUS_SUCCESS ||
           fail(error, ERROR_BAD_PIPELINE, "the text cannot be drawn (%s); lower its size",
                cairo_status_to_string(cairo_status(pen)));
}

bool text_draw(const TextSpec *spec, size_t room, DrawnText *drawn, GError **error) {
    static PangoContext *context;
    context = context ? context : make_context();
    g_autoptr(PangoFontDescription) font = font_find(context, spec->strings, error);
    if (!font)
        return false;
    g_autoptr(PangoLayout) layout = pango_layout_new(context);
    pango_layout_set_wrap(layout, PANGO_WRAP_WORD_CHAR);
    pango_layout_set_text(layout, spec->strings + strlen(spec->strings) + 1, -1);
    Block block = {spec, font, .layout = layout};
    bool has_colours = spec->background[3] > 0;
    if (!lay_out(&block, &has_colours, error))
        return false;
    drawn->indent =
        indent_of(&block, pango_layout_get_line_readonly(layout, 0), spec->width - block.box.width);
    Image *image = &drawn->image;
    *image = image_interleaved(block.box.width, block.box.height, has_colours ? 4 : 1, SAMPLE_U8);
    if (image_bytes(image) > room)
        return true;
    image->data = g_malloc0(image_bytes(image));
    return paint(&block, image, error);
}
