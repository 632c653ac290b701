#include "codec/tiff/directory.h"

#include "codec/tiff/syntax.h"

#include <tiff.h>

/* Tags are sorted, and those that tell a page from a thumbnail are the lowest. */
enum { LEADING_ENTRIES = 32, MAX_DIRECTORIES = 1 << 18 };

static bool is_full_page(const Syntax *syntax, uint64_t directory) {
    uint64_t entries = count_entries(syntax, directory);
    for (uint64_t index = 0; index < MIN(entries, LEADING_ENTRIES); index++) {
        uint64_t entry = entry_at(syntax, directory, index);
        uint64_t tag = number_at(syntax, entry, 2);
        uint64_t value = number_at(syntax, entry_value(syntax, entry), value_bytes(syntax, entry));
        if (tag == TIFFTAG_SUBFILETYPE)
            return !(value & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK));
        if (tag == TIFFTAG_OSUBFILETYPE)
            return value != OFILETYPE_REDUCEDIMAGE;
    }
    return true;
}

static uint64_t next_directory(const Syntax *syntax, uint64_t directory) {
    return number_at(syntax, entry_at(syntax, directory, count_entries(syntax, directory)),
                     syntax->word_bytes);
}

/* A link that leads nowhere, or back, ends the chain. */
bool tiff_count_pages(Encoded input, int32_t *pages, uint64_t *first, GError **error) {
    const Syntax syntax = syntax_of(input);
    *first = first_directory(&syntax);
    if (count_entries(&syntax, *first) == 0)
        return refuse_damaged(FORMAT_TIFF, "its directory is cut off or missing", error);
    g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
    *pages = 0;
    for (uint64_t offset = *first;
         count_entries(&syntax, offset) > 0 && g_hash_table_size(visited) < MAX_DIRECTORIES &&
         g_hash_table_add(visited, GSIZE_TO_POINTER(offset));
         offset = next_directory(&syntax, offset)) {
        if (is_full_page(&syntax, offset) && (*pages)++ == 0)
            *first = offset;
    }
    *pages = MAX(*pages, 1);
    return true;
}

uint64_t tiff_next_page(Encoded input, uint64_t offset) {
    const Syntax syntax = syntax_of(input);
    int32_t passed = 0;
    do {
        offset = next_directory(&syntax, offset);
    } while (!is_full_page(&syntax, offset) && ++passed < MAX_DIRECTORIES);
    return offset;
}

static void survey_tags(const Syntax *syntax, TiffDirectory *directory) {
    uint64_t entries = count_entries(syntax, directory->offset);
    for (uint64_t index = 0; index < entries; index++) {
        uint64_t entry = entry_at(syntax, directory->offset, index);
        uint64_t count = number_at(syntax, entry + ENTRY_COUNT, syntax->word_bytes);
        size_t bytes;
        /* libtiff skips a value that is larger than the file. */
        if (!__builtin_mul_overflow(count, value_bytes(syntax, entry), &bytes) &&
            bytes <= syntax->input.size)
            directory->tag_bytes += bytes;
        if (number_at(syntax, entry, 2) == TIFFTAG_EXTRASAMPLES)
            directory->describes_extra_samples = true;
    }
}

bool tiff_directory_read(Encoded input, uint64_t offset, TiffDirectory *directory, GError **error) {
    const Syntax syntax = syntax_of(input);
    *directory = (TiffDirectory){.offset = offset};
    survey_tags(&syntax, directory);
    /* libtiff copies every value, so tags that share their bytes could fill any memory. */
    return directory->tag_bytes <= 2 * input.size ||
           refuse_damaged(FORMAT_TIFF, "its tags claim more bytes than the file has", error);
}
