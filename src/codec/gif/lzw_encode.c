#include "base/interruption.h"
#include "codec/gif/lzw.h"

enum { MAX_BITS = 12, CODES = 1 << MAX_BITS, SLOT_BITS = 14, SLOTS = 1 << SLOT_BITS };
enum { BLOCK_BYTES = 255, ROWS_PER_CHECK = 64 };

typedef struct {
    /* A string's prefix and last index above its code; 0 if the slot is free. */
    uint32_t slots[SLOTS];
    const uint8_t *roots;
    uint32_t root_bits, next_code, width;
    uint64_t bits;
    uint32_t bit_count;
    uint8_t *end;
} Coder;

static size_t largest_codes(const Image *indices) {
    const size_t pixels = (size_t)indices->width * (size_t)indices->height;
    return (pixels + pixels / (CODES / 2) + 3) * MAX_BITS / 8 + 2 * sizeof(uint64_t);
}

size_t lzw_largest_size(const Image *indices) {
    return largest_codes(indices) + largest_codes(indices) / BLOCK_BYTES + 2;
}

static inline void put_code(Coder *coder, uint32_t code) {
    coder->bits |= (uint64_t)code << coder->bit_count;
    coder->bit_count += coder->width;
    const uint64_t bytes = GUINT64_TO_LE(coder->bits);
    memcpy(coder->end, &bytes, sizeof bytes);
    coder->end += coder->bit_count / 8;
    coder->bits >>= coder->bit_count & ~7u;
    coder->bit_count %= 8;
}

static void start_table(Coder *coder) {
    put_code(coder, 1u << coder->root_bits);
    memset(coder->slots, 0, sizeof coder->slots);
    coder->next_code = (1u << coder->root_bits) + 2;
    coder->width = coder->root_bits + 1;
}

/* A decoder makes an entry for every code, and widens when the next might not fit. */
static inline void put_string(Coder *coder, uint32_t code) {
    put_code(coder, code);
    coder->width += coder->next_code++ == 1u << coder->width && coder->width < MAX_BITS;
}

/* Returns the code of the string that is still open. */
static uint32_t code_run(Coder *coder, uint32_t string, const uint8_t *indices, int32_t count) {
    for (int32_t x = 0; x < count; x++) {
        const uint32_t key = string << 8 | indices[x];
        uint32_t slot = key * 2654435761u >> (32 - SLOT_BITS);
        while (coder->slots[slot] && coder->slots[slot] >> MAX_BITS != key)
            slot = (slot + 1) % SLOTS;
        if (coder->slots[slot]) {
            string = coder->slots[slot] % CODES;
            continue;
        }
        coder->slots[slot] = key << MAX_BITS | coder->next_code;
        put_string(coder, string);
        if (coder->next_code == CODES)
            start_table(coder);
        string = coder->roots[indices[x]];
    }
    return string;
}

/* The codes lie far enough ahead that no block overtakes them. */
static void put_blocks(FileBuffer *output, const uint8_t *codes, size_t size) {
    for (size_t offset = 0; offset < size; offset += BLOCK_BYTES) {
        const size_t count = MIN(size - offset, BLOCK_BYTES);
        output->data[output->size] = (uint8_t)count;
        memmove(output->data + output->size + 1, codes + offset, count);
        output->size += 1 + count;
    }
    output->data[output->size++] = 0;
}

bool lzw_encode(const Image *indices, const uint8_t *roots, int32_t root_bits, FileBuffer *output,
                GError **error) {
    if (!file_buffer_reserve(output, lzw_largest_size(indices), error))
        return false;
    uint8_t *codes =
        output->data + output->size + lzw_largest_size(indices) - largest_codes(indices);
    Coder coder = {.roots = roots,
                   .root_bits = (uint32_t)root_bits,
                   .width = (uint32_t)root_bits + 1,
                   .end = codes};
    start_table(&coder);
    uint32_t string = roots[indices->data[0]];
    for (int32_t y = 0; y < indices->height; y++) {
        if (y % ROWS_PER_CHECK == 0 && interrupted(error))
            return false;
        const int32_t first = y == 0;
        string = code_run(&coder, string, image_row(indices, 0, y) + first, indices->width - first);
    }
    put_string(&coder, string);
    put_code(&coder, (1u << root_bits) + 1);
    put_blocks(output, codes, (size_t)(coder.end - codes) + (coder.bit_count > 0));
    return true;
}
