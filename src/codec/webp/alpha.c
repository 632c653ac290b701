/* The alpha of a lossy WebP whose colour the GPU writes (RFC 9649, section 2.7.1.2). libwebp would
 * take longer over it than everything else in the request together. */
#include "base/interruption.h"
#include "codec/webp/vp8l_writer.h"
#include "codec/webp/webp.h"

#include <math.h>

enum { IS_COMPRESSED = 1, BY_GRADIENT = 3 << 2 };
enum { WORD_BYTES = sizeof(uint64_t), HASH_BITS = 14, CHECKED_TOKENS = 1 << 18 };

/* Estimates, in eighths of a bit, without the distance's extra bits. */
enum { BIT = 8, NEAR_COPY_PRICE = 9 * BIT, FAR_COPY_PRICE = 10 * BIT };

/* The first distance codes of section 3.6.2.2.1: columns to the left, and rows up. */
static const int8_t NEAR[][2] = {{0, 1}, {1, 0}, {1, 1},  {-1, 1}, {0, 2},
                                 {2, 0}, {1, 2}, {-1, 2}, {2, 1},  {-2, 1}};

typedef struct {
    uint8_t *samples; /* with a word to spare */
    size_t count, width;
    Vp8lToken *tokens;
    uint32_t prices[256];
    uint32_t recent[1 << HASH_BITS];
} Matcher;

typedef struct {
    uint32_t code, length, price;
} Copy;

static uint64_t word_from(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return GUINT64_FROM_LE(word);
}

static void subtract_gradient(const Image *alpha, int32_t y, uint8_t *restrict residuals) {
    const uint8_t *row = image_row(alpha, 0, y), *above = image_row(alpha, 0, MAX(y - 1, 0));
    residuals[0] = (uint8_t)(row[0] - (y > 0 ? above[0] : 0));
    for (int32_t x = 1, width = alpha->width; x < width; x++)
        residuals[x] =
            (uint8_t)(row[x] - clamp32(row[x - 1] + (y > 0) * (above[x] - above[x - 1]), 0, 255));
}

/* By the samples that no run will take. */
static void price_literals(Matcher *matcher) {
    size_t counts[256] = {0}, all = 1;
    for (size_t at = 0; at + WORD_BYTES <= matcher->count; at += WORD_BYTES) {
        const uint8_t *samples = matcher->samples + at;
        if (word_from(samples) == word_from(samples + 1))
            continue;
        for (size_t index = 0; index < WORD_BYTES; index++)
            counts[samples[index]]++;
        all += WORD_BYTES;
    }
    for (size_t sample = 0; sample < 256; sample++)
        matcher->prices[sample] =
            (uint32_t)MAX(BIT * log2((double)all / ((double)counts[sample] + 1)), BIT);
}

static void try_copy(const Matcher *matcher, size_t at, size_t distance, Copy copy, Copy *best) {
    const uint8_t *samples = matcher->samples + at;
    if (distance == 0 || distance > at ||
        (uint32_t)word_from(samples) != (uint32_t)word_from(samples - distance))
        return;
    const uint32_t most = (uint32_t)MIN(matcher->count - at, VP8L_MAX_LENGTH);
    for (uint64_t difference = 0; difference == 0 && copy.length < most;) {
        difference = word_from(samples + copy.length) ^ word_from(samples + copy.length - distance);
        copy.length += difference ? (uint32_t)__builtin_ctzll(difference) / 8 : WORD_BYTES;
    }
    copy.length = MIN(copy.length, most);
    /* A sample is taken to be worth two bits. */
    if (best->length == 0 ||
        2 * BIT * copy.length + best->price > 2 * BIT * best->length + copy.price)
        *best = copy;
}

