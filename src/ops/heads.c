/* A square of every size slides over the picture, and is a face if its parts compare as a face's
 * do. All comparisons are ratios, so they depend little on the shade of skin or the light.
 * Where no face shows, the top of a figure that stands against a plain background will do. */
#include "ops/heads.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

/* ACROSS and DOWN are how much the luma changes in that direction. */
typedef enum { LUMA, ACROSS, DOWN, SKIN, PLANES } Plane;

enum { STRIDE = HEADS_SIDE + 1 };

/* The picture at one size. Each corner of `sums` has all that lies above it and to its left. They
 * wrap round, which does no harm since no part of a face adds up to more than 16 bits. */
typedef struct {
    int32_t width, height;
    int32_t scale; /* pixels of the miniature to one of these */
    bool has_colour;
    uint8_t luma[HEADS_SIDE][HEADS_SIDE], skin[HEADS_SIDE][HEADS_SIDE];
    uint16_t sums[PLANES][STRIDE * STRIDE];
} Level;

typedef struct {
    int32_t left, top, right, bottom;
} Box;

typedef enum {
    EYE,
    CHEEK,
    BRIDGE,
    FOREHEAD,
    NOSE,
    MOUTH,
    CHIN,
    JAW,
    TEMPLE,
    BESIDE,
    HAIR,
    CORNER,
    NECK,
    FACE,
    PUPIL,
    BROW,
    NOSTRIL,
    LIP,
    EAR,
    UNDER_EYE,
    PARTS,
    USUAL = PARTS, /* half skin, or changes of a sixteenth of the face's luma */
} Part;

/* The left half of a face, which is FACE_UNITS square and has a margin for the hair and neck. */
enum { FACE_UNITS = 12, MARGIN_UNITS = 2 };
static const Box PART_BOXES[PARTS] = {
    [EYE] = {2, 3, 5, 6},      [CHEEK] = {2, 6, 5, 9},     [BRIDGE] = {5, 3, 7, 6},
    [FOREHEAD] = {3, 1, 6, 3}, [NOSE] = {5, 5, 7, 7},      [MOUTH] = {4, 8, 6, 10},
    [CHIN] = {4, 10, 6, 12},   [JAW] = {2, 8, 4, 10},      [TEMPLE] = {0, 2, 2, 6},
    [BESIDE] = {-1, 7, 1, 13}, [HAIR] = {2, -2, 6, 0},     [CORNER] = {-1, -2, 2, 2},
    [NECK] = {3, 12, 6, 14},   [FACE] = {2, 2, 10, 11},    [PUPIL] = {3, 4, 5, 5},
    [BROW] = {2, 2, 5, 4},     [NOSTRIL] = {4, 7, 6, 8},   [LIP] = {4, 9, 6, 10},
    [EAR] = {0, 5, 2, 9},      [UNDER_EYE] = {3, 5, 5, 7},
};

/* One part should exceed another by `contrast`, in hundredths of their sum. Each hundredth that
 * is missing, in either half of the face, adds `cost` to the doubt. The search gives a square up
 * once its doubt passes `limit`. */
typedef struct {
    Plane plane;
    Part more, less;
    int32_t contrast, cost, limit;
} Expectation;

/* Chosen one at a time and weighted by logistic regression, on 17 photographs of people, also with
 * their skin darkened, against pictures without any. Those about skin come last. */
