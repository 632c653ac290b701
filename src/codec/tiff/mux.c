/* Joins TIFFs of one page each. They are appended whole, and their offsets are moved. */
#include "codec/tiff/layout.h"
#include "codec/tiff/syntax.h"

enum { WORD_BYTES = 4, HEADER_BYTES = 8, STRIP_OFFSETS = 273 };

/* `page` is the file's last, and the syntax reads it there. */
typedef struct {
    Syntax syntax;
    uint8_t *page;
    uint32_t start;
} Move;

static void store_word(const Move *move, uint8_t *word, uint64_t value) {
    const uint32_t stored =
        move->syntax.big_endian ? GUINT32_TO_BE((uint32_t)value) : GUINT32_TO_LE((uint32_t)value);
    memcpy(word, &stored, sizeof stored);
}

static bool move_words(const Move *move, uint64_t place, uint64_t count) {
    if (place + count * WORD_BYTES > move->syntax.input.size)
        return false;
    for (; count > 0; count--, place += WORD_BYTES)
        store_word(move, move->page + place,
                   number_at(&move->syntax, place, WORD_BYTES) + move->start);
    return true;
}

static bool move_entries(const Move *move, uint64_t directory, uint64_t entries) {
    const Syntax *syntax = &move->syntax;
    int32_t strip_lists = 0;
    for (uint64_t index = 0; index < entries; index++) {
        const uint64_t entry = entry_at(syntax, directory, index),
                       value = entry_value(syntax, entry);
        const uint64_t count = number_at(syntax, entry + ENTRY_COUNT, WORD_BYTES);
        const bool lies_apart = count * value_bytes(syntax, entry) > WORD_BYTES;
        if (number_at(syntax, entry, 2) == STRIP_OFFSETS &&
            (++strip_lists > 1 || value_bytes(syntax, entry) != WORD_BYTES ||
             !move_words(move, lies_apart ? number_at(syntax, value, WORD_BYTES) : value, count)))
            return false;
        if (lies_apart && !move_words(move, value, 1))
            return false;
    }
    return strip_lists == 1;
}

static bool add_page(Muxing *muxing, Encoded still, const Placement *placement G_GNUC_UNUSED,
                     GError **error) {
    FileBuffer *file = &muxing->file;
    const size_t start = align_up(file->size, WORD_BYTES);
    if (start + still.size > UINT32_MAX)
        return refuse_past_4_gib(FORMAT_TIFF, error);
    if (still.size < HEADER_BYTES)
        return refuse_still(FORMAT_TIFF, error);
    if (!muxing_append(muxing, (Encoded){(uint8_t[WORD_BYTES]){0}, start - file->size}, error) ||
        !muxing_append(muxing, still, error))
        return false;
    const Move move = {syntax_of((Encoded){file->data + start, still.size}), file->data + start,
                       (uint32_t)start};
    const uint64_t directory = first_directory(&move.syntax);
    const uint64_t entries = count_entries(&move.syntax, directory);
    const uint64_t link = entry_at(&move.syntax, directory, entries);
    if (move.syntax.word_bytes != WORD_BYTES || link + WORD_BYTES > still.size ||
        !move_entries(&move, directory, entries))
        return refuse_still(FORMAT_TIFF, error);
    if (muxing->frames > 0)
        store_word(&move, file->data + muxing->link, start + directory);
    muxing->link = start + link;
    return true;
}

const Muxer tiff_muxer = {.add = add_page};
