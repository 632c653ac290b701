/* Canny's edges, with OpenCV's rules for ties. At 8 bits every float here is a whole number.
 *
 * The first pass marks the ridges of the gradient as weak or strong, and settles most weak ones
 * within its tile. Following the rest from pixel to pixel would take as many rounds as the longest
 * ridge has pixels, so the second pass joins neighbours in a forest of disjoint sets. The third
 * keeps the weak pixels whose set has a strong one. */
#pragma once

#include "kernels/floats/runs.h"

enum { CANNY_MARK, CANNY_JOIN, CANNY_RESOLVE };
/* With their margins, the tile's gradients then give each thread three runs. */
enum { CANNY_HEIGHT = 21 };
enum { WEAK_EDGE = 85, STRONG_EDGE = 255 };

/* A map has a bit for each pixel of a tile. An empty word follows each row, and an empty row the
 * last. The first map is of what reaches a strong pixel, and the second of what reaches the tile's
 * border. They follow each other, between margins. */
enum { MAP_PITCH = TILE_WIDTH / 32 + 1, MAP_WORDS = (CANNY_HEIGHT + 1) * MAP_PITCH };
enum { FLOODED_WORDS = 2 * MAP_WORDS, MAP_MARGIN = MAP_PITCH + 1, MOST_FLOOD_ROUNDS = 16 };

static_assert(FLOODED_WORDS + 2 * MAP_MARGIN <= TILE_THREADS, "a thread takes each word");

/* A window starts RUN_ALIGNMENT columns and two rows before its tile, and the gradient one of each.
 * The last run of a row reads on into the next. */
typedef struct {
    RUN_ALIGNED float window[(CANNY_HEIGHT + 5) * WINDOW_WIDTH];
    float steepness[(CANNY_HEIGHT + 2) * WINDOW_WIDTH];
    uint8_t directions[(CANNY_HEIGHT + 2) * WINDOW_WIDTH];
    uint32_t ridges[FLOODED_WORDS], reached[MAP_MARGIN + FLOODED_WORDS + MAP_MARGIN];
} CannyRoom;

enum { ACROSS_EDGE, DOWN_EDGE, FALLING_DIAGONAL, RISING_DIAGONAL };

PORTABLE Tiling canny_tiling(void) {
    const Tiling tiling = {TILE_WIDTH, CANNY_HEIGHT, 1};
    return tiling;
}

static inline void canny_describe(const Step *step, StepWork *work) {
    const Image *target = &step->target;
    const float slowdown_if_all_are_weak = 100;
    work->scratch_bytes = ((size_t)target->width * (size_t)target->height + 2) * sizeof(uint32_t);
    add_tiled_pass(work, CANNY_MARK, target, canny_tiling(), 40 + 50 * step->source.channels);
    for (int32_t kernel = CANNY_JOIN; kernel <= CANNY_RESOLVE; kernel++) {
        add_tiled_pass(work, kernel, target, canny_tiling(), 20);
        work->passes[kernel].worst_unit_work =
            slowdown_if_all_are_weak * work->passes[kernel].unit_work;
    }
}

/* Marking */

PORTABLE uint8_t direction_of(float across, float down) {
    const float tangent = 13573, one = 32768; /* of 22.5 degrees */
    const float flat = fabsf(across), steep = fabsf(down);
    const int32_t diagonal = (across < 0) == (down < 0) ? FALLING_DIAGONAL : RISING_DIAGONAL;
    const int32_t upright =
        (steep - 2 * flat) * one > flat * tangent ? (int32_t)DOWN_EDGE : diagonal;
    return (uint8_t)(steep * one < flat * tangent ? (int32_t)ACROSS_EDGE : upright);
}

