/* A trial predicts a block, transforms and quantises what is left, and scores the result in bits:
 * its own, and those that its error is worth. A batch is the trials that fit the words together. */
#pragma once

#include "kernels/av1_encode/predict.h"

typedef struct {
    int32_t first, count; /* of its trials; the count is a power of two */
    int32_t size;
    bool is_chroma;
} Batch;

PORTABLE Batch batch_from(const Searcher *room, Group group, int32_t first, int32_t trials) {
    const int32_t size = transform_size(room, group);
    const Batch batch = {first, lesser(trials, lesser(MAX_AREA >> 2 * size, MAX_BATCH)), size,
                         group.is_chroma};
    return batch;
}

/* `row` counts through the batch. */
PORTABLE Word *row_of(Searcher *room, int32_t size, int32_t row) {
    return room->words + row * ((1 << size) + 1);
}

PORTABLE uint8_t *guess_at(Searcher *room, int32_t size, int32_t index, int32_t row,
                           int32_t column) {
    const int32_t pitch = (1 << size) + 2;
    return room->guesses + (index * pitch + row) * pitch + column;
}

/* Section 7.12.3, in eighths of an orthonormal coefficient. */
PORTABLE int32_t step_at(const Searcher *room, Batch batch, int32_t row, int32_t column) {
    const uint8_t *matrix =
        room->scratch.picture->tables.matrices[batch.is_chroma] + av1_square_start(batch.size);
    return rounded_shift(room->steps[row + column > 0] * matrix[(row << batch.size) + column], 5);
}

/* Calls a SPECIALISED function with the batch's size as a constant. */
#define WITH_SIZE(function, room, batch, ...)                                                      \
    ((batch).size == 2   ? function(room, with_size(batch, 2), __VA_ARGS__)                        \
     : (batch).size == 3 ? function(room, with_size(batch, 3), __VA_ARGS__)                        \
     : (batch).size == 4 ? function(room, with_size(batch, 4), __VA_ARGS__)                        \
                         : function(room, with_size(batch, 5), __VA_ARGS__))

SPECIALISED Batch with_size(Batch batch, int32_t size) {
    batch.size = size;
    return batch;
}

SPECIALISED void subtract_predictions(Searcher *room, Batch batch) {
    const int32_t size = batch.size, side = 1 << size;
    EACH_THREAD (thread, AV1_SEARCH_THREADS) {
        ROLLED
        for (int32_t at = QUAD * (int32_t)thread; at < batch.count << 2 * size;
             at += QUAD * AV1_SEARCH_THREADS) {
            const Trial *trial = &room->trials[batch.first + (at >> 2 * size)];
            int32_t quad[QUAD];
            subtract_quad(room, trial->block, size, trial->coding.mode, trial->coding.cfl_alpha,
                          at & (side - 1), at >> size & (side - 1), quad);
            EACH_INDEX (column, QUAD)
                row_of(room, size, at >> size)[(at & (side - 1)) + column].coefficient =
                    (float)quad[column];
        }
        for (int32_t word = (int32_t)thread; 4 * word < batch.count * (side + 2) * (side + 2);
             word += AV1_SEARCH_THREADS)
            ((AnyWord *)room->guesses)[word] = 0;
        if (thread < MAX_BATCH)
            room->energies[thread] = room->last_diagonals[thread] = 0;
    }
}

/* A row, or a column, of one of the batch's trials. */
typedef struct {
    Word *words;
    int32_t pitch;
    bool is_adst;
} Line;

SPECIALISED Line line_of(Searcher *room, Batch batch, int32_t number, bool is_column) {
    const int32_t size = batch.size, index = number >> size;
    const int32_t type = room->trials[batch.first + index].coding.transform;
    Word *words = is_column ? row_of(room, size, index << size) + (number & ((1 << size) - 1))
                            : row_of(room, size, number);
    const Line line = {words, is_column ? (1 << size) + 1 : 1,
                       (type & (is_column ? AV1_ADST_DOWN : AV1_ADST_ACROSS)) != 0};
    return line;
}

