/* Dominant colours, by k-means over a sample of the pixels. The sample is first gathered in cubes
 * of colour, which leaves some hundreds of points. */
#include "measure/subject.h"

#include <stdlib.h>

enum { MOST_COLOURS = 5, ROUNDS = 12, CUBE_BITS = 4, CUBES = 1 << 3 * CUBE_BITS };

/* Colours that are nearer than this, in levels, are one. */
static const double LEAST_DISTANCE = 24;
static const double LEAST_SHARE = 0.005;

typedef struct {
    double weight; /* the sum of alpha */
    double colour[3];
} Cluster;

/* Single pixels, since means would be colours that the image does not have. */
static void lower(Subject *subject, View *readings) {
    readings[0] = subject_shrink(subject, RESAMPLE_NEAREST);
}

static void absorb(Cluster *cluster, const Cluster *other) {
    cluster->weight += other->weight;
    const double share = other->weight / cluster->weight;
    for (int32_t channel = 0; channel < 3; channel++)
        cluster->colour[channel] += (other->colour[channel] - cluster->colour[channel]) * share;
}

static int32_t gather_points(const Image *sample, Cluster *points) {
    for (int32_t y = 0; y < sample->height; y++) {
        for (int32_t x = 0; x < sample->width; x++) {
            Cluster pixel = {.weight = image_row(sample, 3, y)[x]};
            int32_t cube = 0;
            for (int32_t channel = 0; channel < 3; channel++) {
                const uint8_t level = image_row(sample, channel, y)[x];
                pixel.colour[channel] = level;
                cube = cube << CUBE_BITS | level >> (8 - CUBE_BITS);
            }
            if (pixel.weight > 0)
                absorb(&points[cube], &pixel);
        }
    }
    int32_t count = 0;
    for (int32_t cube = 0; cube < CUBES; cube++) {
        if (points[cube].weight > 0)
            points[count++] = points[cube];
    }
    return count;
}

typedef struct {
    int32_t index;
    double squared_distance;
} Nearest;

static Nearest find_nearest(const Cluster *point, const Cluster *clusters, int32_t count) {
    Nearest nearest = {0, 3 * UINT8_MAX * UINT8_MAX + 1};
    for (int32_t index = 0; index < count; index++) {
        double squares = 0;
        for (int32_t channel = 0; channel < 3; channel++) {
            const double apart = point->colour[channel] - clusters[index].colour[channel];
            squares += apart * apart;
        }
        if (squares < nearest.squared_distance)
            nearest = (Nearest){index, squares};
    }
    return nearest;
}

/* Each is the point that the earlier ones serve worst. */
static int32_t choose_seeds(const Cluster *points, int32_t count, Cluster *clusters) {
    int32_t seeds = 0;
    for (; seeds < MIN(count, MOST_COLOURS); seeds++) {
        double worst = -1;
        for (const Cluster *point = points; point < points + count; point++) {
            const double error =
                point->weight * find_nearest(point, clusters, seeds).squared_distance;
            if (error > worst)
                clusters[seeds] = *point;
            worst = MAX(worst, error);
        }
    }
    return seeds;
}

static int compare_weights(const void *left, const void *right) {
    const double one = ((const Cluster *)left)->weight, other = ((const Cluster *)right)->weight;
    return (one < other) - (one > other);
}

/* Moves each cluster to the mean of its points, and merges those that have come too near. */
static int32_t refine(const Cluster *points, int32_t count, Cluster *clusters, int32_t seeds) {
    Cluster means[MOST_COLOURS] = {0};
    for (const Cluster *point = points; point < points + count; point++)
        absorb(&means[find_nearest(point, clusters, seeds).index], point);
    int32_t kept = 0;
    for (const Cluster *mean = means; mean < means + seeds; mean++) {
        const Nearest nearest = find_nearest(mean, clusters, kept);
        if (mean->weight > 0 && nearest.squared_distance < LEAST_DISTANCE * LEAST_DISTANCE)
            absorb(&clusters[nearest.index], mean);
        else if (mean->weight > 0)
            clusters[kept++] = *mean;
    }
    return kept;
}

static json_t *conclude(const Measuring *measuring G_GNUC_UNUSED, const Image *readings) {
    g_autofree Cluster *points = g_new0(Cluster, CUBES);
    const int32_t count = gather_points(readings, points);
    Cluster clusters[MOST_COLOURS] = {0};
    int32_t found = choose_seeds(points, count, clusters);
    for (int32_t round = 0; round < ROUNDS; round++)
        found = refine(points, count, clusters, found);
    qsort(clusters, (size_t)found, sizeof *clusters, compare_weights);
    double total = 0;
    for (int32_t index = 0; index < found; index++)
        total += clusters[index].weight;
    json_t *list = json_array();
    for (int32_t index = 0; index < found && clusters[index].weight >= LEAST_SHARE * total;
         index++) {
        const double *colour = clusters[index].colour;
        json_t *text = json_sprintf("%02lx%02lx%02lx", lround(colour[0]), lround(colour[1]),
                                    lround(colour[2]));
        json_array_append_new(list, json_pack("{so sf}", "color", text, "share",
                                              round(clusters[index].weight / total * 1000) / 1000));
    }
    return list;
}

const Measure MEASURE_COLOURS = {"colors", lower, conclude};