/* Beyond the image the gradient is 0. */
PORTABLE void find_gradient(const Image *source, Tile tile, int32_t plane, CannyRoom *room) {
    const Tile area = {plane, tile.x - RUN_ALIGNMENT, tile.y - 2, tile.width + RUN_ALIGNMENT + 2,
                       tile.height + 4};
    const int32_t width = source->width, height = source->height;
    window_fill(room->window, source, area, BORDER_NEAREST, 1);
    EACH_RUN (x, y, tile.width + 2, tile.height + 2) {
        float copies[3][SLIDING_VIEW];
        const int32_t left = RUN_ALIGNMENT - 2, place = window_place(x, y);
        const float *above = window_view(room->window + place, SLIDING_VIEW, copies[0]) + left;
        const float *level =
            window_view(room->window + place + WINDOW_WIDTH, SLIDING_VIEW, copies[1]) + left;
        const float *below =
            window_view(room->window + window_place(x, y + 2), SLIDING_VIEW, copies[2]) + left;
        float steepness[RUN];
        uint8_t found[RUN];
        EACH_LANE (lane) {
            const float across = above[lane + 2] - above[lane] +
                                 2 * (level[lane + 2] - level[lane]) +
                                 (below[lane + 2] - below[lane]);
            const float down = below[lane] - above[lane] + 2 * (below[lane + 1] - above[lane + 1]) +
                               (below[lane + 2] - above[lane + 2]);
            const bool is_inside = ((uint32_t)(tile.x + x + lane - 1) < (uint32_t)width) &
                                   ((uint32_t)(tile.y + y - 1) < (uint32_t)height);
            steepness[lane] = is_inside ? across * across + down * down : 0;
            found[lane] = direction_of(across, down);
        }
        if (plane > 0) {
            READ_RUN(float, kept, room->steepness + place);
            READ_RUN(uint8_t, directions, room->directions + place);
            EACH_LANE (lane) {
                const bool wins = steepness[lane] > kept[lane];
                found[lane] = wins ? found[lane] : directions[lane];
                steepness[lane] = wins ? steepness[lane] : kept[lane];
            }
        }
        window_store(room->steepness, x, y, steepness);
        WRITE_RUN(uint8_t, room->directions + place, lane, found[lane]);
    }
}

/* In the forest, a weak pixel's label leads to its parent's, or to 0 at a root. All strong pixels
 * are one root. */
enum { STRONG_LABEL = 1 };

PORTABLE uint32_t label_of(const Image *image, int32_t x, int32_t y) {
    return (uint32_t)y * (uint32_t)image->width + (uint32_t)x + STRONG_LABEL + 1;
}

PORTABLE int32_t map_place(int32_t x, int32_t y) {
    return y * MAP_PITCH + x / 32;
}

PORTABLE void find_ridges(Canny canny, Tile tile, CannyRoom *room) {
    EACH_RUN (x, y, tile.width, tile.height) {
        float copies[3][SLIDING_VIEW];
        const float *above =
            window_view(room->steepness + window_place(x, y), SLIDING_VIEW, copies[0]);
        const float *level =
            window_view(room->steepness + window_place(x, y + 1), SLIDING_VIEW, copies[1]);
        const float *below =
            window_view(room->steepness + window_place(x, y + 2), SLIDING_VIEW, copies[2]);
        const uint8_t *directions = room->directions + window_place(x + 1, y + 1);
        uint32_t ridges = 0, strong = 0;
        EACH_LANE (lane) {
            const float own = level[lane + 1];
            const int32_t direction = directions[lane];
            const bool is_ridge =
                ((direction == ACROSS_EDGE) & (own > level[lane]) & (own >= level[lane + 2])) |
                ((direction == DOWN_EDGE) & (own > above[lane + 1]) & (own >= below[lane + 1])) |
                ((direction == FALLING_DIAGONAL) & (own > above[lane]) & (own > below[lane + 2])) |
                ((direction == RISING_DIAGONAL) & (own > above[lane + 2]) & (own > below[lane]));
            ridges |= (uint32_t)(is_ridge & (own > canny.low) & (x + lane < tile.width)) << lane;
            strong |= (uint32_t)(own > canny.high) << lane;
        }
        shared_or(&room->ridges[map_place(x, y)], ridges << x % 32);
        shared_or(&room->reached[MAP_MARGIN + map_place(x, y)], (ridges & strong) << x % 32);
    }
}