static const Expectation EXPECTATIONS[] = {
    {DOWN, HAIR, FOREHEAD, 41, 3, 400},
    {ACROSS, TEMPLE, USUAL, 37, 2, 440},
    {DOWN, EYE, CHEEK, 16, 2, 450},
    {ACROSS, NOSTRIL, USUAL, -6, 5, 480},
    {LUMA, CHEEK, JAW, 4, 7, 480},
    {DOWN, USUAL, TEMPLE, -22, 2, 500},
    {ACROSS, BROW, FOREHEAD, 14, 6, 610},
    {DOWN, NECK, NOSE, 14, 3, 660},
    {LUMA, CHEEK, CHIN, 5, 6, 680},
    {ACROSS, EAR, MOUTH, 26, 2, 720},
    {LUMA, BRIDGE, PUPIL, 7, 4, 730},
    {DOWN, EYE, USUAL, 36, 3, 760},
    {LUMA, NOSE, MOUTH, 5, 4, 770},
    {ACROSS, BRIDGE, UNDER_EYE, 6, 1, 820},
    {DOWN, CHIN, EAR, 15, 4, 920},
    {DOWN, EYE, JAW, 22, 5, 1010},
    {DOWN, MOUTH, CHIN, -6, 3, 1030},
    {ACROSS, JAW, CHIN, 7, 3, 1060},
    {ACROSS, FOREHEAD, CHEEK, -35, 3, 1070},
    {ACROSS, EAR, HAIR, 23, 3, 1170},
    {LUMA, NOSTRIL, NECK, 10, 4, 1190},
    {ACROSS, CHIN, NOSTRIL, -28, 3, 1190},
    {LUMA, CHIN, MOUTH, -2, 5, 1230},
    {ACROSS, PUPIL, USUAL, -5, 3, 1230},
    {ACROSS, CORNER, UNDER_EYE, 15, 2, 1280},
    {LUMA, BRIDGE, EAR, 9, 2, 1300},
    {ACROSS, NOSE, USUAL, -5, 4, 1310},
    {LUMA, MOUTH, EYE, -4, 4, 1310},
    {DOWN, HAIR, TEMPLE, 26, 2, 1350},
    {DOWN, EYE, BROW, 10, 3, 1390},
    {LUMA, NOSE, JAW, 6, 5, 1420},
    {ACROSS, EYE, CHEEK, 6, 2, 1450},
    {ACROSS, MOUTH, LIP, 0, 2, 1450},
    {DOWN, MOUTH, NOSTRIL, 18, 1, 1480},
    {SKIN, UNDER_EYE, USUAL, 16, 3, 1500},
    {SKIN, USUAL, BESIDE, -11, 5, 1540},
    {SKIN, FOREHEAD, USUAL, 6, 2, 1560},
    {SKIN, USUAL, CORNER, -14, 5, 1610},
    {SKIN, USUAL, NECK, -22, 4, 1640},
    {SKIN, EAR, JAW, -28, 2, 1640},
};

/* A square counts below the first or second of these doubts, and is certain DOUBT_RANGE lower. */
enum { GREY_DOUBT = 1400, COLOUR_DOUBT = 1700, DOUBT_RANGE = 600 };
enum { SIZE_CREDIT = 150, BOTTOM_DOUBT = 200 };

/* Where a part lies in the sums, from the corner of a square. */
typedef struct {
    int32_t top_left, top_right, bottom_left, bottom_right;
    uint16_t reciprocal; /* 65535 over its area */
} Corners;

/* Means have MEAN_BITS after the point, and squares are STEP pixels apart. */
enum { MEAN_BITS = 4, STEP = 2 };

typedef struct {
    int32_t side, extent; /* without and with the margins */
    Corners parts[2][PARTS];
} Square;

/* Redder than green by a share that does not depend on the shade, and neither purple nor orange. */
static bool is_skin(int16_t red, int16_t green, int16_t blue) {
    const int16_t redness = (int16_t)(red - green);
    return (red > 24) & ((int16_t)(redness * 12) > red) & ((int16_t)(redness * 2) < red) &
           ((int16_t)((blue - green) * 2) < redness) & ((int16_t)(blue * 4) > green);
}

static void read_miniature(const Image *image, Level *restrict level) {
    const int32_t width = level->width = image->width, height = level->height = image->height;
    int32_t colour = 0;
    for (int32_t y = 0; y < height; y++) {
        const uint8_t *red = image_row(image, 0, y), *green = image_row(image, 1, y),
                      *blue = image_row(image, 2, y);
        for (int32_t x = 0; x < width; x++) {
            level->luma[y][x] = (uint8_t)((red[x] + 2 * green[x] + blue[x]) / 4);
            level->skin[y][x] = (uint8_t)-is_skin(red[x], green[x], blue[x]);
            colour += abs(red[x] - green[x]);
        }
    }
    level->scale = 1;
    level->has_colour = colour > width * height / 4;
}

