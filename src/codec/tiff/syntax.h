/* The numbers and entries of a TIFF's directories, without libtiff. */
#pragma once

#include "codec/library.h"

/* An entry is a tag and a type of two bytes each, then a count and a value of one word each. */
enum { ENTRY_TYPE = 2, ENTRY_COUNT = 4 };

typedef struct {
    Encoded input;
    bool big_endian;
    size_t word_bytes, count_bytes, entry_bytes;
} Syntax;

static inline Syntax syntax_of(Encoded input) {
    bool is_bigtiff = input.data[2] == '+' || input.data[3] == '+';
    return (Syntax){.input = input,
                    .big_endian = input.data[0] == 'M',
                    .word_bytes = is_bigtiff ? 8 : 4,
                    .count_bytes = is_bigtiff ? 8 : 2,
                    .entry_bytes = is_bigtiff ? 20 : 12};
}

/* 0 beyond the end of the file. */
static inline uint64_t number_at(const Syntax *syntax, uint64_t offset, size_t bytes) {
    if (offset > syntax->input.size || bytes > syntax->input.size - offset)
        return 0;
    uint64_t number = 0;
    for (size_t index = 0; index < bytes; index++)
        number = number << 8 |
                 syntax->input.data[offset + (syntax->big_endian ? index : bytes - 1 - index)];
    return number;
}

static inline uint64_t entry_at(const Syntax *syntax, uint64_t directory, uint64_t index) {
    return directory + syntax->count_bytes + index * syntax->entry_bytes;
}

/* 0 if no whole directory is there. */
static inline uint64_t count_entries(const Syntax *syntax, uint64_t directory) {
    uint64_t count = directory ? number_at(syntax, directory, syntax->count_bytes) : 0;
    bool fits = count <= UINT16_MAX && entry_at(syntax, directory, count) <= syntax->input.size;
    return fits ? count : 0;
}

static inline uint64_t first_directory(const Syntax *syntax) {
    return number_at(syntax, syntax->word_bytes, syntax->word_bytes);
}

static inline uint64_t entry_value(const Syntax *syntax, uint64_t entry) {
    return entry + ENTRY_COUNT + syntax->word_bytes;
}

/* Of each of the entry's values (TIFF 6.0, section 2, and BigTIFF); 0 for an unknown type. */
static inline size_t value_bytes(const Syntax *syntax, uint64_t entry) {
    static const uint8_t BYTES[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8};
    const uint64_t type = number_at(syntax, entry + ENTRY_TYPE, 2);
    return type < sizeof BYTES ? BYTES[type] : 0;
}