SPECIALISED void transform_line(Searcher *room, Batch batch, int32_t number, bool is_column) {
    const Line line = line_of(room, batch, number, is_column);
    float input[AV1_MAX_SIDE], output[AV1_MAX_SIDE];
    EACH_INDEX (at, 1 << batch.size)
        input[at] = line.words[at * line.pitch].coefficient;
    forward_line(input, batch.size, line.is_adst, output);
    EACH_INDEX (at, 1 << batch.size)
        line.words[at * line.pitch].coefficient = output[at];
}

/* A large coefficient is coded anyway, and its whole square would drown the others in a float. */
PORTABLE float uncoded_error(float steps) {
    return fminf(steps * steps, 4096);
}

/* To a 5,000th. A division is slower, and the GPU's own estimate is not the CPU's. */
PORTABLE float rough_reciprocal(float value) {
    float guess = bits_to_float(0x7ef311c7 - float_bits(value));
    guess *= fmaf(-value, guess, 2);
    return guess * fmaf(-value, guess, 2);
}

enum { ENERGY_SCALE = 64 };

/* Brings coefficients into steps, in which errors then count alike. */
SPECIALISED void divide_by_steps(Searcher *room, Batch batch) {
    const int32_t size = batch.size, side = 1 << size;
    EACH_TASK (task, batch.count << 2 * size >> 2) {
        const int32_t line = QUAD * task >> size, index = line >> size, row = line & (side - 1);
        float energy = 0;
        uint32_t last = 0;
        EACH_INDEX (offset, QUAD) {
            const int32_t column = (QUAD * task & (side - 1)) + offset;
            Word *word = row_of(room, size, line) + column;
            const float steps = word->coefficient *=
                8 * rough_reciprocal((float)step_at(room, batch, row, column));
            energy += uncoded_error(steps);
            *guess_at(room, size, index, row, column) = (uint8_t)(int32_t)fminf(
                fabsf(steps) + room->prices.guess_rounding, AV1_GOLOMB_LEVEL);
            last = fabsf(steps) >= 0.5f ? (uint32_t)(row + column + 1) : last;
        }
        shared_add(&room->energies[index], (uint32_t)(int32_t)(energy * ENERGY_SCALE));
        if (last > 0)
            shared_max(&room->last_diagonals[index], last);
    }
}

/* Levels */

/* Of a level other than 0, past its base. */
PORTABLE int32_t range_price(const uint8_t *prices, int32_t level) {
    const int32_t rest = level - AV1_BASE_LEVELS;
    if (level >= AV1_GOLOMB_LEVEL)
        return 4 * prices[3] +
               AV1_PRICE_OF_A_BIT *
                   (2 * (int32_t)highest_bit((uint32_t)(level - AV1_GOLOMB_LEVEL + 1)) + 1);
    return rest < 0 ? 0 : rest / 3 * prices[3] + prices[rest % 3];
}

/* The bits that an error of one step is worth. */
PORTABLE float step_weight(const Searcher *room, Batch batch, int32_t index) {
    const float step = (float)room->steps[1] / 8;
    return room->blocks[room->trials[batch.first + index].block].error_weight * step * step;
}

/* Chooses between the nearest level and the one below, by the contexts that the guesses give, and
 * leaves the choice in the coefficient's word: twice the level, and 1 if it is negative. */