static void halve_plane(uint8_t (*plane)[HEADS_SIDE], ptrdiff_t width, ptrdiff_t height) {
    for (ptrdiff_t y = 0; y < height; y++) {
        const uint8_t *upper = plane[2 * y], *lower = plane[2 * y + 1];
        for (ptrdiff_t x = 0; x < width; x++)
            plane[y][x] =
                (uint8_t)((upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] + 2) /
                          4);
    }
}

static void halve(Level *level) {
    level->width /= 2;
    level->height /= 2;
    level->scale *= 2;
    halve_plane(level->luma, level->width, level->height);
    halve_plane(level->skin, level->width, level->height);
}

static void add_up(Level *level) {
    const int32_t width = level->width;
    for (int32_t plane = 0; plane < PLANES; plane++)
        memset(level->sums[plane], 0, STRIDE * sizeof(uint16_t));
    for (int32_t y = 0; y < level->height; y++) {
        const uint8_t *luma = level->luma[y], *above = level->luma[MAX(y - 1, 0)];
        /* A row's sums fit in 16 bits, so one addition of 64 serves all four planes. */
        union {
            uint16_t planes[PLANES];
            uint64_t all;
        } row[STRIDE];
        row[0].all = 0;
        uint8_t left[HEADS_SIDE + 1] = {luma[0]};
        memcpy(left + 1, luma, (size_t)width);
        for (int32_t x = 0; x < width; x++) {
            row[x + 1].planes[LUMA] = luma[x];
            row[x + 1].planes[ACROSS] = (uint8_t)abs(luma[x] - left[x]);
            row[x + 1].planes[DOWN] = (uint8_t)abs(luma[x] - above[x]);
            row[x + 1].planes[SKIN] = level->skin[y][x];
        }
        for (int32_t x = 0; x < width; x++)
            row[x + 1].all += row[x].all;
        for (int32_t x = 0, at = y * STRIDE; x <= width; x++, at++) {
            for (int32_t plane = 0; plane < PLANES; plane++)
                level->sums[plane][at + STRIDE] =
                    (uint16_t)(level->sums[plane][at] + row[x].planes[plane]);
        }
    }
}

static Corners corners_of(Box box) {
    const int32_t top = box.top * STRIDE, bottom = box.bottom * STRIDE;
    return (Corners){top + box.left, top + box.right, bottom + box.left, bottom + box.right,
                     (uint16_t)(UINT16_MAX / ((box.right - box.left) * (box.bottom - box.top)))};
}

static inline uint16_t sum_of(const uint16_t *origin, const Corners *corners) {
    return (uint16_t)(origin[corners->bottom_right] - origin[corners->bottom_left] -
                      origin[corners->top_right] + origin[corners->top_left]);
}

static inline int32_t mean_of(const uint16_t *origin, const Corners *corners) {
    return sum_of(origin, corners) * corners->reciprocal >> (16 - MEAN_BITS);
}

/* In quarters of a level and in 16 bits throughout, for the vectoriser. Only for small parts. */
static inline int16_t quick_mean_of(const uint16_t *origin, const Corners *corners) {
    return (int16_t)((uint32_t)(uint16_t)(4 * sum_of(origin, corners)) * corners->reciprocal >> 16);
}

static int32_t to_pixels(int32_t units, int32_t side) {
    return ((units + MARGIN_UNITS) * side + FACE_UNITS / 2) / FACE_UNITS;
}

static Square square_of(int32_t side) {
    Square square = {.side = side, .extent = to_pixels(FACE_UNITS + MARGIN_UNITS, side)};
    for (int32_t part = 0; part < PARTS; part++) {
        const Box *units = &PART_BOXES[part];
        const Box box = {to_pixels(units->left, side), to_pixels(units->top, side),
                         to_pixels(units->right, side), to_pixels(units->bottom, side)};
        square.parts[0][part] = corners_of(box);
        square.parts[1][part] = corners_of(
            (Box){square.extent - box.right, box.top, square.extent - box.left, box.bottom});
    }
    return square;
}

static inline int32_t value_of(const Level *level, const Corners *parts, int32_t at, Plane plane,
                               Part part) {
    if (part != USUAL)
        return mean_of(level->sums[plane] + at, &parts[part]);
    return plane == SKIN ? 128 << MEAN_BITS : mean_of(level->sums[LUMA] + at, &parts[FACE]) / 16;
}

