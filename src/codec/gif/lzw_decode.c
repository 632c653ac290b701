/* Every string has been written before, so a code is a copy from earlier output. The roots are
 * copied from a row of all bytes in front of it. */
#include "base/interruption.h"
#include "codec/gif/lzw.h"

enum { MAX_BITS = 12, CODES = 1 << MAX_BITS, ROOTS = 256, CHUNK = 16, SLACK = CODES + 2 * CHUNK };

typedef struct {
    uint32_t start, length;
} String;

size_t lzw_decoder_bytes(Encoded blocks, size_t wanted) {
    return ROOTS + wanted + SLACK + blocks.size + sizeof(uint32_t);
}

static size_t join_blocks(Encoded blocks, uint8_t *joined) {
    size_t size = 0;
    for (size_t offset = 0; offset < blocks.size; offset += 1 + (size_t)blocks.data[offset]) {
        const size_t count = MIN(blocks.data[offset], blocks.size - offset - 1);
        memcpy(joined + size, blocks.data + offset + 1, count);
        size += count;
    }
    memset(joined + size, 0, sizeof(uint32_t));
    return size;
}

static inline uint32_t code_at(const uint8_t *codes, size_t bit, uint32_t width) {
    uint32_t word;
    memcpy(&word, codes + bit / 8, sizeof word);
    return GUINT32_FROM_LE(word) >> bit % 8 & ((1u << width) - 1);
}

static inline void copy_string(uint8_t *output, uint32_t end, String string) {
    uint32_t copied = 0;
    do {
        memmove(output + end + copied, output + string.start + copied, CHUNK);
        copied += CHUNK;
    } while (copied < string.length);
}

typedef struct {
    String strings[CODES + 1];
    uint32_t clear;
    /* The code that the next one completes. At first none, for which the end code's place serves.
     */
    uint32_t newest;
    uint32_t end; /* of the output */
    size_t bit;
} Expander;

/* Takes up to `count` codes of one width. Returns one that stands for no string, or else CODES. */
static uint32_t expand_run(Expander *expander, const uint8_t *codes, uint32_t width, size_t count,
                           uint8_t *output, uint32_t limit) {
    const uint32_t clear = expander->clear, step = expander->newest < CODES;
    uint32_t newest = expander->newest, end = expander->end, stop = CODES;
    size_t bit = expander->bit;
    for (const size_t last = bit + count * width; bit < last && end < limit; bit += width) {
        const uint32_t code = code_at(codes, bit, width);
        const String string = expander->strings[code];
        if (G_UNLIKELY(code - clear < 2 || code > newest)) {
            stop = code;
            bit += width;
            break;
        }
        copy_string(output, end, string);
        /* That string ends with its own first byte, which was not there yet. */
        if (code == newest)
            output[end + string.length - 1] = output[end];
        newest += step;
        expander->strings[newest] = (String){end, string.length + 1};
        end += string.length;
    }
    expander->newest = newest;
    expander->end = end;
    expander->bit = bit;
    return stop;
}

/* Returns where the output ends. */
static uint32_t expand(Encoded codes, uint32_t root_bits, uint8_t *output, uint32_t limit,
                       GError **error) {
    const uint32_t clear = 1u << root_bits;
    Expander expander = {.clear = clear, .newest = clear + 1, .end = ROOTS};
    for (uint32_t root = 0; root < clear; root++)
        expander.strings[root] = (String){root % ROOTS, 1};
    while (expander.end < limit && !interrupted(error)) {
        const uint32_t width = MIN(g_bit_storage(expander.newest), MAX_BITS);
        const size_t count = MIN(expander.newest < CODES ? (1u << width) - expander.newest : CODES,
                                 (8 * codes.size - expander.bit) / width);
        const uint32_t stop = expand_run(&expander, codes.data, width, count, output, limit);
        if (stop == clear)
            expander.newest = clear + 1;
        else if (stop != CODES || count == 0)
            break;
    }
    return MIN(expander.end, limit);
}

bool lzw_decode(Encoded blocks, int32_t root_bits, size_t wanted, LzwPicture *picture,
                GError **error) {
    uint8_t *memory = g_try_malloc(lzw_decoder_bytes(blocks, wanted));
    *picture = (LzwPicture){.memory = memory};
    if (!memory)
        return refuse_for_memory(FORMAT_GIF, error);
    picture->indices = memory + ROOTS;
    if (root_bits < 1 || root_bits >= MAX_BITS)
        return true;
    for (uint32_t root = 0; root < ROOTS; root++)
        memory[root] = (uint8_t)root;
    uint8_t *joined = memory + ROOTS + wanted + SLACK;
    const Encoded codes = {joined, join_blocks(blocks, joined)};
    GError *interruption = NULL;
    picture->count =
        expand(codes, (uint32_t)root_bits, memory, (uint32_t)(ROOTS + wanted), &interruption) -
        ROOTS;
    if (interruption)
        g_propagate_error(error, interruption);
    return !interruption;
}
