/* Moves pixels without changing them: crop, pad, flip and quarter turns, in any composition.
 * Planar to planar, with the depth and channels unchanged. */
#pragma once

#include "base/numbers.h"

/* One axis of the target. Position p shows the source's position origin + direction * p if
 * first <= p < end, and that always lies inside the source. */
typedef struct {
    int32_t size;
    int32_t first; /* 0 <= first <= end <= size */
    int32_t end;
    int32_t origin;
    int32_t direction; /* 1 or -1 */
} PlaceAxis;

/* A pixel that either axis does not cover gets the background. */
typedef struct {
    PlaceAxis x;
    PlaceAxis y;
    bool transposes;        /* the target's x runs along the source's y, and its y along x */
    uint16_t background[4]; /* for each plane, at the image's depth */
} Place;

PORTABLE bool place_covers(const PlaceAxis *axis, int32_t position) {
    return position >= axis->first && position < axis->end;
}

PORTABLE int32_t place_source_position(const PlaceAxis *axis, int32_t position) {
    return axis->origin + axis->direction * position;
}

/* A plain copy. Each function below then acts on the picture that the place gives so far. */
PORTABLE Place place_whole(int32_t width, int32_t height) {
    Place place = {{width, 0, width, 0, 1}, {height, 0, height, 0, 1}, false, {0, 0, 0, 0}};
    return place;
}

PORTABLE void place_mirror(PlaceAxis *axis) {
    PlaceAxis mirrored = {axis->size, axis->size - axis->end, axis->size - axis->first,
                          place_source_position(axis, axis->size - 1), -axis->direction};
    *axis = mirrored;
}

/* Keeps `size` positions from `start` on. Those beyond either end are padding. */
PORTABLE void place_window(PlaceAxis *axis, int32_t start, int32_t size) {
    PlaceAxis window = {size, clamp32(axis->first - start, 0, size),
                        clamp32(axis->end - start, 0, size), place_source_position(axis, start),
                        axis->direction};
    *axis = window;
}

/* Whether a picture with this EXIF orientation is stored on its side. */
PORTABLE bool orientation_transposes(int32_t orientation) {
    return orientation >= 5;
}

/* Sets upright a picture with this EXIF orientation, from 1 to 8. So 2 flips left and right, 4
 * flips top and bottom, and 6, 3 and 8 turn clockwise by one, two and three quarters. */
PORTABLE void place_orient(Place *place, int32_t orientation) {
    if (orientation_transposes(orientation)) {
        PlaceAxis x = place->x;
        place->x = place->y;
        place->y = x;
        place->transposes = !place->transposes;
    }
    int32_t corner = (orientation - 1) % 4; /* of the first pixel, clockwise from top left */
    if (corner == 1 || corner == 2)
        place_mirror(&place->x);
    if (corner >= 2)
        place_mirror(&place->y);
}
