#include "codec/webp/vp8l_writer.h"

#include <stdlib.h>

enum { LITERALS = 256, GREEN_SYMBOLS = LITERALS + 24, DISTANCE_SYMBOLS = 40, LENGTH_SYMBOLS = 19 };
enum { MAX_CODE_BITS = 15, MAX_LENGTH_CODE_BITS = 7, FEW_ZEROS = 17, MANY_ZEROS = 18 };
enum { MAX_TABLE_BYTES = 1024 };

typedef struct {
    uint32_t size;
    uint32_t counts[GREEN_SYMBOLS];
    uint8_t lengths[GREEN_SYMBOLS];
    uint16_t codes[GREEN_SYMBOLS]; /* reversed, as they are written */
    uint64_t extra_bits;
} PrefixCode;

typedef struct {
    bool only_counts; /* the symbols, and writes nothing */
    uint8_t *next;
    uint64_t pending;
    uint32_t pending_bits;
} BitWriter;

static void put_bits(BitWriter *writer, uint32_t value, uint32_t count) {
    writer->pending |= (uint64_t)value << writer->pending_bits;
    for (writer->pending_bits += count; writer->pending_bits >= 8; writer->pending_bits -= 8) {
        *writer->next++ = (uint8_t)writer->pending;
        writer->pending >>= 8;
    }
}

static void put_symbol(BitWriter *writer, PrefixCode *code, uint32_t symbol, uint32_t extra,
                       uint32_t extra_bits) {
    if (!writer->only_counts) {
        put_bits(writer, code->codes[symbol], code->lengths[symbol]);
        put_bits(writer, extra, extra_bits);
    } else {
        code->counts[symbol]++;
        code->extra_bits += extra_bits;
    }
}

/* Section 3.6.2.2: a number from 0, by its top two bits. */
static void put_number(BitWriter *writer, PrefixCode *code, uint32_t first_symbol,
                       uint32_t number) {
    const uint32_t extra_bits = MAX(g_bit_storage(number), 2) - 2;
    put_symbol(writer, code, first_symbol + 2 * extra_bits + (number >> extra_bits),
               number % (1u << extra_bits), extra_bits);
}

typedef struct {
    uint64_t weight;
    uint32_t symbol, parent;
} TreeNode;

static int compare_leaves(const void *left, const void *right) {
    const TreeNode *one = left, *other = right;
    return one->weight != other->weight ? (one->weight > other->weight ? 1 : -1)
                                        : (int)one->symbol - (int)other->symbol;
}

/* Huffman's tree, with no weight below `floor`. Returns the longest length. */
static uint32_t grow_tree(PrefixCode *code, uint32_t floor) {
    TreeNode nodes[2 * GREEN_SYMBOLS];
    uint32_t leaves = 0, longest = 0;
    for (uint32_t symbol = 0; symbol < code->size; symbol++) {
        /* A code needs two symbols. */
        if (code->counts[symbol] > 0 || leaves + code->size - symbol <= 2)
            nodes[leaves++] = (TreeNode){MAX(code->counts[symbol], floor), symbol, 0};
    }
    qsort(nodes, leaves, sizeof *nodes, compare_leaves);
    for (uint32_t next = leaves, leaf = 0, inner = leaves; next + 1 < 2 * leaves; next++) {
        nodes[next] = (TreeNode){0};
        for (int child = 0; child < 2; child++) {
            const bool takes_leaf =
                leaf < leaves && (inner == next || nodes[leaf].weight <= nodes[inner].weight);
            TreeNode *taken = &nodes[takes_leaf ? leaf++ : inner++];
            taken->parent = next;
            nodes[next].weight += taken->weight;
        }
    }
    for (uint32_t leaf = 0; leaf < leaves; leaf++) {
        uint8_t length = 0;
        for (uint32_t node = leaf; nodes[node].parent > 0; node = nodes[node].parent)
            length++;
        code->lengths[nodes[leaf].symbol] = length;
        longest = MAX(longest, length);
    }
    return longest;
}