static Copy find_copy(Matcher *matcher, size_t at) {
    Copy best = {0};
    for (uint32_t index = 0; index < G_N_ELEMENTS(NEAR) && best.length < VP8L_MAX_LENGTH / 16;
         index++) {
        const int64_t distance = NEAR[index][0] + NEAR[index][1] * (int64_t)matcher->width;
        try_copy(matcher, at, (size_t)MAX(distance, 0),
                 (Copy){index + 1, 0, NEAR_COPY_PRICE + 2 * index}, &best);
    }
    const uint64_t six_samples = word_from(matcher->samples + at) << 16;
    uint32_t *recent =
        &matcher->recent[six_samples * UINT64_C(0x9e3779b97f4a7c15) >> (64 - HASH_BITS)];
    const uint32_t distance = (uint32_t)at - *recent, code = distance + VP8L_NEAR_CODES;
    *recent = (uint32_t)at;
    if (code < VP8L_MAX_DISTANCE_CODE)
        try_copy(matcher, at, distance,
                 (Copy){code, 0, FAR_COPY_PRICE + BIT * (g_bit_storage(code) - 2)}, &best);
    return best;
}

static bool copy_pays(const Matcher *matcher, size_t at, Copy copy) {
    uint32_t literals = 0;
    for (uint32_t index = 0; index < copy.length && literals <= copy.price; index++)
        literals += matcher->prices[matcher->samples[at + index]];
    return literals > copy.price;
}

static GBytes *compress(Matcher *matcher, const Image *alpha, uint8_t method, GError **error) {
    for (int32_t y = 0; y < alpha->height; y++) {
        uint8_t *row = matcher->samples + (size_t)y * matcher->width;
        if (method & BY_GRADIENT)
            subtract_gradient(alpha, y, row);
        else
            memcpy(row, image_row(alpha, 0, y), matcher->width);
    }
    price_literals(matcher);
    memset(matcher->recent, 0, sizeof matcher->recent);
    size_t tokens = 0;
    for (size_t at = 0; at < matcher->count;) {
        if (tokens % CHECKED_TOKENS == 0 && interrupted(error))
            return NULL;
        const Copy copy = find_copy(matcher, at);
        const bool copies = copy_pays(matcher, at, copy);
        matcher->tokens[tokens++] =
            copies ? vp8l_copy(copy.code, copy.length) : matcher->samples[at];
        at += copies ? copy.length : 1;
    }
    FileBuffer output = {0};
    if (!file_buffer_reserve(&output, 1, error))
        return NULL;
    output.data[output.size++] = method;
    if (vp8l_write(matcher->tokens, tokens, &output, error))
        return file_buffer_steal(&output);
    g_free(output.data);
    return NULL;
}

static bool is_opaque(const Image *alpha) {
    for (int32_t y = 0; y < alpha->height; y++) {
        const uint8_t *row = image_row(alpha, 0, y);
        if (row[0] != UINT8_MAX || memcmp(row, row + 1, (size_t)alpha->width - 1) != 0)
            return false;
    }
    return true;
}

/* Soft edges are smaller as differences, and hard ones as they are. */
GBytes *webp_format_encode_alpha(const Image *alpha, GError **error) {
    if (is_opaque(alpha))
        return g_bytes_new(NULL, 0);
    const size_t count = (size_t)alpha->width * (size_t)alpha->height;
    g_autofree Matcher *matcher = g_new(Matcher, 1);
    g_autofree uint8_t *samples = matcher->samples = g_try_malloc0(count + WORD_BYTES);
    g_autofree Vp8lToken *tokens = matcher->tokens = g_try_new(Vp8lToken, count);
    matcher->count = count;
    matcher->width = (size_t)alpha->width;
    if (!samples || !tokens) {
        refuse_for_memory(FORMAT_WEBP, error);
        return NULL;
    }
    g_autoptr(GBytes) plain = compress(matcher, alpha, IS_COMPRESSED, error);
    g_autoptr(GBytes) filtered =
        plain ? compress(matcher, alpha, IS_COMPRESSED | BY_GRADIENT, error) : NULL;
    if (!filtered)
        return NULL;
    return g_bytes_ref(g_bytes_get_size(plain) <= g_bytes_get_size(filtered) ? plain : filtered);
}
