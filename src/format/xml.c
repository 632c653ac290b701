#include "format/xml.h"

/* Room for the comments and entities that drawing programs put before the root. */
enum { MAX_PROLOG_BYTES = 16384 };

/* strchr alone also finds the zero that ends `letters`. */
static bool is_one_of(uint8_t letter, const char *letters) {
    return letter && strchr(letters, letter);
}

/* The place after the next `mark`, or the end. */
static size_t after(Encoded text, size_t place, const char *mark) {
    const uint8_t *found = memmem(text.data + place, text.size - place, mark, strlen(mark));
    return found ? (size_t)(found - text.data) + strlen(mark) : text.size;
}

/* The place of the next of `stops` outside quotes, or the end. */
static size_t find_unquoted(Encoded text, size_t place, const char *stops) {
    while (place < text.size && !is_one_of(text.data[place], stops)) {
        const char letter = (char)text.data[place++];
        if (letter == '"' || letter == '\'')
            place = after(text, place, (char[]){letter, '\0'});
    }
    return place;
}

/* A document type's own declarations are passed like the rest, and so is the "]>" after them. */
static size_t skip_prolog(Encoded text) {
    size_t place = encoded_has(text, 0, "\xef\xbb\xbf", 3) ? 3 : 0;
    bool has_type = false;
    while (place < text.size) {
        const char letter = (char)text.data[place];
        if (g_ascii_isspace(letter) || (has_type && is_one_of(text.data[place], "[]>"))) {
            place++;
        } else if (encoded_has(text, place, "<?", 2)) {
            place = after(text, place, "?>");
        } else if (encoded_has(text, place, "<!--", 4)) {
            place = after(text, place + 4, "-->");
        } else if (encoded_has(text, place, "<!", 2)) {
            place = find_unquoted(text, place, "[>");
            has_type = true;
        } else {
            break;
        }
    }
    return place;
}

/* The place after the root's name, or 0 if it has another. */
static size_t find_root(Encoded file, const char *name) {
    file.size = MIN(file.size, MAX_PROLOG_BYTES);
    size_t start = skip_prolog(file);
    if (!encoded_has(file, start++, "<", 1))
        return 0;
    size_t end = start;
    for (; end < file.size && !is_one_of(file.data[end], " \t\r\n/>"); end++)
        start = file.data[end] == ':' ? end + 1 : start;
    return end < file.size && end - start == strlen(name) &&
                   encoded_has(file, start, name, end - start)
               ? end
               : 0;
}

bool xml_has_root(Encoded file, const char *name) {
    return find_root(file, name) > 0;
}

size_t xml_root_tag_end(Encoded file, const char *name) {
    const size_t root = find_root(file, name), end = find_unquoted(file, root, ">");
    return root > 0 && end < file.size ? end : 0;
}
