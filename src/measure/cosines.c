#include "measure/cosines.h"

/* By Chebyshev's recurrence, which needs one cosine for all the multiples of an angle. */
static void fill_basis(int32_t position, int32_t size, double phase, double basis[COSINES_MAX]) {
    basis[0] = 1;
    basis[1] = cos(G_PI * (position + phase) / size);
    for (int32_t term = 2; term < COSINES_MAX; term++)
        basis[term] = 2 * basis[1] * basis[term - 1] - basis[term - 2];
}

Cosines cosines_of(const SmallPlane *plane, double phase) {
    double across[MINIATURE_SIDE][COSINES_MAX], down[COSINES_MAX];
    for (int32_t x = 0; x < plane->width; x++)
        fill_basis(x, plane->width, phase, across[x]);
    Cosines cosines = {0};
    const double *sample = plane->samples, share = 1.0 / (plane->width * plane->height);
    for (int32_t y = 0; y < plane->height; y++) {
        double row[COSINES_MAX] = {0};
        for (int32_t x = 0; x < plane->width; x++, sample++) {
            for (int32_t i = 0; i < COSINES_MAX; i++)
                row[i] += *sample * across[x][i];
        }
        fill_basis(y, plane->height, phase, down);
        for (int32_t j = 0; j < COSINES_MAX; j++) {
            for (int32_t i = 0; i < COSINES_MAX; i++)
                cosines.terms[j][i] += row[i] * (down[j] * share);
        }
    }
    return cosines;
}