PORTABLE uint32_t border_bits(int32_t place) {
    const int32_t row = place / MAP_PITCH, word = place % MAP_PITCH;
    return row == 0 || row == CANNY_HEIGHT - 1
               ? UINT32_MAX
               : (word == 0 ? 1u : 0) | (word == MAP_PITCH - 2 ? 1u << 31 : 0);
}

PORTABLE uint32_t three_rows(const uint32_t *word) {
    return word[-MAP_PITCH] | word[0] | word[MAP_PITCH];
}

/* Spreads both maps along the ridges. Returns whether they have come to rest. */
PORTABLE bool flood_ridges(CannyRoom *room) {
    uint32_t *reached = room->reached + MAP_MARGIN, next[PER_THREAD(FLOODED_WORDS)];
    EACH_THREAD (place, MAP_WORDS) {
        if (place >= MAP_WORDS)
            continue;
        room->ridges[MAP_WORDS + place] = room->ridges[place];
        reached[MAP_WORDS + place] = room->ridges[place] & border_bits((int32_t)place);
    }
    bool has_spread = true;
    ROLLED
    for (int32_t round = 0; has_spread && round < MOST_FLOOD_ROUNDS; round++) {
        uint32_t news = 0;
        EACH_THREAD_THEN_ANY (place, FLOODED_WORDS, news) {
            if (place >= FLOODED_WORDS)
                continue;
            const uint32_t *word = reached + place, own = three_rows(word);
            next[OWN(place)] =
                room->ridges[place] & (own | own << 1 | own >> 1 | three_rows(word - 1) >> 31 |
                                       three_rows(word + 1) << 31);
            news |= next[OWN(place)] ^ *word;
        }
        has_spread = news != 0;
        EACH_THREAD (place, FLOODED_WORDS) {
            if (place < FLOODED_WORDS)
                reached[place] = next[OWN(place)];
        }
    }
    return !has_spread;
}

/* A weak pixel that reaches neither a strong one nor the border is no edge. */
PORTABLE void store_marks(const Step *step, Tile tile, bool is_settled, const CannyRoom *room) {
    const Image target = step->target;
    uint32_t *parents = (uint32_t *)step->scratch;
    const uint32_t *reached = room->reached + MAP_MARGIN,
                   *open = is_settled ? reached + MAP_WORDS : room->ridges;
    EACH_RUN (x, y, tile.width, tile.height) {
        const uint32_t strong = reached[map_place(x, y)] >> x % 32;
        uint32_t weak = open[map_place(x, y)] >> x % 32 & ~strong & UINT32_MAX >> (32 - RUN);
        WRITE_RUN(uint8_t, image_row(&target, 0, tile.y + y) + tile.x + x, lane,
                  (strong >> lane & 1) * STRONG_EDGE + (weak >> lane & 1) * WEAK_EDGE);
        for (; weak != 0; weak &= weak - 1)
            parents[label_of(&target, tile.x + x + (int32_t)lowest_bit(weak), tile.y + y)] = 0;
    }
}

PORTABLE void canny_mark(const Step *step, uint32_t unit, CannyRoom *room) {
    const Image source = step->source;
    const Tile tile = tile_at(&step->target, canny_tiling(), unit);
    EACH_CELL (place, row, TILE_THREADS, 1) {
        if (place < FLOODED_WORDS + 2 * MAP_MARGIN)
            room->reached[place] = 0;
        if (place < MAP_WORDS)
            room->ridges[place] = 0;
    }
    int32_t plane = 0;
    do
        find_gradient(&source, tile, plane, room);
    while (++plane < source.channels);
    find_ridges(step->canny, tile, room);
    store_marks(step, tile, flood_ridges(room), room);
}

/* Hysteresis */

/* Halves the path as it goes. A label only ever leads to one of its ancestors, whoever writes it.
 */
PORTABLE uint32_t find_root(uint32_t *parents, uint32_t label) {
    while (label != STRONG_LABEL) {
        const uint32_t parent = atomic_read(&parents[label]);
        if (parent <= STRONG_LABEL)
            return parent == 0 ? label : parent;
        const uint32_t grandparent = atomic_read(&parents[parent]);
        if (grandparent == 0)
            return parent;
        atomic_write(&parents[label], grandparent);
        label = grandparent;
    }
    return label;
}

