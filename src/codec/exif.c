#include "codec/exif.h"

#include "codec/encoded.h"
#include "codec/formats.h"

#include <libexif/exif-data.h>

/* libexif reads no further than a JPEG segment can reach. */
enum { LABEL_BYTES = 6, MAX_EXIF_BYTES = 65535 };
static const char label[LABEL_BYTES] = {'E', 'x', 'i', 'f', 0, 0};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ExifData, exif_data_unref)

bool exif_has_label(Encoded exif) {
    return encoded_has(exif, 0, label, LABEL_BYTES);
}

GBytes *exif_copy(Encoded exif) {
    if (exif_has_label(exif))
        exif = encoded_after(exif, LABEL_BYTES);
    if (!encoded_has(exif, 0, "II*\0", 4) && !encoded_has(exif, 0, "MM\0*", 4))
        return NULL;
    return g_bytes_new(exif.data, exif.size);
}

static int32_t labelled_orientation(const uint8_t *bytes, size_t size) {
    g_autoptr(ExifData) data = exif_data_new();
    if (!data)
        return 1;
    /* Otherwise libexif spends time on adding every tag that the standard demands. */
    exif_data_unset_option(data, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
    exif_data_load_data(data, bytes, (unsigned)size);

    const ExifEntry *entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    ExifByteOrder order = exif_data_get_byte_order(data);
    uint32_t value = 1;
    if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= sizeof(ExifShort))
        value = exif_get_short(entry->data, order);
    else if (entry && entry->format == EXIF_FORMAT_LONG && entry->size >= sizeof(ExifLong))
        value = exif_get_long(entry->data, order);
    return value >= 1 && value <= 8 ? (int32_t)value : 1;
}

int32_t exif_orientation(Encoded exif) {
    size_t size = MIN(exif.size, MAX_EXIF_BYTES);
    if (exif_has_label(exif))
        return labelled_orientation(exif.data, size);
    g_autofree uint8_t *labelled = g_malloc(LABEL_BYTES + size);
    memcpy(labelled, label, LABEL_BYTES);
    memcpy(labelled + LABEL_BYTES, exif.data, size);
    return labelled_orientation(labelled, LABEL_BYTES + size);
}
