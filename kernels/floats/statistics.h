/* The statistics primitive. Each thread tallies a column of a tile, and the tallies are merged in a
 * fixed order: first within the tile, and in a second pass those of a plane's tiles. */
#pragma once

#include "kernels/floats/runs.h"

enum { STATISTICS_TILES, STATISTICS_PLANES };

typedef struct {
    Tally tallies[TILE_THREADS];
} StatisticsRoom;

PORTABLE Tiling statistics_tiling(const Image *image) {
    const Tiling tiling = {TILE_THREADS, 64, image->channels};
    return tiling;
}

PORTABLE uint32_t statistics_plane_tiles(const Image *image) {
    const Tiling tiling = statistics_tiling(image);
    return (uint32_t)(divide_up(image->width, tiling.width) *
                      divide_up(image->height, tiling.height));
}

static inline void statistics_describe(const Step *step, StepWork *work) {
    const Image *source = &step->source;
    const uint32_t tiles = statistics_plane_tiles(source);
    work->scratch_bytes = (size_t)source->channels * tiles * sizeof(Tally);
    add_tiled_pass(work, STATISTICS_TILES, source, statistics_tiling(source),
                   OPERATIONS_FOR_MEMORY);
    add_pass(work, STATISTICS_PLANES, (size_t)source->channels, 5000 + 10 * (float)tiles);
}

PORTABLE Tally empty_tally(void) {
    const Tally tally = {0, 0, 0, INFINITY, -INFINITY, UINT32_MAX, UINT32_MAX};
    return tally;
}

PORTABLE void merge_tally(Tally *tally, const Tally *other) {
    tally->sum += other->sum;
    tally->squares += other->squares;
    tally->count += other->count;
    if (other->minimum < tally->minimum ||
        (other->minimum == tally->minimum && other->minimum_at < tally->minimum_at)) {
        tally->minimum = other->minimum;
        tally->minimum_at = other->minimum_at;
    }
    if (other->maximum > tally->maximum ||
        (other->maximum == tally->maximum && other->maximum_at < tally->maximum_at)) {
        tally->maximum = other->maximum;
        tally->maximum_at = other->maximum_at;
    }
}

/* Into the first. */
PORTABLE void merge_room(StatisticsRoom *room) {
    for (uint32_t half = TILE_THREADS / 2; half > 0; half /= 2) {
        EACH_THREAD (thread, half) {
            if (thread < half)
                merge_tally(&room->tallies[thread], &room->tallies[thread + half]);
        }
    }
}

SPECIALISED void tally_columns(const Image *image, Tile tile, SampleType type,
                               StatisticsRoom *room) {
    enum { OWNERS = PER_THREAD(TILE_THREADS) };
    double sums[OWNERS] = {0}, squares[OWNERS] = {0};
    float minima[OWNERS], maxima[OWNERS];
    uint32_t counts[OWNERS] = {0}, minima_at[OWNERS], maxima_at[OWNERS];
    for (int32_t owner = 0; owner < OWNERS; owner++) {
        minima[owner] = INFINITY;
        maxima[owner] = -INFINITY;
        minima_at[owner] = maxima_at[owner] = UINT32_MAX;
    }
    for (int32_t y = tile.y; y < tile.y + tile.height; y++) {
        const uint8_t *row = image_row(image, tile.plane, y);
        const uint32_t start = (uint32_t)y * (uint32_t)image->width + (uint32_t)tile.x;
        EACH_CELL (x, unused, tile.width, 1) {
            const float sample = float_at(row, type, tile.x + x);
            const bool is_finite = fabsf(sample) < INFINITY;
            const double term = is_finite ? sample : 0.0f;
            const bool is_least = is_finite & (sample < minima[OWN(x)]);
            const bool is_greatest = is_finite & (sample > maxima[OWN(x)]);
            counts[OWN(x)] += is_finite;
            sums[OWN(x)] += term;
            squares[OWN(x)] = fma(term, term, squares[OWN(x)]);
            minima[OWN(x)] = is_least ? sample : minima[OWN(x)];
            minima_at[OWN(x)] = is_least ? start + (uint32_t)x : minima_at[OWN(x)];
            maxima[OWN(x)] = is_greatest ? sample : maxima[OWN(x)];
            maxima_at[OWN(x)] = is_greatest ? start + (uint32_t)x : maxima_at[OWN(x)];
        }
    }
    EACH_THREAD (x, TILE_THREADS) {
        const Tally tally = {sums[OWN(x)],   squares[OWN(x)],   counts[OWN(x)],   minima[OWN(x)],
                             maxima[OWN(x)], minima_at[OWN(x)], maxima_at[OWN(x)]};
        room->tallies[x] = tally;
    }
}

PORTABLE void statistics_tile(const Step *step, uint32_t unit, StatisticsRoom *room) {
    const Image source = step->source;
    const Tile tile = tile_at(&source, statistics_tiling(&source), unit);
    if (source.type == SAMPLE_U8)
        tally_columns(&source, tile, SAMPLE_U8, room);
    else if (source.type == SAMPLE_U16)
        tally_columns(&source, tile, SAMPLE_U16, room);
    else
        tally_columns(&source, tile, SAMPLE_F32, room);
    merge_room(room);
    EACH_CELL (x, y, 1, 1)
        ((Tally *)step->scratch)[unit] = room->tallies[x];
}

PORTABLE void statistics_plane(const Step *step, uint32_t plane, StatisticsRoom *room) {
    const uint32_t tiles = statistics_plane_tiles(&step->source);
    const Tally *tallies = (const Tally *)step->scratch + (size_t)plane * tiles;
    EACH_THREAD (thread, TILE_THREADS) {
        Tally tally = empty_tally();
        for (uint32_t tile = thread; tile < tiles; tile += TILE_THREADS)
            merge_tally(&tally, &tallies[tile]);
        room->tallies[thread] = tally;
    }
    merge_room(room);
    EACH_CELL (x, y, 1, 1) {
        const float scale = unit_scale(step->source.type);
        Statistics *statistics = statistics_of(&step->target, (int32_t)plane);
        const Tally tally = statistics->tally = room->tallies[x];
        statistics->figures[FIGURE_MEAN] = (float)(tally.sum / tally.count) * scale;
        statistics->figures[FIGURE_MINIMUM] = tally.minimum * scale;
        statistics->figures[FIGURE_MAXIMUM] = tally.maximum * scale;
    }
}