/* Positive for a likely face. Unrolling turns the table into constants. */
static int32_t belief_in(const Level *level, const Square *square, int32_t at) {
    /* These keep the noise of dark or flat parts from making a contrast. */
    static const int32_t FLOORS[PLANES] = {[LUMA] = 8, [ACROSS] = 4, [DOWN] = 4, [SKIN] = 64};
    int32_t doubt = 0;
#pragma GCC unroll 64
    for (size_t index = 0; index < G_N_ELEMENTS(EXPECTATIONS); index++) {
        const Expectation *expected = &EXPECTATIONS[index];
        const Plane plane = expected->plane;
        if (plane == SKIN && !level->has_colour)
            return GREY_DOUBT - doubt;
        for (int32_t half = 0; half < 2; half++) {
            const int32_t more = value_of(level, square->parts[half], at, plane, expected->more);
            const int32_t less = value_of(level, square->parts[half], at, plane, expected->less);
            const int32_t contrast =
                100 * (more - less) / (more + less + (FLOORS[plane] << MEAN_BITS));
            doubt += expected->cost * MAX(expected->contrast - contrast, 0);
        }
        if (doubt > expected->limit)
            return INT16_MIN;
    }
    return COLOUR_DOUBT - doubt;
}

/* An eye is darker than its cheek, not much lighter than the nose, and not plain. That rules out
 * nine squares in ten, a row of them at a time. */
static void sift_for_eye(const Level *level, const Corners *parts, int32_t at, int32_t count,
                         int16_t *restrict passes) {
    const uint16_t *luma = level->sums[LUMA] + at, *down = level->sums[DOWN] + at;
    const Corners eye = parts[EYE], cheek = parts[CHEEK], bridge = parts[BRIDGE];
    for (int32_t x = 0; x < count; x++) {
        const int16_t darkness = quick_mean_of(luma + x, &eye);
        passes[x] =
            (int16_t)((quick_mean_of(luma + x, &cheek) > darkness) &
                      (quick_mean_of(luma + x, &bridge) > (int16_t)(darkness - (darkness >> 3))) &
                      (quick_mean_of(down + x, &eye) > darkness >> 5));
    }
}

/* Squares that overlap are one head, which is where the best of them is. */
static void add_head(Heads *heads, Head head) {
    Head *rival = NULL;
    for (Head *old = heads->found; old < heads->found + heads->count; old++) {
        if (MAX(abs(old->x - head.x), abs(old->y - head.y)) < MAX(old->side, head.side) / 2) {
            rival = old;
            break;
        }
        if (heads->count == MAX_HEADS && (!rival || old->weight < rival->weight))
            rival = old;
    }
    if (!rival)
        heads->found[heads->count++] = head;
    else if (head.weight > rival->weight)
        *rival = head;
}

static void find_faces(const Level *level, const Square *square, Heads *heads) {
    const int32_t scale = level->scale, middle = square->extent / 2;
    const int32_t count = level->width - square->extent + 1, side = square->side * scale;
    int32_t lefts[HEADS_SIDE] = {0};
    for (int32_t y = 0; y + square->extent <= level->height; y += STEP) {
        int16_t passes[2][HEADS_SIDE];
        sift_for_eye(level, square->parts[0], y * STRIDE, count, passes[0]);
        sift_for_eye(level, square->parts[1], y * STRIDE, count, passes[1]);
        /* Listing the squares that pass costs less than a branch for each. */
        int32_t passed = 0;
        for (int32_t x = 0; x < count; x += STEP) {
            lefts[passed] = x;
            passed += passes[0][x] & passes[1][x];
        }
        /* Large squares are fewer, so fewer look like a face by chance. And a face seldom lies at
         * the bottom, where its body would not show. */
        const int32_t credit =
            SIZE_CREDIT - SIZE_CREDIT * FACE_UNITS / side -
            BOTTOM_DOUBT * MAX(2 * (y + middle) - level->height, 0) / level->height;
        for (int32_t index = 0; index < passed; index++) {
            const int32_t x = lefts[index];
            const int32_t belief = belief_in(level, square, y * STRIDE + x) + credit;
            if (belief > 0)
                add_head(heads, (Head){(x + middle) * scale, (y + middle) * scale, side, belief});
        }
    }
}

