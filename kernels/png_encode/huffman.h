/* Huffman codes of limited length, fitted to counts. */
#pragma once

#include "kernels/png_encode/symbols.h"

/* For each length: how many codes have it, how many are no longer, and the first of them. */
typedef struct {
    uint16_t with_length[MAX_CODE_BITS + 1], through[MAX_CODE_BITS + 1],
        first_codes[MAX_CODE_BITS + 1];
    uint32_t members[MAX_CODE_BITS][(LITERAL_SYMBOLS + 31) / 32]; /* a bit for each symbol */
} CodeShape;

/* Arrays of `size` entries. At least two counts are not 0, and their sum is below 2^16. */
typedef struct {
    uint32_t size, max_bits;
    const uint32_t *counts;
    uint16_t *ranks; /* from the rarest */
    uint16_t *nodes;
    uint8_t *bits;
    uint16_t *codes; /* reversed, as they are written */
    CodeShape *shape;
} Alphabet;

/* Fitting is four phases: rank_symbol, shape_code, give_length and give_code. Symbols are shared
 * among threads in any way. */

PORTABLE void rank_symbol(const Alphabet *alphabet, uint32_t symbol) {
    const uint32_t count = alphabet->counts[symbol];
    uint32_t rank = 0;
    for (uint32_t other = 0; other < alphabet->size; other++)
        rank += alphabet->counts[other] < count + (other < symbol);
    alphabet->ranks[symbol] = (uint16_t)rank;
    alphabet->nodes[rank] = (uint16_t)count;
}

/* Moffat and Katajainen's method, in place: from rising weights of the leaves to the depths of the
 * `leaves` - 1 inner nodes, of which the root is last. */
PORTABLE void find_inner_depths(uint16_t *nodes, uint32_t leaves) {
    uint32_t leaf = 0, inner = 0;
    for (uint32_t next = 0; next + 1 < leaves; next++) {
        uint32_t weight = 0;
        for (int child = 0; child < 2; child++) {
            if (leaf == leaves || (inner < next && nodes[inner] < nodes[leaf])) {
                weight += nodes[inner];
                nodes[inner++] = (uint16_t)next;
            } else {
                weight += nodes[leaf++];
            }
        }
        nodes[next] = (uint16_t)weight;
    }
    nodes[leaves - 2] = 0;
    for (uint32_t node = leaves - 2; node-- > 0;)
        nodes[node] = (uint16_t)(nodes[nodes[node]] + 1);
}

/* Grows the tree from the root, where each inner node turns a leaf into two. One that would go too
 * deep splits the deepest leaf that can be split, so the code stays complete. */
PORTABLE void count_lengths(const uint16_t *depths, uint32_t leaves, uint32_t max_bits,
                            uint16_t *with_length) {
    with_length[0] = 1;
    for (uint32_t node = leaves - 1; node-- > 0;) {
        uint32_t depth = least(depths[node], max_bits - 1);
        while (with_length[depth] == 0)
            depth--;
        with_length[depth]--;
        with_length[depth + 1] += 2;
    }
}

/* For one thread. */
PORTABLE void shape_code(const Alphabet *alphabet) {
    CodeShape *shape = alphabet->shape;
    uint32_t unused = 0;
    for (uint32_t step = 256; step > 0; step /= 2)
        unused +=
            unused + step < alphabet->size && alphabet->nodes[unused + step - 1] == 0 ? step : 0;
    memset(shape, 0, sizeof *shape);
    find_inner_depths(alphabet->nodes + unused, alphabet->size - unused);
    count_lengths(alphabet->nodes + unused, alphabet->size - unused, alphabet->max_bits,
                  shape->with_length);
    for (uint32_t bits = 1, code = 0, through = 0; bits <= MAX_CODE_BITS; bits++) {
        shape->first_codes[bits] = (uint16_t)code;
        code = (code + shape->with_length[bits]) << 1;
        shape->through[bits] = (uint16_t)(through += shape->with_length[bits]);
    }
}

PORTABLE void give_length(const Alphabet *alphabet, uint32_t symbol) {
    const uint32_t more_frequent = alphabet->size - 1 - alphabet->ranks[symbol];
    uint32_t bits = 1;
    UNROLLED
    for (uint32_t shorter = 1; shorter < MAX_CODE_BITS; shorter++)
        bits += alphabet->shape->through[shorter] <= more_frequent;
    const bool is_used = alphabet->counts[symbol] > 0;
    alphabet->bits[symbol] = (uint8_t)(is_used ? bits : 0);
    if (is_used)
        shared_or(&alphabet->shape->members[bits - 1][symbol / 32], 1u << symbol % 32);
}

PORTABLE void give_code(const Alphabet *alphabet, uint32_t symbol) {
    const uint32_t bits = alphabet->bits[symbol];
    if (bits > 0)
        alphabet->codes[symbol] = (uint16_t)reverse_bits(
            alphabet->shape->first_codes[bits] +
                count_bits_before(alphabet->shape->members[bits - 1], symbol),
            bits);
}
