/* Chooses a palette from the survey, in rounds of one block each. A round gives every sample to its
 * nearest centre, moves the centres to their means, and splits the clusters with the most error, as
 * Linde, Buzo and Gray do. A thread looks after one cluster. Opaque and translucent samples never
 * share one. */
#pragma once

#include "kernels/palette/survey.h"

/* After the one in which the clusters may first be all there. */
enum { SETTLING_ROUNDS = 3 };
/* All but the last two rounds look at no more samples than this for each cluster. */
enum { SAMPLES_PER_CLUSTER = 32 };
enum { FRACTION_BITS = 4 };

typedef struct {
    Nearest nearest;
    /* Of the samples' differences from their centre. Sums wrap, and are read as signed. */
    uint32_t counts[PALETTE_MAX_COLOURS];
    uint32_t sums[COLOUR_CHANNELS][PALETTE_MAX_COLOURS];
    uint32_t products[COLOUR_CHANNELS * (COLOUR_CHANNELS + 1) / 2][PALETTE_MAX_COLOURS];
    int64_t errors[PALETTE_MAX_COLOURS]; /* -1 for an empty cluster */
    uint32_t chosen[PALETTE_MAX_COLOURS], chosen_count;
} Clusters;

PORTABLE uint32_t grown_count(uint32_t count) {
    return count < 16 ? 2 * count : count + count / 2;
}

PORTABLE int32_t cluster_rounds(const Indexing *indexing) {
    int32_t rounds = SETTLING_ROUNDS;
    for (uint32_t count = 1; count < indexing->most_colours; count = grown_count(count))
        rounds++;
    return indexing->only_exact ? 0 : rounds;
}

/* The most clusters that a round starts with. */
PORTABLE uint32_t clusters_in_round(const Indexing *indexing, int32_t round) {
    uint32_t count = 1;
    for (; round > 0; round--)
        count = least(grown_count(count), indexing->most_colours);
    return count;
}

PORTABLE uint32_t samples_in_round(const Step *step, int32_t round) {
    const uint32_t clusters = clusters_in_round(&step->indexing, round);
    const uint32_t all = survey_sample_count(step);
    return round >= cluster_rounds(&step->indexing) - 2
               ? all
               : least(all, (clusters + SEARCH_STRIDE) * SAMPLES_PER_CLUSTER);
}

PORTABLE bool survey_is_exact(const Step *step) {
    return survey_of(step)->distinct + survey_of(step)->has_hidden <= step->indexing.most_colours;
}

PORTABLE uint32_t room_for_clusters(const Step *step) {
    const Indexing *indexing = &step->indexing;
    const bool keeps_one_free = indexing->has_binary_alpha && image_has_alpha(&step->source) &&
                                indexing->most_colours == PALETTE_MAX_COLOURS;
    return indexing->most_colours - (survey_of(step)->has_hidden || keeps_one_free);
}

PORTABLE uint32_t product_index(uint32_t one, uint32_t other) {
    const uint32_t low = least(one, other), high = one + other - low;
    return high * (high + 1) / 2 + low;
}

PORTABLE void add_sample(Clusters *clusters, uint32_t count, uint32_t sample) {
    const uint32_t index =
        nearest_find(&clusters->nearest, count, sample, colour_is_opaque(sample), false, 0);
    const Colour difference = colour_difference(sample, clusters->nearest.colours[index]);
    shared_add(&clusters->counts[index], 1);
    UNROLLED
    for (uint32_t one = 0; one < COLOUR_CHANNELS; one++) {
        if (difference.channels[one] == 0)
            continue;
        shared_add(&clusters->sums[one][index], (uint32_t)difference.channels[one]);
        UNROLLED
        for (uint32_t other = 0; other <= one; other++)
            shared_add(&clusters->products[product_index(one, other)][index],
                       (uint32_t)(difference.channels[one] * difference.channels[other]));
    }
}

/* Times the count, of a cluster that is not empty. */
PORTABLE int64_t covariance(const Clusters *clusters, uint32_t index, uint32_t one,
                            uint32_t other) {
    const int64_t sums =
        (int64_t)(int32_t)clusters->sums[one][index] * (int32_t)clusters->sums[other][index];
    return (int32_t)clusters->products[product_index(one, other)][index] -
           sums / clusters->counts[index];
}

