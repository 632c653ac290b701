/* Huffman codes of limited length, fitted to counts. */
#pragma once

#include "kernels/png_encode/symbols.h"

/* Arrays of `size` entries. At least two counts are not 0, and their sum is below 2^16. */
typedef struct {
    uint32_t size, max_bits;
    const uint32_t *counts;
    uint16_t *order; /* the symbols, from the rarest */
    uint16_t *nodes;
    uint8_t *bits;
    uint16_t *codes; /* reversed, as they are written */
} Alphabet;

/* Every symbol must be ranked before the codes are fitted. */
PORTABLE void rank_symbol(const Alphabet *alphabet, uint32_t symbol) {
    const uint32_t key = alphabet->counts[symbol] << 16 | symbol;
    uint32_t rank = 0;
    for (uint32_t other = 0; other < alphabet->size; other++)
        rank += (alphabet->counts[other] << 16 | other) < key;
    alphabet->order[rank] = (uint16_t)symbol;
    alphabet->nodes[rank] = (uint16_t)alphabet->counts[symbol];
    alphabet->bits[symbol] = 0;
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
PORTABLE void fit_codes(const Alphabet *alphabet) {
    uint32_t unused = 0;
    while (alphabet->nodes[unused] == 0)
        unused++;
    uint16_t with_length[MAX_CODE_BITS + 1] = {0}, next_code[MAX_CODE_BITS + 1] = {0};
    find_inner_depths(alphabet->nodes + unused, alphabet->size - unused);
    count_lengths(alphabet->nodes + unused, alphabet->size - unused, alphabet->max_bits,
                  with_length);

    uint32_t rank = alphabet->size;
    for (uint32_t bits = 1; bits <= alphabet->max_bits; bits++) {
        next_code[bits] = (uint16_t)((next_code[bits - 1] + with_length[bits - 1]) << 1);
        for (uint32_t count = with_length[bits]; count > 0; count--)
            alphabet->bits[alphabet->order[--rank]] = (uint8_t)bits;
    }
    for (uint32_t symbol = 0; symbol < alphabet->size; symbol++) {
        const uint32_t bits = alphabet->bits[symbol];
        if (bits > 0)
            alphabet->codes[symbol] = (uint16_t)reverse_bits(next_code[bits]++, bits);
    }
}
