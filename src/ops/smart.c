/* The choice is made on the host, in integers, from a miniature that both back ends make alike. */
#include "ops/smart.h"

#include "ops/gravity.h"
#include "ops/heads.h"
#include "ops/question.h"

#include <stdlib.h>

/* Faces need the whole miniature. Windows are scored and placed in cells of 2x2 of its pixels. */
enum { CELL = 2, GRID_SIDE = HEADS_SIDE / CELL, COLOURS = 3 };
/* A certain head is worth this many times all else that the best window holds. */
enum { HEAD_WORTH = 4 };
enum { EDGE_WEIGHT = 2, SKIN_BONUS = 96 };

typedef struct {
    int32_t width, height;
    int64_t cells[GRID_SIDE][GRID_SIDE];
} Scores;

/* The colours of the cells, with the outermost repeated once round them. */
typedef struct {
    int32_t width, height;
    uint8_t planes[COLOURS][GRID_SIDE + 2][GRID_SIDE + 2];
} Grid;

/* A small picture is enlarged, so that a face is found by its share of the picture alone. */
static Image miniature_shape(int32_t width, int32_t height) {
    const int32_t longer = MAX(width, height);
    return image_planar(CELL * (int32_t)scale_side(width, GRID_SIDE, longer),
                        CELL * (int32_t)scale_side(height, GRID_SIDE, longer), COLOURS, SAMPLE_U8);
}

static int32_t plane_mean(const Image *image, int32_t plane) {
    int32_t sum = 0;
    for (int32_t y = 0; y < image->height; y++) {
        const uint8_t *row = image_row(image, plane, y);
        for (int32_t x = 0; x < image->width; x++)
            sum += row[x];
    }
    return sum / (image->width * image->height);
}

/* Each pixel keeps the most unusual colour that it has had, so a subject leaves its trail. */
static void keep_unusual(const Image *total, const Image *frame) {
    const int32_t mean[COLOURS] = {plane_mean(frame, 0), plane_mean(frame, 1),
                                   plane_mean(frame, 2)};
    for (int32_t y = 0; y < total->height; y++) {
        for (int32_t x = 0; x < total->width; x++) {
            int32_t gain = 0;
            for (int32_t plane = 0; plane < COLOURS; plane++)
                gain += abs(image_row(frame, plane, y)[x] - mean[plane]) -
                        abs(image_row(total, plane, y)[x] - mean[plane]);
            for (int32_t plane = 0; gain > 0 && plane < COLOURS; plane++)
                image_row(total, plane, y)[x] = image_row(frame, plane, y)[x];
        }
    }
}

static void ask_for_miniature(Canvas *canvas, const Image *shape) {
    static const uint8_t MIDDLE_GREY[3] = {128, 128, 128};
    canvas_resample(canvas, RESAMPLE_BOX, (Scaling){shape->width, {0, shape->width}},
                    (Scaling){shape->height, {0, shape->height}});
    canvas_flatten(canvas, MIDDLE_GREY);
    canvas_finish(canvas, COLOURS, SAMPLE_U8);
    canvas_ask(canvas, canvas_planes(canvas), keep_unusual);
}

static void fill_grid(const Image *image, Grid *grid) {
    const ptrdiff_t width = grid->width = image->width / CELL;
    grid->height = image->height / CELL;
    for (int32_t plane = 0; plane < COLOURS; plane++) {
        for (int32_t y = -1; y <= grid->height; y++) {
            const int32_t top = CELL * clamp32(y, 0, grid->height - 1);
            const uint8_t *upper = image_row(image, plane, top);
            const uint8_t *lower = image_row(image, plane, top + 1);
            uint8_t *row = &grid->planes[plane][y + 1][1];
            for (ptrdiff_t x = 0; x < width; x++)
                row[x] = (uint8_t)((upper[2 * x] + upper[2 * x + 1] + lower[2 * x] +
                                    lower[2 * x + 1] + 2) /
                                   4);
            row[-1] = row[0];
            row[width] = row[width - 1];
        }
    }
}

/* Skin of every shade lies in one small range of chroma (Chai and Ngan, 1999). */
static bool looks_like_skin(uint8_t red, uint8_t green, uint8_t blue) {
    const int32_t luma = (int32_t)map_luma(red, green, blue);
    return (blue - luma >= -92) & (blue - luma <= -2) & (red - luma >= 8) & (red - luma <= 64);
}

/* Detail, a colour unlike the picture's mean, and skin. Squared, so that one subject outweighs a
 * wide and mildly busy background. */
static int32_t interest_at(const Grid *grid, const int32_t mean[COLOURS], int32_t x, int32_t y) {
    int32_t interest = 0;
    for (int32_t plane = 0; plane < COLOURS; plane++) {
        const uint8_t(*rows)[GRID_SIDE + 2] = grid->planes[plane];
        const int32_t across = rows[y][x + 1] - rows[y][x - 1];
        const int32_t down = rows[y + 1][x] - rows[y - 1][x];
        interest += EDGE_WEIGHT * (abs(across) + abs(down)) + abs(rows[y][x] - mean[plane]);
    }
    if (looks_like_skin(grid->planes[0][y][x], grid->planes[1][y][x], grid->planes[2][y][x]))
        interest += MIN(interest, SKIN_BONUS);
    return interest * interest;
}

