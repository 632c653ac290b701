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

/* Returns where the output ends. */
static uint32_t expand(Encoded codes, uint32_t root_bits, uint8_t *output, uint32_t limit,
                       GError **error) {
    const uint32_t clear = 1u << root_bits, first_free = clear + 2;
    String strings[CODES + 1];
    for (uint32_t root = 0; root < clear; root++)
        strings[root] = (String){root % ROOTS, 1};
    /* The code that the next one completes; at first none, for which the end code's place serves. */
    uint32_t newest = first_free - 1, width = root_bits + 1, end = ROOTS;
    for (size_t bit = 0, turn = 1; end < limit && bit + width <= 8 * codes.size; turn++) {
        const uint32_t code = code_at(codes.data, bit, width);
        bit += width;
        if (turn % CODES == 0 && interrupted(error))
            break;
        if (code == clear) {
            newest = first_free - 1;
            width = root_bits + 1;
            continue;
        }
        if (code > newest || code == clear + 1)
            break;
        const String string = strings[code];
        copy_string(output, end, string);
        /* That string ends with its own first byte, which was not there yet. */
        if (code == newest)
            output[end + string.length - 1] = output[end];
        newest += newest < CODES;
        strings[newest] = (String){end, string.length + 1};
        width += newest >= 1u << width && width < MAX_BITS;
        end += string.length;
    }
    return MIN(end, limit);
}

bool lzw_decode(Encoded blocks, int32_t root_bits, size_t wanted, LzwPicture *picture,
                GError **error) {
    uint8_t *memory = g_try_malloc(lzw_decoder_bytes(blocks, wanted));
    *picture = (LzwPicture){.memory = memory};
    if (!memory)
        return refuse_for_memory(FORMAT_GIF, error);
    picture->indices = memory + ROOTS;
    if (root_bits >= MAX_BITS)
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
