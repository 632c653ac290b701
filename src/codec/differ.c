#include "codec/differ.h"

enum { RGBA = 4, VECTOR_PIXELS = 4 };
/* A lossy frame's alpha costs bytes and time, which must be won back. */
enum { LEAST_SKIPPED_SHARE = 8 };

typedef uint32_t Pixels
    __attribute__((vector_size(VECTOR_PIXELS * RGBA), aligned(RGBA), may_alias));
typedef uint8_t Samples __attribute__((vector_size(VECTOR_PIXELS * RGBA)));
typedef uint64_t Halves __attribute__((vector_size(VECTOR_PIXELS * RGBA)));

#define OPAQUE GUINT32_FROM_BE(0xff)

/* An Area by its edges. Empty if `right` is 0. */
typedef struct {
    int32_t left, top, right, bottom;
} Box;

DifferOptions differ_options(const EncodeOptions *encoding, FrameRules rules, bool has_new_shades) {
    const int32_t macroblock = 16;
    if (FORMATS[encoding->format].is_lossy && !encoding->lossless)
        return (DifferOptions){rules, true, (uint8_t)MIN((104 - encoding->quality) / 8, 2),
                               macroblock, macroblock};
    /* Short gaps would cost more than they save. But where a GIF's own colours may have been kept,
     * only those that it changed are sure to fit one palette. */
    if (encoding->has_palette)
        return (DifferOptions){rules, false, has_new_shades ? 2 : 0, has_new_shades ? 4 : 1, 1};
    return (DifferOptions){rules, false, 0, 8, 1};
}

Image differ_canvas(int32_t width, int32_t height) {
    return image_interleaved(width, height, RGBA, SAMPLE_U8);
}

void differ_clear(Differ *differ) {
    g_clear_pointer(&differ->memory, g_free);
}

static uint32_t *row_of(const Image *image, int32_t y) {
    return (uint32_t *)image_row(image, 0, y);
}

static void load_row(const Differ *differ, const uint8_t *samples, uint32_t *row) {
    const int32_t width = differ->next.width;
    if (!differ->has_alpha) {
        /* A word is read for each pixel, so the last one goes alone. */
        for (int32_t x = 0; x < width - 1; x++, samples += 3) {
            uint32_t pixel;
            memcpy(&pixel, samples, RGBA);
            row[x] = pixel | OPAQUE;
        }
        row[width - 1] = OPAQUE;
        memcpy(&row[width - 1], samples, 3);
        return;
    }
    const bool is_binary = differ->options.rules.always_blends;
    const uint32_t visible = is_binary ? GUINT32_FROM_BE(0x80) : OPAQUE,
                   added = is_binary ? OPAQUE : 0;
    memcpy(row, samples, (size_t)width * RGBA);
    for (int32_t x = 0; x < width; x++)
        row[x] = row[x] & visible ? row[x] | added : 0;
}

static void promote_next(Differ *differ) {
    const Image spare = differ->waiting;
    differ->waiting = differ->next;
    differ->waiting_delay = differ->next_delay;
    differ->next = spare;
}

bool differ_add(Differ *differ, const Image *frame, Delay delay) {
    if (differ->frames == 0) {
        const Image canvas = differ_canvas(frame->width, frame->height);
        /* Vectors may be read past the last row. */
        if (!(differ->memory =
                  g_try_malloc0(DIFFER_CANVASES * image_bytes(&canvas) + sizeof(Pixels))))
            return false;
        differ->shown = differ->waiting = differ->next = canvas;
        differ->shown.data = differ->memory;
        differ->waiting.data = differ->shown.data + image_bytes(&canvas);
        differ->next.data = differ->waiting.data + image_bytes(&canvas);
        differ->has_alpha = image_has_alpha(frame);
    }
    for (int32_t y = 0; y < frame->height; y++)
        load_row(differ, image_row(frame, 0, y), row_of(&differ->next, y));
    differ->next_delay = delay;
    if (differ->frames++ == 0)
        promote_next(differ);
    return true;
}

