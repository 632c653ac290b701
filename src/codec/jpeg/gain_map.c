#include "codec/jpeg/gain_map.h"

#include "codec/jpeg/metadata.h"
#include "codec/jpeg/segments.h"

enum { FIRST_DIRECTORY = 4, TAG_BYTES = 12, TAG_COUNT = 4, TAG_VALUE = 8, TAG_ENTRIES = 0xb002 };
enum { ENTRY_BYTES = 16, ENTRY_OFFSET = 8 };
/* Phones store up to five. Each costs a walk over its segments, on an HTTP thread. */
enum { MOST_PICTURES = 8 };

/* The index is laid out as a TIFF. Past its end, the number is 0. */
static size_t number_at(Encoded index, size_t offset, size_t bytes) {
    if (offset > index.size || bytes > index.size - offset)
        return 0;
    size_t number = 0;
    for (size_t at = 0; at < bytes; at++)
        number = number << 8 | index.data[offset + (index.data[0] == 'M' ? at : bytes - 1 - at)];
    return number;
}

/* The offset of the tag that lists the pictures, or 0. */
static size_t find_entries_tag(Encoded index) {
    const size_t directory = number_at(index, FIRST_DIRECTORY, 4);
    size_t tag = directory + 2;
    for (size_t left = number_at(index, directory, 2); left > 0 && tag < index.size; left--) {
        if (number_at(index, tag, 2) == TAG_ENTRIES)
            return tag;
        tag += TAG_BYTES;
    }
    return 0;
}

static bool mentions(Encoded xmp, const char *text) {
    return memmem(xmp.data, xmp.size, text, strlen(text)) != NULL;
}

static bool is_marked(Encoded picture) {
    static const char ISO_LABEL[] = "urn:iso:std:iso:ts:21496:-1";
    for (Encoded unread = picture, body; jpeg_next_segment(&unread, JPEG_MARKER_APP2, &body);) {
        if (encoded_has(body, 0, ISO_LABEL, sizeof ISO_LABEL))
            return true;
    }
    for (Encoded unread = picture, body; jpeg_next_segment(&unread, JPEG_MARKER_APP1, &body);) {
        if (encoded_has(body, 0, JPEG_XMP_LABEL, sizeof JPEG_XMP_LABEL))
            return mentions(body, "ns.adobe.com/hdr-gain-map/") ||
                   mentions(body, "ns.apple.com/HDRGainMap/") || mentions(body, ":aux:hdrgainmap");
    }
    return false;
}

bool jpeg_has_gain_map(Encoded file, Encoded index) {
    if (index.size <= sizeof JPEG_PICTURE_INDEX_LABEL)
        return false;
    index = encoded_after(index, sizeof JPEG_PICTURE_INDEX_LABEL);
    const size_t tag = find_entries_tag(index);
    if (tag == 0)
        return false;
    const size_t count = number_at(index, tag + TAG_COUNT, 4) / ENTRY_BYTES;
    const size_t entries = number_at(index, tag + TAG_VALUE, 4);
    /* The pictures' offsets count from the index. */
    const Encoded rest = encoded_after(file, (size_t)(index.data - file.data));
    for (size_t picture = 1; picture < MIN(count, MOST_PICTURES); picture++) {
        const size_t offset = number_at(index, entries + picture * ENTRY_BYTES + ENTRY_OFFSET, 4);
        /* The first picture's marks prove nothing: editors copy them and leave the gain map out. */
        if (encoded_has(rest, offset, "\xff\xd8", 2) && is_marked(encoded_after(rest, offset)))
            return true;
    }
    return false;
}