PORTABLE int64_t cluster_error(const Clusters *clusters, uint32_t index) {
    int64_t error = 0;
    UNROLLED
    for (uint32_t one = 0; one < COLOUR_CHANNELS; one++) {
        const Colour weights = colour_weigh(colour_unpack(1u << 8 * one));
        UNROLLED
        for (uint32_t other = 0; other < COLOUR_CHANNELS; other++)
            error += weights.channels[other] * covariance(clusters, index, one, other);
    }
    return error > 0 ? error : 0;
}

PORTABLE int64_t whole_root(int64_t square) {
    int64_t root = 0;
    for (int64_t bit = 1 << 15; bit > 0; bit /= 2)
        root += (root + bit) * (root + bit) <= square ? bit : 0;
    return root;
}

/* From the mean to that of one half, with FRACTION_BITS. The cut is across the channel that varies
 * most, and the other channels follow as far as they go with it. */
PORTABLE Colour split_offset(const Clusters *clusters, uint32_t index) {
    uint32_t widest = 0;
    for (uint32_t channel = 1; channel < COLOUR_CHANNELS; channel++) {
        if (covariance(clusters, index, channel, channel) >
            covariance(clusters, index, widest, widest))
            widest = channel;
    }
    const int64_t count = clusters->counts[index], scale = 1 << 2 * FRACTION_BITS;
    const int64_t deviation =
        whole_root(covariance(clusters, index, widest, widest) * scale / count);
    Colour offset;
    UNROLLED
    for (uint32_t channel = 0; channel < COLOUR_CHANNELS; channel++) {
        const int64_t along = covariance(clusters, index, channel, widest) * scale / count;
        const int32_t half_level = channel == widest ? 1 << (FRACTION_BITS - 1) : INT32_MIN;
        offset.channels[channel] =
            clamp32((int32_t)(4 * along / (5 * deviation + 1)), half_level, INT32_MAX);
    }
    return offset;
}

PORTABLE uint32_t moved_centre(const Clusters *clusters, uint32_t index, Colour offset,
                               int32_t direction) {
    const uint32_t before = clusters->nearest.colours[index];
    if (clusters->counts[index] == 0)
        return before;
    Colour centre = colour_unpack(before);
    UNROLLED
    for (uint32_t channel = 0; channel < COLOUR_CHANNELS; channel++) {
        const int32_t shift = (int32_t)clusters->sums[channel][index] * (1 << FRACTION_BITS) /
                                  (int32_t)clusters->counts[index] +
                              direction * offset.channels[channel];
        centre.channels[channel] += (shift + (1 << (FRACTION_BITS - 1))) >> FRACTION_BITS;
    }
    centre.channels[ALPHA_CHANNEL] =
        colour_is_opaque(before) ? UINT8_MAX
                                 : clamp32(centre.channels[ALPHA_CHANNEL], 1, UINT8_MAX - 1);
    return colour_pack(centre);
}

/* The clusters are written in the order of their errors, and the second halves after them. */
PORTABLE void update_cluster(const Clusters *clusters, uint32_t index, uint32_t wanted,
                             Survey *survey) {
    const int64_t error = clusters->errors[index];
    uint32_t rank = 0, filled = 0, divisible = 0;
    for (uint32_t other = 0; other < PALETTE_MAX_COLOURS; other++) {
        const int64_t rival = clusters->errors[other];
        rank += rival > error || (rival == error && other < index);
        filled += rival >= 0;
        divisible += rival > 0;
    }
    const uint32_t splits = wanted > filled ? least(wanted - filled, divisible) : 0;
    if (index == 0)
        survey->cluster_count = filled + splits;
    if (error < 0)
        return;
    const Colour offset = rank < splits ? split_offset(clusters, index) : colour_unpack(0);
    survey->centres[rank] = moved_centre(clusters, index, offset, -1);
    if (rank < splits)
        survey->centres[filled + rank] = moved_centre(clusters, index, offset, 1);
}

/* The only cluster of its kind stays, though no sample may have found it yet. */
PORTABLE int64_t error_or_removal(const Clusters *clusters, uint32_t index, uint32_t count) {
    if (index >= count || clusters->counts[index] > 0)
        return index < count ? cluster_error(clusters, index) : -1;
    uint32_t alike = 0;
    for (uint32_t other = 0; other < count; other++)
        alike += colour_is_opaque(clusters->nearest.colours[other]) ==
                 colour_is_opaque(clusters->nearest.colours[index]);
    return alike == 1 ? 0 : -1;
}