/* Not 0 for each pixel that has changed. Alpha has no tolerance. */
static inline Pixels find_changes(const Differ *differ, int32_t x, int32_t y) {
    const Samples old = (Samples)(*(const Pixels *)(row_of(&differ->shown, y) + x));
    const Samples new = (Samples)(*(const Pixels *)(row_of(&differ->waiting, y) + x));
    const Samples rises = (Samples)(new > old);
    const Samples distance = ((new - old) & rises) | ((old - new) & ~rises);
    const Pixels tolerance = (Pixels){0} + (differ->options.tolerance * 0x01010101u & ~OPAQUE);
    return (Pixels)(distance > (Samples)tolerance);
}

static inline bool is_any(Pixels pixels) {
    return (((Halves)pixels)[0] | ((Halves)pixels)[1]) != 0;
}

static void include(Box *box, int32_t left, int32_t right, int32_t y) {
    *box = box->right == 0 ? (Box){left, y, right, y + 1}
                           : (Box){MIN(box->left, left), MIN(box->top, y), MAX(box->right, right),
                                   MAX(box->bottom, y + 1)};
}

/* The rows' padding is 0, and so never changes. */
static Box bound_changes(const Differ *differ) {
    const int32_t width = differ->shown.width;
    Box box = {0};
    for (int32_t y = 0; y < differ->shown.height; y++) {
        int32_t left = 0, right = (width - 1) / VECTOR_PIXELS * VECTOR_PIXELS;
        while (left < width && !is_any(find_changes(differ, left, y)))
            left += VECTOR_PIXELS;
        if (left >= width)
            continue;
        while (!is_any(find_changes(differ, right, y)))
            right -= VECTOR_PIXELS;
        const Pixels first = find_changes(differ, left, y), last = find_changes(differ, right, y);
        include(&box,
                left + (first[0]   ? 0
                        : first[1] ? 1
                        : first[2] ? 2
                                   : 3),
                right + (last[3]   ? 4
                         : last[2] ? 3
                         : last[1] ? 2
                                   : 1),
                y);
    }
    return box;
}

/* Adds the pixels that the next frame makes transparent, and returns whether there are any. */
static bool include_vanishing(const Differ *differ, Box *box) {
    bool vanishes = false;
    for (int32_t y = 0; y < differ->waiting.height; y++) {
        const uint32_t *now = row_of(&differ->waiting, y), *then = row_of(&differ->next, y);
        for (int32_t x = 0; x < differ->waiting.width; x++) {
            if (then[x] == 0 && now[x] != 0) {
                include(box, x, x + 1, y);
                vanishes = true;
            }
        }
    }
    return vanishes;
}

static Placement place_patch(const Differ *differ) {
    const FrameRules *rules = &differ->options.rules;
    Box box = differ->patches == 0 ? (Box){0, 0, differ->shown.width, differ->shown.height}
                                   : bound_changes(differ);
    const bool has_next = differ->frames > differ->patches + 1;
    const bool clears =
        rules->always_blends && differ->has_alpha && has_next && include_vanishing(differ, &box);
    if (box.right == 0)
        box = (Box){0, 0, 1, 1};
    box.left -= rules->has_even_corners ? box.left % 2 : 0;
    box.top -= rules->has_even_corners ? box.top % 2 : 0;
    return (Placement){{box.left, box.top, box.right - box.left, box.bottom - box.top},
                       differ->waiting_delay,
                       .clears = clears};
}

static bool is_opaque(const Image *image, Area area) {
    uint32_t common = OPAQUE;
    for (int32_t y = area.top; y < area.top + area.height; y++) {
        const uint32_t *row = row_of(image, y) + area.left;
        for (int32_t x = 0; x < area.width; x++)
            common &= row[x];
    }
    return common == OPAQUE;
}

