/* What an AC scan of a progression holds of one block (Annex G.1.2 of the standard).
 *
 * First come the block's symbols, each followed by the correction bits of the coefficients that it
 * passed. Unless those reach the end of the band, the block then belongs to a run of ends of band.
 * The run's code stands in its first block, and each block's remaining corrections follow. */
#pragma once

#include "kernels/jpeg_encode/entropy.h"

/* A progression drops at least one bit at first, so no value has more than nine. */
enum { BAND_SYMBOLS = 16 * 10 };

/* Symbols are either counted or written. */
typedef struct {
    uint32_t *counts; /* by 16 times the value's bits plus the zeros before it */
    BitWriter *writer;
    const uint32_t *codes;
} SymbolSink;

/* The low `count` bits wait for the next symbol. */
typedef struct {
    uint64_t bits;
    uint32_t count;
} Corrections;

typedef struct {
    bool has_symbols, is_in_run;
    Corrections corrections;
} BandEnd;

/* An ending is a BandEnd in a byte: these flags, over the count of corrections. */
enum { ENDING_HAS_SYMBOLS = 64, ENDING_IS_IN_RUN = 128 };

PORTABLE uint8_t ending_of(BandEnd end) {
    return (uint8_t)(end.corrections.count + end.has_symbols * ENDING_HAS_SYMBOLS +
                     end.is_in_run * ENDING_IS_IN_RUN);
}

PORTABLE uint32_t band_symbol(uint32_t count_index) {
    return count_index % 16 * 16 + count_index / 16;
}

/* Of a run of that many blocks. The length's lower bits follow its code. */
PORTABLE uint32_t run_symbol(uint32_t length) {
    return 16 * highest_bit(length);
}

/* The low `count` bits, which are at most 27. */
PORTABLE void put_bits(BitWriter *writer, uint32_t bits, uint32_t count) {
    put_code(writer, (bits & ~(~0u << count)) << ENCODING_LENGTH_BITS | count, 0);
}

PORTABLE void put_corrections(BitWriter *writer, Corrections corrections) {
    ROLLED for (uint32_t left = corrections.count; left > 0;) {
        const uint32_t count = least(left, 24);
        left -= count;
        put_bits(writer, (uint32_t)(corrections.bits >> left), count);
    }
}

SPECIALISED void emit_symbol(SymbolSink sink, uint32_t zeros, int32_t digits,
                             Corrections *corrections) {
    if (sink.writer) {
        put_code(sink.writer, sink.codes[16 * zeros + significant_bits(digits)], digits);
        put_corrections(sink.writer, *corrections);
    } else {
        shared_add(sink.counts + 16 * significant_bits(digits) + zeros, 1);
    }
    corrections->count = 0;
}

/* What is left of a coefficient without the bits that later scans hold. */
PORTABLE uint32_t scan_magnitude(int32_t value, EncodingScan scan) {
    return (uint32_t)(value < 0 ? -value : value) >> scan.low_bit;
}

/* The place after the last entry that a refining scan is the first to hold. */
PORTABLE uint32_t end_of_new_entries(Columns *columns, Coefficients list, EncodingScan scan) {
    uint32_t end = list.end;
    ROLLED while (end != list.first &&
                  scan_magnitude(entry_value(*column_word(columns, end - ROW_BYTES)), scan) != 1) {
        end -= ROW_BYTES;
    }
    return end;
}

/* A writer may replace the list, as in code_block. */
SPECIALISED BandEnd walk_band(Columns *columns, Coefficients list, EncodingScan scan,
                              SymbolSink sink) {
    const uint32_t symbols_end = scan.refines ? end_of_new_entries(columns, list, scan) : list.end;
    Corrections corrections = {0, 0};
    uint32_t next = scan.first, zeros = 0, last_symbol = 0;
    ROLLED for (ListReader reader = open_list(columns, list); reader.place != list.end;) {
        const uint32_t entry = take_entry(&reader), position = entry_position(entry);
        const uint32_t magnitude = scan_magnitude(entry_value(entry), scan);
        if (position > scan.last)
            break;
        if (position < next || magnitude == 0)
            continue;
        zeros += position - next;
        next = position + 1;
        /* Zeros that no symbol follows are left to the end of band. */
        ROLLED for (; zeros > 15 && reader.place <= symbols_end; zeros -= 16) {
            emit_symbol(sink, 15, 0, &corrections);
        }
        if (scan.refines && magnitude > 1) {
            corrections.bits = corrections.bits << 1 | (magnitude & 1);
            corrections.count++;
            continue;
        }
        emit_symbol(sink, zeros, (int32_t)magnitude ^ entry_value(entry) >> 31, &corrections);
        zeros = 0;
        last_symbol = position;
    }
    BandEnd end = {last_symbol > 0, last_symbol != scan.last, corrections};
    return end;
}