enum { BLOCK = 4, OUTLINE_LEVEL = 3, CROWN_ROWS = 4, CROWN_WEIGHT = HEAD_CERTAIN / 2 };
enum { BODY_HEIGHT = 3, BODY_WIDTH = 4 }; /* in widths of the head */

/* Widens `box` to the blocks of one row that have upright edges. Returns whether there are any. */
static bool take_in_outline(const Level *level, int32_t y, Box *box) {
    const Corners block = corners_of((Box){0, 0, BLOCK, BLOCK});
    const uint16_t *row = level->sums[ACROSS] + (ptrdiff_t)y * STRIDE;
    bool found = false;
    for (int32_t x = 0; x + BLOCK <= level->width; x += BLOCK) {
        if (sum_of(row + x, &block) > OUTLINE_LEVEL * BLOCK * BLOCK) {
            *box =
                (Box){MIN(box->left, x), MIN(box->top, y), MAX(box->right, x + BLOCK), y + BLOCK};
            found = true;
        }
    }
    return found;
}

/* Whether a box has more upright edges than the picture at large. */
static bool stands_out(const Level *level, Box box) {
    int64_t inside = 0, all = 0;
    const Corners block = corners_of((Box){0, 0, BLOCK, BLOCK});
    for (int32_t y = 0; y + BLOCK <= level->height; y += BLOCK) {
        for (int32_t x = 0; x + BLOCK <= level->width; x += BLOCK) {
            const int32_t edges = sum_of(&level->sums[ACROSS][y * STRIDE + x], &block);
            all += edges;
            if (x >= box.left && x < box.right && y >= box.top && y < box.bottom)
                inside += edges;
        }
    }
    return inside * level->width * level->height >
           all * (box.right - box.left) * (box.bottom - box.top);
}

/* The highest outline is taken for a head if a body follows: it goes on unbroken, as a ball or a
 * cloud does not, and it stays narrow, as a skyline does not. Without one, the weight is 0. */
static Head find_crown(const Level *level) {
    Box figure = {level->width, level->height, 0, 0}, crown = figure;
    for (int32_t y = 0; y + BLOCK <= level->height; y += BLOCK) {
        /* One row may be missing, where clothes match the background. */
        if (!take_in_outline(level, y, &figure) && figure.bottom && figure.bottom < y)
            break;
        const int32_t height = figure.bottom - figure.top;
        if (height <= CROWN_ROWS * BLOCK)
            crown = figure;
        const int32_t side = crown.right - crown.left;
        if (side <= 0 || height < BODY_HEIGHT * MAX(side, CROWN_ROWS * BLOCK))
            continue;
        if (side < 3 * BLOCK || figure.right - figure.left > BODY_WIDTH * side || crown.left == 0 ||
            crown.right + BLOCK > level->width || !stands_out(level, crown))
            break;
        return (Head){crown.left + side / 2, crown.top + 3 * side / 4, side, CROWN_WEIGHT};
    }
    return (Head){0};
}

Heads heads_find(const Image *miniature) {
    /* Evenly spread over the sizes between one level and the next. */
    const Square squares[] = {square_of(12), square_of(15), square_of(19)};
    g_autofree Level *level = g_new(Level, 1);
    read_miniature(miniature, level);
    Heads heads = {0};
    Head crown = {0};
    for (; MIN(level->width, level->height) >= squares[0].extent; halve(level)) {
        add_up(level);
        if (level->scale == 1)
            crown = find_crown(level);
        for (size_t index = 0; index < G_N_ELEMENTS(squares); index++)
            find_faces(level, &squares[index], &heads);
    }
    /* Cubed, so that one clear face outweighs several doubtful ones. */
    int32_t best = 0;
    for (Head *head = heads.found; head < heads.found + heads.count; head++) {
        const int32_t belief = MIN(head->weight, DOUBT_RANGE);
        head->weight =
            HEAD_CERTAIN * belief / DOUBT_RANGE * belief / DOUBT_RANGE * belief / DOUBT_RANGE;
        best = MAX(best, head->weight);
    }
    if (best < crown.weight)
        add_head(&heads, crown);
    return heads;
}