/* Makes each pixel of the patch 0 if its cell has not changed. Returns about how many those are. */
static size_t mark_changes(const Differ *given, Area area, const Image *patch) {
    /* A copy, which the marks cannot alias. */
    const Differ differ = *given;
    const bool has_cells = differ.options.cell_width > 1;
    const int32_t stride = MAX(differ.options.cell_width, VECTOR_PIXELS);
    size_t unchanged = 0;
    for (int32_t top = 0; top < area.height; top += differ.options.cell_height) {
        const int32_t bottom = MIN(top + differ.options.cell_height, area.height);
        uint32_t *marks = row_of(patch, top);
        Pixels counts = {0};
        for (int32_t left = 0; left < area.width; left += stride) {
            const int32_t right = MIN(left + stride, area.width);
            Pixels changes = {0};
            for (int32_t y = top; y < bottom && !is_any(changes); y++) {
                for (int32_t x = left; x < right; x += VECTOR_PIXELS)
                    changes |= find_changes(&differ, area.left + x, area.top + y);
            }
            changes |= (uint32_t)(has_cells & is_any(changes));
            for (int32_t x = left; x < right; x += VECTOR_PIXELS) {
                *(Pixels *)(marks + x) = changes;
                counts -= (Pixels)(changes == 0);
            }
        }
        unchanged +=
            (size_t)(counts[0] + counts[1] + counts[2] + counts[3]) * (size_t)(bottom - top);
        for (int32_t y = top + 1; y < bottom; y++)
            memcpy(row_of(patch, y), marks, (size_t)area.width * RGBA);
    }
    return unchanged;
}

static bool should_blend(const Differ *differ, Area area, const Image *patch) {
    const DifferOptions *options = &differ->options;
    if (differ->patches == 0 ||
        (differ->has_alpha && !options->rules.always_blends && !is_opaque(&differ->waiting, area)))
        return false;
    const size_t pixels = (size_t)area.width * (size_t)area.height;
    return mark_changes(differ, area, patch) >
           (options->is_lossy ? pixels / LEAST_SKIPPED_SHARE : 0);
}

/* `row` has the marks, and then the pixels. */
static void blend_row(const uint32_t *restrict new, uint32_t *restrict shown,
                      uint32_t *restrict row, int32_t width, uint32_t kept_beneath) {
    for (int32_t x = 0; x < width; x++) {
        const uint32_t changed = row[x] ? UINT32_MAX : 0;
        shown[x] = (new[x] & changed) | (shown[x] & ~changed);
        row[x] = new[x] & (changed | kept_beneath);
    }
}

static void fill_patch(const Differ *differ, const Patch *patch) {
    const Placement *placement = &patch->placement;
    const Area *area = &placement->area;
    const size_t bytes = (size_t)area->width * RGBA;
    const uint32_t kept_beneath = differ->options.is_lossy ? ~OPAQUE : 0;
    for (int32_t y = 0; y < area->height; y++) {
        const uint32_t *new = row_of(&differ->waiting, area->top + y) + area->left;
        uint32_t *shown = row_of(&differ->shown, area->top + y) + area->left;
        uint32_t *row = row_of(&patch->pixels, y);
        if (!placement->blends) {
            memcpy(row, new, bytes);
            memcpy(shown, new, bytes);
        }
        if (placement->blends)
            blend_row(new, shown, row, area->width, kept_beneath);
        if (placement->clears)
            memset(shown, 0, bytes);
    }
}

/* In place. No pixel moves forward, so each may be written as a word. */
static void drop_alpha(Image *patch) {
    Image colour = image_interleaved(patch->width, patch->height, 3, SAMPLE_U8);
    colour.data = patch->data;
    for (int32_t y = 0; y < patch->height; y++) {
        const uint32_t *pixels = row_of(patch, y);
        uint8_t *samples = image_row(&colour, 0, y);
        for (int32_t x = 0; x < colour.width; x++, samples += 3) {
            const uint32_t pixel = pixels[x];
            memcpy(samples, &pixel, RGBA);
        }
    }
    *patch = colour;
}

Patch differ_take_patch(Differ *differ, uint8_t *room) {
    const FrameRules *rules = &differ->options.rules;
    Patch patch = {.placement = place_patch(differ)};
    const Area area = patch.placement.area;
    patch.pixels = differ_canvas(area.width, area.height);
    patch.pixels.data = room;
    patch.placement.blends = should_blend(differ, area, &patch.pixels);
    fill_patch(differ, &patch);
    const bool needs_alpha =
        rules->has_one_layout || patch.placement.blends ||
        (differ->has_alpha && (rules->always_blends || !is_opaque(&differ->waiting, area)));
    if (!needs_alpha)
        drop_alpha(&patch.pixels);
    differ->patches++;
    promote_next(differ);
    return patch;
}
