/* The pass over all pixels. It collects their colours until those are too many for an exact
 * palette, and takes one sample from each of many equal runs of them. */
#pragma once

#include "image/step.h"
#include "kernels/palette/nearest.h"

enum { SURVEY_SLOT_BITS = 10, SURVEY_SLOTS = 1 << SURVEY_SLOT_BITS };
enum { SURVEY_MAX_SAMPLES = 32768 };
static_assert((int64_t)SURVEY_MAX_SAMPLES * UINT8_MAX * UINT8_MAX <= INT32_MAX,
              "a cluster's moments have 31 bits");
/* One run in so many gives its most unusual pixel, so that a small mark keeps its colour. */
enum { OUTLIER_PERIOD = 8 };

/* Odd, so that it permutes the runs. Its multiples are spread evenly at every power of two. */
enum { SPREADING_FACTOR = 20021 };

/* At the start of the step's scratch, and cleared first. The samples follow. */
typedef struct {
    uint32_t slots[SURVEY_SLOTS]; /* a set of the visible colours, with 0 for a free place */
    uint32_t distinct;            /* how many it has */
    uint32_t has_hidden;
    uint32_t examples[2]; /* of a visible colour, by whether it is opaque; or 0 */
    uint32_t cluster_count;
    uint32_t centres[PALETTE_MAX_COLOURS]; /* premultiplied */
} Survey;

PORTABLE Survey *survey_of(const Step *step) {
    return (Survey *)step->scratch;
}

/* Premultiplied, or 0 for a run with nothing visible. Each first part of them spans the image. */
PORTABLE uint32_t *survey_samples(const Step *step) {
    return (uint32_t *)(survey_of(step) + 1);
}

PORTABLE uint64_t survey_pixels(const Step *step) {
    return (uint64_t)step->source.width * (uint64_t)step->source.height;
}

/* A power of two. */
PORTABLE uint32_t survey_sample_count(const Step *step) {
    const uint64_t pixels = survey_pixels(step), few = 4096;
    uint32_t count = PALETTE_THREADS;
    while (count < SURVEY_MAX_SAMPLES && count < (count < few ? pixels : pixels / 4))
        count *= 2;
    return count;
}

PORTABLE size_t survey_bytes(const Step *step) {
    return sizeof(Survey) + survey_sample_count(step) * sizeof(uint32_t);
}

PORTABLE uint32_t scatter(uint32_t value) {
    return value * 2654435761u;
}

PORTABLE void survey_clear(const Step *step) {
    EACH_THREAD (thread, PALETTE_THREADS) {
        for (uint32_t word = thread; word < sizeof(Survey) / sizeof(uint32_t);
             word += PALETTE_THREADS)
            ((uint32_t *)step->scratch)[word] = 0;
    }
}

/* Whether the count passes the limit does not depend on the order of the threads. */
PORTABLE void survey_note(Survey *survey, uint32_t colour, uint32_t limit) {
    uint32_t slot = scatter(colour) >> (32 - SURVEY_SLOT_BITS);
    for (uint32_t tries = 0; tries < SURVEY_SLOTS && atomic_read(&survey->distinct) <= limit;
         tries++, slot = (slot + 1) % SURVEY_SLOTS) {
        uint32_t found = atomic_read(&survey->slots[slot]);
        if (found == 0)
            found = atomic_claim(&survey->slots[slot], colour);
        if (found == 0)
            atomic_count(&survey->distinct, 1);
        if (found == 0 || found == colour)
            return;
    }
}

PORTABLE void survey_raise(uint32_t *word, uint32_t value) {
    if (value > atomic_read(word))
        atomic_raise(word, value);
}

PORTABLE void survey_run(const Step *step, uint32_t run, uint32_t runs) {
    const Image image = step->source;
    const Indexing indexing = step->indexing;
    Survey *survey = survey_of(step);
    const uint32_t first = (uint32_t)(survey_pixels(step) * run / runs);
    const uint32_t length = (uint32_t)(survey_pixels(step) * (run + 1) / runs) - first;
    const uint32_t picked = (uint32_t)((uint64_t)scatter(run) * length >> 32);
    const bool wants_outlier = run % OUTLIER_PERIOD == 0;
    int32_t x = (int32_t)(first % (uint32_t)image.width),
            y = (int32_t)(first / (uint32_t)image.width);
    uint32_t sample = 0, previous = 0, usual = 0, farthest = 0, translucent = 0, opaque = 0;
    bool has_hidden = false;
    for (uint32_t place = 0; place < length; place++) {
        const uint32_t colour = colour_at(&image, &indexing, x, y);
        if (++x == image.width) {
            x = 0;
            y++;
        }
        has_hidden |= colour == 0;
        if (colour == 0)
            continue;
        if (colour != previous)
            survey_note(survey, colour, indexing.most_colours);
        previous = colour;
        opaque = colour_is_opaque(colour) ? colour : opaque;
        translucent = colour_is_opaque(colour) ? translucent : colour;
        usual = usual ? usual : colour;
        const uint32_t distance = wants_outlier ? byte_distances(colour, usual) : 0;
        if (sample == 0 || (wants_outlier ? distance > farthest : place <= picked)) {
            sample = colour;
            farthest = distance;
        }
    }
    survey_raise(&survey->has_hidden, has_hidden);
    survey_raise(&survey->examples[false], translucent);
    survey_raise(&survey->examples[true], opaque);
    survey_samples(step)[run * SPREADING_FACTOR % runs] = colour_premultiply(sample);
}

PORTABLE void survey_unit(const Step *step, uint32_t unit) {
    EACH_THREAD (thread, PALETTE_THREADS)
        survey_run(step, unit * PALETTE_THREADS + thread, survey_sample_count(step));
}
