/* The choice is made on the host, in integers, from a miniature that both back ends make alike. */
#include "ops/smart.h"

#include "ops/gravity.h"
#include "ops/question.h"

#include <stdlib.h>

/* Of the miniature's longer side. The search grows with its cube, and runs on a lane's thread. */
enum { MINIATURE_SIDE = 96, COLOURS = 3 };
enum { EDGE_WEIGHT = 2, SKIN_BONUS = 96 };

typedef struct {
    int32_t width, height;
    int64_t cells[MINIATURE_SIDE][MINIATURE_SIDE];
} Scores;

static Image miniature_shape(int32_t width, int32_t height) {
    const int32_t longer = MAX(width, height), side = MIN(longer, MINIATURE_SIDE);
    return image_planar((int32_t)scale_side(width, side, longer),
                        (int32_t)scale_side(height, side, longer), COLOURS, SAMPLE_U8);
}

static int32_t sample_near(const Image *image, int32_t plane, int32_t x, int32_t y) {
    return image_row(image, plane,
                     clamp32(y, 0, image->height - 1))[clamp32(x, 0, image->width - 1)];
}

static int32_t plane_mean(const Image *image, int32_t plane) {
    int32_t sum = 0;
    for (int32_t y = 0; y < image->height; y++) {
        for (int32_t x = 0; x < image->width; x++)
            sum += sample_near(image, plane, x, y);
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

/* Skin of every shade lies in one small range of chroma (Chai and Ngan, 1999). */
static bool looks_like_skin(const int32_t colour[COLOURS]) {
    const int32_t luma =
        (int32_t)map_luma((uint32_t)colour[0], (uint32_t)colour[1], (uint32_t)colour[2]);
    const int32_t blueness = (colour[2] - luma) * 564 / 1000;
    const int32_t redness = (colour[0] - luma) * 713 / 1000;
    return blueness >= -51 && blueness <= -1 && redness >= 5 && redness <= 45;
}

/* Detail, a colour unlike the picture's mean, and skin. Squared, so that one subject outweighs a
 * wide and mildly busy background. */
static int64_t interest_at(const Image *image, const int32_t mean[COLOURS], int32_t x, int32_t y) {
    int32_t colour[COLOURS], interest = 0;
    for (int32_t plane = 0; plane < COLOURS; plane++) {
        colour[plane] = sample_near(image, plane, x, y);
        const int32_t across =
            sample_near(image, plane, x + 1, y) - sample_near(image, plane, x - 1, y);
        const int32_t down =
            sample_near(image, plane, x, y + 1) - sample_near(image, plane, x, y - 1);
        interest += EDGE_WEIGHT * (abs(across) + abs(down)) + abs(colour[plane] - mean[plane]);
    }
    if (looks_like_skin(colour))
        interest += MIN(interest, SKIN_BONUS);
    return (int64_t)interest * interest;
}

static void score_pixels(const Image *image, Scores *scores) {
    const int32_t mean[COLOURS] = {plane_mean(image, 0), plane_mean(image, 1),
                                   plane_mean(image, 2)};
    scores->width = image->width;
    scores->height = image->height;
    for (int32_t y = 0; y < image->height; y++) {
        for (int32_t x = 0; x < image->width; x++)
            scores->cells[y][x] = interest_at(image, mean, x, y);
    }
}

/* Scores each run of `size` cells in a row, and writes the result transposed, so that two calls
 * score every window. A run's middle counts twice as much as its ends, which centres a subject. */
static void score_runs(const Scores *cells, int32_t size, Scores *runs) {
    runs->width = cells->height;
    runs->height = cells->width - size + 1;
    for (int32_t y = 0; y < cells->height; y++) {
        for (int32_t start = 0; start < runs->height; start++) {
            int64_t sum = 0;
            for (int32_t index = 0; index < size; index++)
                sum += cells->cells[y][start + index] * (size / 2 + MIN(index + 1, size - index));
            runs->cells[start][y] = sum;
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
    g_autofree Scores *scores = g_new0(Scores, 2);
    score_pixels(&miniature, &scores[0]);
    score_runs(&scores[0], (int32_t)scale_side(x->window.size, miniature.width, x->size),
               &scores[1]);
    score_runs(&scores[1], (int32_t)scale_side(y->window.size, miniature.height, y->size),
               &scores[0]);
    move_to_best(&scores[0], x, y);
    return true;
}