static void score_cells(const Image *image, Scores *scores) {
    const int32_t mean[COLOURS] = {plane_mean(image, 0), plane_mean(image, 1),
                                   plane_mean(image, 2)};
    Grid grid;
    fill_grid(image, &grid);
    scores->width = grid.width;
    scores->height = grid.height;
    for (int32_t y = 0; y < grid.height; y++) {
        for (int32_t x = 0; x < grid.width; x++)
            scores->cells[y][x] = interest_at(&grid, mean, x + 1, y + 1);
    }
}

/* Scores each run of `size` cells in a row, and writes the result transposed, so that two calls
 * score every window. A run's middle counts twice as much as its ends, which centres a subject. */
static void score_runs(const Scores *cells, int32_t size, Scores *runs) {
    runs->width = cells->height;
    runs->height = cells->width - size + 1;
    for (int32_t y = 0; y < cells->height; y++) {
        /* The cells before each place, and those sums before it. Four of the latter give a peak. */
        int64_t once[GRID_SIDE + 1] = {0}, twice[GRID_SIDE + 2] = {0};
        for (int32_t x = 0; x < cells->width; x++) {
            once[x + 1] = once[x] + cells->cells[y][x];
            twice[x + 2] = twice[x + 1] + once[x + 1];
        }
        for (int32_t start = 0; start < runs->height; start++) {
            const int64_t *from = twice + start;
            const int64_t peak =
                from[size + 1] - from[size / 2 + 1] - from[(size + 1) / 2] + from[0];
            runs->cells[start][y] = size / 2 * (once[start + size] - once[start]) + peak;
        }
    }
}

/* The positions at which a window of `size` cells holds the pixels from `first` to `last`, or as
 * much of their middle as it can. */
static Interval positions_holding(int32_t first, int32_t last, int32_t size, int32_t positions) {
    int32_t lowest = (last + CELL - 1) / CELL - size, highest = first / CELL;
    if (lowest > highest)
        lowest = highest = (lowest + highest) / 2;
    lowest = clamp32(lowest, 0, positions - 1);
    return (Interval){lowest, clamp32(highest, 0, positions - 1) - lowest + 1};
}

/* A window gains for a face, again for its hair and chin, and again for some room round those. */
static void favour_heads(const Heads *heads, int32_t width, int32_t height, Scores *windows) {
    /* From the middle of the face, in tenths of its side. */
    static const struct {
        int32_t beside, above, below;
    } REACHES[] = {{5, 6, 6}, {7, 10, 7}, {9, 13, 9}};
    int64_t best = 0;
    for (int32_t y = 0; y < windows->height; y++) {
        for (int32_t x = 0; x < windows->width; x++)
            best = MAX(best, windows->cells[y][x]);
    }
    const int64_t unit = best * HEAD_WORTH / HEAD_CERTAIN / (int64_t)G_N_ELEMENTS(REACHES);
    for (const Head *head = heads->found; head < heads->found + heads->count; head++) {
        for (size_t index = 0; index < G_N_ELEMENTS(REACHES); index++) {
            const int32_t beside = head->side * REACHES[index].beside / 10;
            const Interval across =
                positions_holding(head->x - beside, head->x + beside, width, windows->width);
            const Interval down = positions_holding(
                head->y - head->side * REACHES[index].above / 10,
                head->y + head->side * REACHES[index].below / 10, height, windows->height);
            for (int32_t y = down.start; y < down.start + down.size; y++) {
                for (int32_t x = across.start; x < across.start + across.size; x++)
                    windows->cells[y][x] += unit * head->weight;
            }
        }
    }
}

/* Takes `position` among `positions` to the same share of the room that the window has. */
static void move_window(Scaling *axis, int32_t position, int32_t positions) {
    if (positions > 1)
        axis->window.start =
            (int32_t)((int64_t)(axis->size - axis->window.size) * position / (positions - 1));
}

/* Along an axis where nothing beats the centre, the window stays there. */
static void move_to_best(const Scores *windows, Scaling *x, Scaling *y) {
    const int32_t centre_x = windows->width / 2, centre_y = windows->height / 2;
    int32_t best_x = centre_x, best_y = centre_y;
    for (int32_t row = 0; row < windows->height; row++) {
        for (int32_t column = 0; column < windows->width; column++) {
            if (windows->cells[row][column] > windows->cells[best_y][best_x]) {
                best_x = column;
                best_y = row;
            }
        }
    }
    if (windows->cells[best_y][best_x] > windows->cells[best_y][centre_x])
        move_window(x, best_x, windows->width);
    if (windows->cells[best_y][best_x] > windows->cells[centre_y][best_x])
        move_window(y, best_y, windows->height);
}

bool smart_place_window(Canvas *canvas, Scaling *x, Scaling *y) {
    if (x->window.size == x->size && y->window.size == y->size)
        return true;
    Image miniature = miniature_shape(x->size, y->size);
    miniature.data = (uint8_t *)canvas_take_answer(canvas);
    if (!miniature.data) {
        ask_for_miniature(canvas, &miniature);
        return false;
    }
    const Heads heads = heads_find(&miniature);
    const int32_t width = (int32_t)scale_side(x->window.size, miniature.width / CELL, x->size);
    const int32_t height = (int32_t)scale_side(y->window.size, miniature.height / CELL, y->size);
    g_autofree Scores *scores = g_new(Scores, 2);
    score_cells(&miniature, &scores[0]);
    score_runs(&scores[0], width, &scores[1]);
    score_runs(&scores[1], height, &scores[0]);
    favour_heads(&heads, width, height, &scores[0]);
    move_to_best(&scores[0], x, y);
    return true;
}
