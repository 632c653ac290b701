#include "codec/shared_palette.h"

/* `count` if there is none. */
static uint32_t find_colour(const Palette *palette, uint32_t colour) {
    const uint32_t compared = colour == 0 ? 0xff000000 : UINT32_MAX;
    uint32_t index = 0;
    while (index < palette->count && (palette->colours[index] & compared) != colour)
        index++;
    return index;
}

bool shared_palette_map(const Palette *shared, const Palette *own,
                        uint8_t indices[PALETTE_MAX_COLOURS]) {
    bool fits = own->is_exact;
    for (uint32_t index = 0; fits && index < own->count; index++) {
        const uint32_t found = find_colour(shared, own->colours[index]);
        indices[index] = (uint8_t)found;
        fits = found < shared->count || own->colours[index] == 0;
    }
    return fits;
}

bool shared_palette_add_transparent(Palette *shared) {
    if (find_colour(shared, 0) < shared->count)
        return true;
    /* A colour is found at its first entry, so one that repeats it is free. */
    uint32_t spare = 0;
    while (spare < shared->count && find_colour(shared, shared->colours[spare]) == spare)
        spare++;
    if (spare == PALETTE_MAX_COLOURS)
        return false;
    shared->colours[spare] = 0;
    shared->count += spare == shared->count;
    return true;
}