/* Returns the bits that its symbols will take. */
static uint64_t fit_code(PrefixCode *code, uint32_t max_bits) {
    for (uint32_t floor = 1; grow_tree(code, floor) > max_bits;)
        floor *= 2;
    uint64_t bits = code->extra_bits;
    for (uint32_t length = 1, next = 0; length <= max_bits; length++, next *= 2) {
        for (uint32_t symbol = 0; symbol < code->size; symbol++) {
            if (code->lengths[symbol] != length)
                continue;
            for (uint32_t bit = 0; bit < length; bit++)
                code->codes[symbol] |= (uint16_t)((next >> bit & 1) << (length - 1 - bit));
            next++;
            bits += (uint64_t)length * code->counts[symbol];
        }
    }
    return bits;
}

static void put_lengths(BitWriter *writer, PrefixCode *length_code, const PrefixCode *code) {
    for (uint32_t symbol = 0, zeros; symbol < code->size; symbol += zeros < 3 ? 1 : zeros) {
        for (zeros = 0;
             zeros < 138 && symbol + zeros < code->size && code->lengths[symbol + zeros] == 0;)
            zeros++;
        if (zeros < 3)
            put_symbol(writer, length_code, code->lengths[symbol], 0, 0);
        else if (zeros < 11)
            put_symbol(writer, length_code, FEW_ZEROS, zeros - 3, 3);
        else
            put_symbol(writer, length_code, MANY_ZEROS, zeros - 11, 7);
    }
}

/* Section 3.7.2.1.2. */
static void put_code(BitWriter *writer, const PrefixCode *code) {
    static const uint8_t ORDER[LENGTH_SYMBOLS] = {17, 18, 0, 1,  2,  3,  4,  5,  16, 6,
                                                  7,  8,  9, 10, 11, 12, 13, 14, 15};
    PrefixCode length_code = {.size = LENGTH_SYMBOLS};
    put_lengths(&(BitWriter){.only_counts = true}, &length_code, code);
    fit_code(&length_code, MAX_LENGTH_CODE_BITS);
    put_bits(writer, (LENGTH_SYMBOLS - 4) << 1, 5);
    for (uint32_t index = 0; index < LENGTH_SYMBOLS; index++)
        put_bits(writer, length_code.lengths[ORDER[index]], 3);
    put_bits(writer, 0, 1); /* every symbol's length follows */
    put_lengths(writer, &length_code, code);
}

static void put_tokens(BitWriter *writer, const Vp8lToken *tokens, size_t count, PrefixCode *green,
                       PrefixCode *distance) {
    for (const Vp8lToken *token = tokens; token < tokens + count; token++) {
        if (*token < LITERALS) {
            put_symbol(writer, green, *token, 0, 0);
        } else {
            put_number(writer, green, LITERALS, *token % VP8L_MAX_LENGTH);
            put_number(writer, distance, 0, *token / VP8L_MAX_LENGTH - 1);
        }
    }
}

bool vp8l_write(const Vp8lToken *tokens, size_t count, FileBuffer *output, GError **error) {
    PrefixCode green = {.size = GREEN_SYMBOLS}, distance = {.size = DISTANCE_SYMBOLS};
    put_tokens(&(BitWriter){.only_counts = true}, tokens, count, &green, &distance);
    const uint64_t bits = fit_code(&green, MAX_CODE_BITS) + fit_code(&distance, MAX_CODE_BITS);
    if (!file_buffer_reserve(output, bits / 8 + MAX_TABLE_BYTES, error))
        return false;
    BitWriter writer = {.next = output->data + output->size};
    put_bits(&writer, 0, 3); /* no transform, colour cache or further codes */
    put_code(&writer, &green);
    put_bits(&writer, 0x111, 12); /* red, blue and alpha are always 0 */
    put_code(&writer, &distance);
    put_tokens(&writer, tokens, count, &green, &distance);
    put_bits(&writer, 0, 7);
    output->size = (size_t)(writer.next - output->data);
    return true;
}