PORTABLE void cluster_round(const Step *step, int32_t round, Clusters *clusters) {
    if (survey_is_exact(step))
        return;
    Survey *survey = survey_of(step);
    const bool has_opaque = survey->examples[true] != 0,
               has_translucent = survey->examples[false] != 0;
    const uint32_t count =
        round > 0 ? survey->cluster_count
                  : least((uint32_t)has_opaque + has_translucent, room_for_clusters(step));
    EACH_THREAD (thread, PALETTE_THREADS) {
        const uint32_t centre =
            round > 0 ? survey->centres[thread]
                      : colour_premultiply(survey->examples[has_opaque && thread == 0]);
        nearest_set(&clusters->nearest, thread, centre, thread < count, true);
        clusters->counts[thread] = 0;
        for (uint32_t one = 0; one < COLOUR_CHANNELS; one++) {
            clusters->sums[one][thread] = 0;
            for (uint32_t other = 0; other <= one; other++)
                clusters->products[product_index(one, other)][thread] = 0;
        }
    }
    const uint32_t *samples = survey_samples(step), end = survey_sample_count(step);
    const uint32_t quota = samples_in_round(step, round) / PALETTE_THREADS;
    EACH_THREAD (thread, PALETTE_THREADS) {
        for (uint32_t index = thread, taken = 0; taken < quota; index += PALETTE_THREADS, taken++) {
            while (index < end && samples[index] == 0)
                index += PALETTE_THREADS;
            if (index < end)
                add_sample(clusters, count, samples[index]);
        }
    }
    EACH_THREAD (thread, PALETTE_THREADS)
        clusters->errors[thread] = error_or_removal(clusters, thread, count);
    const bool is_last = round == cluster_rounds(&step->indexing) - 1;
    const uint32_t wanted =
        least(clusters_in_round(&step->indexing, round + 1), room_for_clusters(step));
    EACH_THREAD (thread, PALETTE_THREADS)
        update_cluster(clusters, thread, is_last ? 0 : wanted, survey);
}

PORTABLE uint32_t straight_centre(uint32_t centre) {
    Colour colour = colour_unpack(centre);
    const int32_t alpha = colour.channels[ALPHA_CHANNEL];
    UNROLLED
    for (uint32_t channel = 0; channel < ALPHA_CHANNEL; channel++)
        colour.channels[channel] = (colour.channels[channel] * UINT8_MAX + alpha / 2) / alpha;
    return colour_pack(colour);
}

PORTABLE void choose_colours(const Step *step, bool is_exact, Clusters *clusters) {
    const Survey *survey = survey_of(step);
    clusters->chosen_count = 0;
    if (survey->has_hidden)
        clusters->chosen[clusters->chosen_count++] = 0;
    for (uint32_t slot = 0; is_exact && slot < SURVEY_SLOTS; slot++) {
        if (survey->slots[slot] != 0)
            clusters->chosen[clusters->chosen_count++] = survey->slots[slot];
    }
    for (uint32_t index = 0; !is_exact && index < survey->cluster_count; index++)
        clusters->chosen[clusters->chosen_count++] = straight_centre(survey->centres[index]);
}

PORTABLE void conclude_palette(const Step *step, Clusters *clusters) {
    Palette *palette = (Palette *)step->target.data;
    const bool is_exact = survey_is_exact(step);
    EACH_THREAD (thread, PALETTE_THREADS) {
        if (thread == 0)
            choose_colours(step, is_exact, clusters);
    }
    const uint32_t count = clusters->chosen_count;
    EACH_THREAD (thread, PALETTE_THREADS) {
        const uint32_t colour = thread < count ? clusters->chosen[thread] : 0;
        uint32_t rank = 0;
        for (uint32_t other = 0; other < count; other++)
            rank += clusters->chosen[other] < colour ||
                    (clusters->chosen[other] == colour && other < thread);
        palette->colours[thread < count ? rank : thread] = colour;
        if (thread == 0) {
            palette->count = count;
            palette->is_exact = is_exact;
        }
    }
}

/* The passes: one of each, but a pass for each round. */
enum { PALETTE_CLEAR, PALETTE_SURVEY, PALETTE_ROUND, PALETTE_CONCLUDE };

PORTABLE int32_t palette_pass_count(const Indexing *indexing) {
    return PALETTE_CONCLUDE + cluster_rounds(indexing);
}

PORTABLE int32_t palette_pass_kind(const Indexing *indexing, int32_t pass) {
    return pass == palette_pass_count(indexing) - 1 ? PALETTE_CONCLUDE
                                                    : clamp32(pass, 0, PALETTE_ROUND);
}