SPECIALISED void weigh_level(Searcher *room, Batch batch, int32_t index, int32_t at, int32_t place,
                             float weight, Stretch *stretch) {
    const Av1LevelPrices *prices =
        &room->prices.levels[batch.size - AV1_LEAST_TRANSFORM][batch.is_chroma];
    const int32_t row = place >> 8, column = place & 255, pitch = (1 << batch.size) + 2;
    const uint8_t *guess = guess_at(room, batch.size, index, row, column);
    const int32_t right = guess[1], below = guess[pitch], diagonal = guess[pitch + 1];
    const int32_t near = lesser(right, 3) + lesser(below, 3) + lesser(diagonal, 3) +
                         lesser(guess[2], 3) + lesser(guess[2 * pitch], 3);
    const uint8_t *bases = prices->level[av1_level_context(row, column, near)];
    Word *word = row_of(room, batch.size, (index << batch.size) + row) + column;
    const float steps = fabsf(word->coefficient), per_price = 1.0f / AV1_PRICE_OF_A_BIT;
    const int32_t is_negative = word->coefficient < 0;
    int32_t level = (int32_t)(steps + 0.5f);
    float gain = (float)bases[0] * per_price;
    if (level > 0) {
        const uint8_t *ranges =
            prices->range[av1_range_context(row, column, right + below + diagonal)];
        const float fixed = room->prices.level_bits - weight * uncoded_error(steps),
                    over = steps - (float)level;
        float own = fixed + weight * over * over + (float)range_price(ranges, level) * per_price;
        const float kept = own + (float)bases[lesser(level, 3)] * per_price;
        const float lower = fixed + weight * (over + 1) * (over + 1) +
                            (float)range_price(ranges, level - 1) * per_price;
        gain = level > 1 ? lower + (float)bases[lesser(level - 1, 3)] * per_price : gain;
        own = kept > gain && level > 1 ? lower : own;
        level -= kept > gain;
        gain = fminf(gain, kept);
        const int32_t ending =
            prices->last_level[av1_last_context(at, batch.size)][clamp32(level, 1, 3) - 1] +
            prices->end_class[av1_end_class(at + 1)];
        const float as_last = stretch->gain + own + (float)ending * per_price;
        if (as_last < stretch->best_gain)
            stretch->best_gain = as_last, stretch->best_end = at + 1;
    }
    stretch->gain += gain;
    word->integer = 2 * level + is_negative;
}

/* How far the scan reaches, to the end of the last diagonal that may have a level. */
PORTABLE int32_t scanned_count(const Searcher *room, Batch batch, int32_t index) {
    const int32_t side = 1 << batch.size, diagonals = (int32_t)room->last_diagonals[index],
                  left = 2 * side - 1 - diagonals;
    return diagonals <= side ? diagonals * (diagonals + 1) / 2
                             : side * side - left * (left + 1) / 2;
}

/* A trial's threads share its scan, but adding up many short stretches would take longer. */
PORTABLE int32_t stretch_length(Batch batch, int32_t count) {
    return count * batch.count / AV1_SEARCH_THREADS + 2;
}

SPECIALISED void choose_levels(Searcher *room, Batch batch) {
    const int32_t shift =
        (int32_t)(highest_bit(AV1_SEARCH_THREADS) - highest_bit((uint32_t)batch.count));
    EACH_TASK (task, AV1_SEARCH_THREADS) {
        const int32_t index = task >> shift, count = scanned_count(room, batch, index);
        const int32_t length = stretch_length(batch, count),
                      first = (task - (index << shift)) * length;
        const uint16_t *scan = scan_of(&room->scratch, batch.size);
        const float weight = step_weight(room, batch, index);
        Stretch stretch = {0, INFINITY, 0};
        ROLLED
        for (int32_t at = first; at < lesser(first + length, count); at++)
            weigh_level(room, batch, index, at, scan[at], weight, &stretch);
        room->stretches[task] = stretch;
    }
    EACH_TASK (index, batch.count) {
        Trial *trial = &room->trials[batch.first + index];
        const int32_t count = scanned_count(room, batch, index),
                      length = stretch_length(batch, count);
        const Stretch *stretch = room->stretches + (index << shift);
        float best =
            (float)room->prices.levels[batch.size - AV1_LEAST_TRANSFORM][batch.is_chroma].is_empty /
            AV1_PRICE_OF_A_BIT;
        float gain =
            batch.is_chroma || batch.size == AV1_MAX_SIZE
                ? 0
                : room->prices.type_bits + (trial->coding.transform ? room->prices.adst_bits : 0);
        int32_t end = 0;
        for (int32_t first = 0; first < count; first += length, gain += stretch++->gain) {
            if (gain + stretch->best_gain < best)
                best = gain + stretch->best_gain, end = stretch->best_end;
        }
        trial->coding.end = (uint16_t)end;
        trial->bits +=
            best + step_weight(room, batch, index) * (float)room->energies[index] / ENERGY_SCALE;
    }
}

SPECIALISED void try_batch(Searcher *room, Batch batch) {
    subtract_predictions(room, batch);
    ROLLED
    for (int32_t is_column = 0; is_column < 2; is_column++) {
        EACH_TASK (line, batch.count << batch.size)
            WITH_SIZE(transform_line, room, batch, line, is_column);
    }
    divide_by_steps(room, batch);
    choose_levels(room, batch);
}