/* The root of lower rank stays one. Ranks are shuffled, so that a tree's depth grows with the
 * logarithm of its size whatever the edge's shape. No two are equal, and the strong label's is 0.
 */
PORTABLE uint32_t rank_of(uint32_t label) {
    uint32_t rank = (label - STRONG_LABEL) * 0x9e3779b1u;
    rank = (rank ^ rank >> 15) * 0x85ebca6bu;
    return rank ^ rank >> 13;
}

PORTABLE void join_sets(uint32_t *parents, uint32_t one, uint32_t other) {
    while ((one = find_root(parents, one)) != (other = find_root(parents, other))) {
        const bool stays = rank_of(one) < rank_of(other);
        if (atomic_claim(&parents[stays ? other : one], stays ? one : other) == 0)
            return;
    }
}

/* Of two weak neighbours, the later one joins them. All are read first, since joining has to wait
 * for memory several times. */
PORTABLE void join_neighbours(const Image *marks, uint32_t *parents, int32_t x, int32_t y) {
    enum { SIDE = 3, OWN_PLACE = 4 };
    uint32_t partners = 0;
    FULLY_UNROLLED
    for (int32_t place = 0; place < SIDE * SIDE; place++) {
        const int32_t column = x + place % SIDE - 1, row = y + place / SIDE - 1;
        const bool is_inside =
            (uint32_t)column < (uint32_t)marks->width && (uint32_t)row < (uint32_t)marks->height;
        const uint8_t mark = is_inside ? image_row(marks, 0, row)[column] : 0;
        partners |= mark == STRONG_EDGE                      ? 1u << OWN_PLACE
                    : mark == WEAK_EDGE && place < OWN_PLACE ? 1u << place
                                                             : 0;
    }
    for (; partners != 0; partners &= partners - 1) {
        const int32_t place = (int32_t)lowest_bit(partners);
        join_sets(parents, label_of(marks, x, y),
                  place == OWN_PLACE ? (uint32_t)STRONG_LABEL
                                     : label_of(marks, x + place % SIDE - 1, y + place / SIDE - 1));
    }
}

/* A tile's weak pixels are listed first, so that the threads share them evenly. */
typedef struct {
    uint32_t count;
    uint16_t places[CANNY_HEIGHT * TILE_WIDTH];
} WeakPixels;

PORTABLE void list_weak_pixels(const Image *marks, Tile tile, WeakPixels *weak) {
    EACH_THREAD (thread, 1)
        weak->count = 0;
    EACH_RUN (x, y, tile.width, tile.height) {
        READ_RUN(uint8_t, found, image_row(marks, 0, tile.y + y) + tile.x + x);
        uint32_t lanes = 0;
        EACH_LANE (lane)
            lanes |= (uint32_t)((found[lane] == WEAK_EDGE) & (x + lane < tile.width)) << lane;
        for (; lanes != 0; lanes &= lanes - 1)
            weak->places[atomic_count(&weak->count, 1)] =
                (uint16_t)(y * TILE_WIDTH + x + (int32_t)lowest_bit(lanes));
    }
}

SPECIALISED void canny_follow(const Step *step, uint32_t unit, int32_t pass, WeakPixels *weak) {
    const Image target = step->target;
    const Tile tile = tile_at(&target, canny_tiling(), unit);
    uint32_t *parents = (uint32_t *)step->scratch;
    list_weak_pixels(&target, tile, weak);
    EACH_THREAD (thread, TILE_THREADS) {
        for (uint32_t index = thread; index < weak->count; index += TILE_THREADS) {
            const int32_t x = tile.x + weak->places[index] % TILE_WIDTH;
            const int32_t y = tile.y + weak->places[index] / TILE_WIDTH;
            if (pass == CANNY_JOIN)
                join_neighbours(&target, parents, x, y);
            else
                image_row(&target, 0, y)[x] =
                    find_root(parents, label_of(&target, x, y)) == STRONG_LABEL ? STRONG_EDGE : 0;
        }
    }
}
