#include "ops/range.h"

#include "ops/question.h"

static void merge_ranges(const Image *total, const Image *answer) {
    for (int32_t plane = 0; plane < total->channels; plane++) {
        Statistics *all = statistics_of(total, plane);
        const Statistics *more = statistics_of(answer, plane);
        all->figures[FIGURE_MINIMUM] =
            MIN(all->figures[FIGURE_MINIMUM], more->figures[FIGURE_MINIMUM]);
        all->figures[FIGURE_MAXIMUM] =
            MAX(all->figures[FIGURE_MAXIMUM], more->figures[FIGURE_MAXIMUM]);
        all->tally.count += MIN(more->tally.count, UINT32_MAX - all->tally.count);
    }
}

bool canvas_find_ranges(Canvas *canvas, View planes, Range *ranges) {
    Image answer = statistics_shape(planes.image.channels);
    if (!(answer.data = (uint8_t *)canvas_take_answer(canvas))) {
        canvas_ask(canvas, canvas_statistics(canvas, planes), merge_ranges);
        return false;
    }
    for (int32_t plane = 0; plane < answer.channels; plane++) {
        const Statistics *found = statistics_of(&answer, plane);
        ranges[plane] = (Range){found->figures[FIGURE_MINIMUM], found->figures[FIGURE_MAXIMUM],
                                found->tally.count};
    }
    return true;
}
