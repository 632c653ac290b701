/* A Chernoff bound. From noise, the decoder reads a run of decisions whose probability is q in
 * -log2(q) bits. The moment M is the sum of q^(3/4) over all runs, which is the mean of 2^(bits/4).
 * So the chance that noise is read for over 4 * (log2(M) + K) bits is below 2^-K. */
#include "codec/video/vp8_tokens.h"

#include <glib.h>
#include <math.h>

enum { BITS_PER_DOUBLING = 4 };

/* K. It is far more bits than a header has, so no choice of probabilities beats the bound. */
enum { CERTAINTY = 12 * 1024 };

/* q^(3/4) by 256ths. The decoder's rounding can raise q by a 128th of the rest. */
static const double *branch_moments(void) {
    static double moments[257];
    static gsize is_filled;
    if (g_once_init_enter(&is_filled)) {
        for (size_t share = 0; share < G_N_ELEMENTS(moments); share++)
            moments[share] = pow(((double)share + (double)(256 - share) / 128) / 256, 0.75);
        g_once_init_leave(&is_filled, true);
    }
    return moments;
}

/* Of a decision, and of what follows each outcome. */
static double node(const double *moments, uint8_t of_zero, double after_zero, double after_one) {
    return moments[of_zero] * after_zero + moments[256 - of_zero] * after_one;
}

/* The token tree of section 13.2 from the value 2 on. No extra bit has more than an even one. */
static double large_value(const double *moments, const uint8_t *tree) {
    const double one = node(moments, 128, 1, 1), two = one * one, four = two * two;
    const double small = node(moments, tree[4], 1, node(moments, tree[5], 1, 1));
    const double largest = node(moments, tree[8], node(moments, tree[9], two * one, four),
                                node(moments, tree[10], four * one, four * four * two * one));
    return node(moments, tree[3], small,
                node(moments, tree[6], node(moments, tree[7], one, two), largest));
}

/* log2(M) of one block, in the worst context. */
static double block_doublings(const Vp8Probabilities *probabilities, int32_t plane) {
    const double *moments = branch_moments();
    const double sign = node(moments, 128, 1, 1);
    double rest[VP8_CONTEXTS] = {1, 1, 1}, after_zero = 1; /* which cannot end the block */
    for (int32_t position = VP8_COEFFICIENTS - 1; position >= (plane == VP8_PLANE_AFTER_Y2);
         position--) {
        const uint8_t(*trees)[VP8_NODES] =
            probabilities->of_zero[plane][vp8_band((uint32_t)position)];
        double tokens[VP8_CONTEXTS];
        for (int32_t context = 0; context < VP8_CONTEXTS; context++) {
            const uint8_t *tree = trees[context];
            const double value =
                node(moments, tree[2], rest[1], large_value(moments, tree) * rest[2]);
            tokens[context] = node(moments, tree[1], after_zero, sign * value);
        }
        after_zero = tokens[0];
        for (int32_t context = 0; context < VP8_CONTEXTS; context++)
            rest[context] = node(moments, trees[context][0], 1, tokens[context]);
    }
    return log2(MAX(rest[0], MAX(rest[1], rest[2])));
}

size_t vp8_token_padding(const Vp8Probabilities *probabilities, int32_t macroblocks) {
    const double with_y2 = block_doublings(probabilities, VP8_PLANE_Y2) +
                           VP8_LUMA_BLOCKS * block_doublings(probabilities, VP8_PLANE_AFTER_Y2);
    const double without = VP8_LUMA_BLOCKS * block_doublings(probabilities, VP8_PLANE_LUMA);
    /* The first partition is free to choose either kind of macroblock, or to skip it. */
    const double each = log2(3) + MAX(with_y2, without) +
                        VP8_CHROMA_BLOCKS * block_doublings(probabilities, VP8_PLANE_CHROMA);
    return (size_t)(BITS_PER_DOUBLING * (each * macroblocks + CERTAINTY) / 8);
}
