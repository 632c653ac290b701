#include "codec/metadata/exif.h"

#include "codec/metadata/gamut.h"

#include <libexif/exif-data.h>
#include <math.h>

/* libexif reads no further than a JPEG segment can reach. */
enum { LABEL_BYTES = sizeof EXIF_LABEL, MAX_EXIF_BYTES = 65535 };

/* Some cameras write 2 for Adobe RGB, though EXIF does not define it. */
enum { SPACE_SRGB = 1, SPACE_ADOBE_RGB = 2, SPACE_UNCALIBRATED = 0xffff };
/* DCF's names for its files in sRGB and in Adobe RGB. */
static const char BASIC_FILE[] = "R98", OPTION_FILE[] = "R03";

static const ExifTag STALE_TAGS[] = {
    EXIF_TAG_IMAGE_WIDTH,
    EXIF_TAG_IMAGE_LENGTH,
    EXIF_TAG_PIXEL_X_DIMENSION,
    EXIF_TAG_PIXEL_Y_DIMENSION,
    EXIF_TAG_RELATED_IMAGE_WIDTH,
    EXIF_TAG_RELATED_IMAGE_LENGTH,
    EXIF_TAG_SUBJECT_AREA,
    EXIF_TAG_SUBJECT_LOCATION,
    /* How the input stored its samples. Only the result's profile describes its colours. */
    EXIF_TAG_BITS_PER_SAMPLE,
    EXIF_TAG_COMPRESSION,
    EXIF_TAG_PHOTOMETRIC_INTERPRETATION,
    EXIF_TAG_SAMPLES_PER_PIXEL,
    EXIF_TAG_PLANAR_CONFIGURATION,
    EXIF_TAG_YCBCR_COEFFICIENTS,
    EXIF_TAG_YCBCR_SUB_SAMPLING,
    EXIF_TAG_REFERENCE_BLACK_WHITE,
    EXIF_TAG_TRANSFER_FUNCTION,
    EXIF_TAG_WHITE_POINT,
    EXIF_TAG_PRIMARY_CHROMATICITIES,
    EXIF_TAG_GAMMA,
    EXIF_TAG_INTER_COLOR_PROFILE,
    /* Each maker hides previews in a layout of its own, so the whole note goes. */
    EXIF_TAG_MAKER_NOTE,
    /* These hold or point to other images, or to a second, uncorrected XMP packet. */
    EXIF_TAG_STRIP_OFFSETS,
    EXIF_TAG_STRIP_BYTE_COUNTS,
    EXIF_TAG_SUB_IFDS,
    EXIF_TAG_IMAGE_RESOURCES,
    EXIF_TAG_XML_PACKET,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ExifData, exif_data_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ExifEntry, exif_entry_unref)

bool exif_has_label(Encoded exif) {
    return encoded_has(exif, 0, EXIF_LABEL, LABEL_BYTES);
}

bool exif_starts_at(Encoded bytes, size_t offset) {
    return encoded_has(bytes, offset, "II*\0", 4) || encoded_has(bytes, offset, "MM\0*", 4);
}

Encoded exif_without_label(Encoded exif) {
    if (exif_has_label(exif))
        exif = encoded_after(exif, LABEL_BYTES);
    return exif_starts_at(exif, 0) ? exif : (Encoded){0};
}

GBytes *exif_copy(Encoded exif) {
    return encoded_copy(exif_without_label(exif));
}

/* NULL if it is empty or memory ran out. Broken entries and tags that libexif does not know are
 * left out. */
static ExifData *load(Encoded exif) {
    ExifData *data = exif.size > 0 ? exif_data_new() : NULL;
    if (!data)
        return NULL;
    /* Otherwise libexif spends time on adding every tag that the standard demands. */
    exif_data_unset_option(data, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
    size_t size = MIN(exif.size, MAX_EXIF_BYTES);
    if (exif_has_label(exif)) {
        exif_data_load_data(data, exif.data, (unsigned)size);
        return data;
    }
    g_autofree uint8_t *labelled = g_malloc(LABEL_BYTES + size);
    memcpy(labelled, EXIF_LABEL, LABEL_BYTES);
    memcpy(labelled + LABEL_BYTES, exif.data, size);
    exif_data_load_data(data, labelled, (unsigned)(LABEL_BYTES + size));
    return data;
}

/* 0 if there is none. */
static double number_of(ExifData *data, ExifIfd ifd, ExifTag tag, unsigned index) {
    const ExifEntry *entry = exif_content_get_entry(data->ifd[ifd], tag);
    const size_t bytes = entry ? exif_format_get_size(entry->format) : 0;
    if (bytes == 0 || entry->size < (index + 1) * bytes)
        return 0;
    const uint8_t *value = entry->data + index * bytes;
    const ExifByteOrder order = exif_data_get_byte_order(data);
    if (entry->format == EXIF_FORMAT_RATIONAL) {
        const ExifRational ratio = exif_get_rational(value, order);
        return ratio.denominator ? (double)ratio.numerator / ratio.denominator : 0;
    }
    return entry->format == EXIF_FORMAT_SHORT  ? exif_get_short(value, order)
           : entry->format == EXIF_FORMAT_LONG ? exif_get_long(value, order)
                                               : 0;
}

static Chromaticity chromaticity_of(ExifData *data, ExifTag tag, unsigned index) {
    return (Chromaticity){number_of(data, EXIF_IFD_0, tag, 2 * index),
                          number_of(data, EXIF_IFD_0, tag, 2 * index + 1)};
}

/* Its entry, if the data names this kind of DCF file. */
static ExifEntry *dcf_mark(ExifData *data, const char *kind) {
    ExifEntry *entry = exif_content_get_entry(data->ifd[EXIF_IFD_INTEROPERABILITY],
                                              EXIF_TAG_INTEROPERABILITY_INDEX);
    return entry && encoded_has((Encoded){entry->data, entry->size}, 0, kind, strlen(kind)) ? entry
                                                                                            : NULL;
}

/* An editor may drop DCF's mark but leave the primaries, or convert to sRGB and leave both. */
static bool is_adobe_rgb(ExifData *data) {
    const double space = number_of(data, EXIF_IFD_EXIF, EXIF_TAG_COLOR_SPACE, 0);
    const Gamut gamut = {chromaticity_of(data, EXIF_TAG_WHITE_POINT, 0),
                         chromaticity_of(data, EXIF_TAG_PRIMARY_CHROMATICITIES, 0),
                         chromaticity_of(data, EXIF_TAG_PRIMARY_CHROMATICITIES, 1),
                         chromaticity_of(data, EXIF_TAG_PRIMARY_CHROMATICITIES, 2)};
    return space == SPACE_ADOBE_RGB ||
           (space != SPACE_SRGB &&
            (dcf_mark(data, OPTION_FILE) || gamuts_match(&gamut, &ADOBE_RGB_GAMUT)));
}

static Resolution resolution_of(ExifData *data) {
    const double unit = number_of(data, EXIF_IFD_0, EXIF_TAG_RESOLUTION_UNIT, 0);
    if (unit > UNIT_CENTIMETRE)
        return (Resolution){0};
    return resolution_from(number_of(data, EXIF_IFD_0, EXIF_TAG_X_RESOLUTION, 0),
                           number_of(data, EXIF_IFD_0, EXIF_TAG_Y_RESOLUTION, 0),
                           unit > 0 ? (ResolutionUnit)unit : UNIT_INCH);
}

ExifFacts exif_facts(Encoded exif) {
    g_autoptr(ExifData) data = load(exif);
    if (!data)
        return (ExifFacts){.orientation = 1};
    const double orientation = number_of(data, EXIF_IFD_0, EXIF_TAG_ORIENTATION, 0);
    return (ExifFacts){.orientation =
                           orientation >= 1 && orientation <= 8 ? (int32_t)orientation : 1,
                       .is_adobe_rgb = is_adobe_rgb(data),
                       .resolution = resolution_of(data)};
}

GBytes *exif_text(Encoded exif, uint16_t tag) {
    g_autoptr(ExifData) data = load(exif);
    const ExifEntry *entry = data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], tag) : NULL;
    return entry && entry->format == EXIF_FORMAT_ASCII
               ? encoded_copy((Encoded){entry->data, entry->size})
               : NULL;
}

static bool remove_tag(ExifContent *directory, ExifTag tag) {
    ExifEntry *entry = exif_content_get_entry(directory, tag);
    if (!entry)
        return false;
    exif_content_remove_entry(directory, entry);
    return true;
}

static void remove_thumbnail(ExifData *data) {
    ExifContent *directory = data->ifd[EXIF_IFD_1];
    for (unsigned count = directory->count; count > 0; count--)
        exif_content_remove_entry(directory, directory->entries[count - 1]);
    g_clear_pointer(&data->data, free);
    data->size = 0;
}

/* Makes the entry anew, as the old one may have any type. Returns its value, or NULL. */
static uint8_t *renew_tag(ExifContent *directory, ExifTag tag) {
    remove_tag(directory, tag);
    g_autoptr(ExifEntry) entry = exif_entry_new();
    if (!entry)
        return NULL;
    entry->tag = tag;
    exif_content_add_entry(directory, entry);
    exif_entry_initialize(entry, tag);
    return entry->parent ? entry->data : NULL;
}

static void set_short(ExifContent *directory, ExifTag tag, ExifShort number) {
    uint8_t *value = renew_tag(directory, tag);
    if (value)
        exif_set_short(value, exif_data_get_byte_order(directory->parent), number);
}

static void correct_short(ExifContent *directory, ExifTag tag, ExifShort number) {
    if (exif_content_get_entry(directory, tag))
        set_short(directory, tag, number);
}

static void correct_dcf_mark(ExifData *data, bool is_srgb) {
    ExifEntry *option = dcf_mark(data, OPTION_FILE);
    if (!is_srgb)
        remove_tag(data->ifd[EXIF_IFD_INTEROPERABILITY], EXIF_TAG_INTEROPERABILITY_INDEX);
    else if (option)
        memcpy(option->data, BASIC_FILE, sizeof BASIC_FILE - 1);
}

/* Entries that share their bytes are each written in full, so broken data could grow manyfold. */
static bool is_worth_saving(const ExifData *data, size_t original_bytes) {
    size_t bytes = 0;
    for (ExifIfd ifd = 0; ifd < EXIF_IFD_COUNT; ifd++) {
        for (unsigned index = 0; index < data->ifd[ifd]->count; index++)
            bytes += data->ifd[ifd]->entries[index]->size;
    }
    return bytes > 0 && bytes <= 2 * original_bytes;
}

static GBytes *save(ExifData *data) {
    uint8_t *labelled = NULL;
    unsigned size = 0;
    exif_data_save_data(data, &labelled, &size);
    GBytes *exif = labelled ? exif_copy((Encoded){labelled, size}) : NULL;
    free(labelled);
    return exif;
}

GBytes *exif_without_stale(Encoded exif, bool is_srgb) {
    g_autoptr(ExifData) data = load(exif);
    if (!data)
        return NULL;
    remove_thumbnail(data);
    for (ExifIfd ifd = 0; ifd < EXIF_IFD_COUNT; ifd++) {
        for (size_t index = 0; index < G_N_ELEMENTS(STALE_TAGS); index++)
            remove_tag(data->ifd[ifd], STALE_TAGS[index]);
        correct_short(data->ifd[ifd], EXIF_TAG_ORIENTATION, 1);
        correct_short(data->ifd[ifd], EXIF_TAG_COLOR_SPACE,
                      is_srgb ? SPACE_SRGB : SPACE_UNCALIBRATED);
    }
    correct_dcf_mark(data, is_srgb);
    return is_worth_saving(data, exif.size) ? save(data) : NULL;
}

/* Cameras write these tags with spaces or zeros in them until their owner fills them in. */
static bool gives_credit(const ExifEntry *entry) {
    if (entry->tag != EXIF_TAG_COPYRIGHT && entry->tag != EXIF_TAG_ARTIST)
        return false;
    for (unsigned index = 0; index < entry->size; index++) {
        if (entry->data[index] > ' ')
            return true;
    }
    return false;
}

GBytes *exif_only_copyright(Encoded exif) {
    g_autoptr(ExifData) data = load(exif);
    if (!data)
        return NULL;
    remove_thumbnail(data);
    for (ExifIfd ifd = 0; ifd < EXIF_IFD_COUNT; ifd++) {
        ExifContent *directory = data->ifd[ifd];
        for (unsigned count = directory->count; count > 0; count--) {
            if (!gives_credit(directory->entries[count - 1]))
                exif_content_remove_entry(directory, directory->entries[count - 1]);
        }
    }
    return is_worth_saving(data, exif.size) ? save(data) : NULL;
}

static void set_rational(ExifContent *directory, ExifTag tag, double number) {
    const ExifLong scale = number == floor(number) || number > UINT16_MAX ? 1 : 10000;
    uint8_t *value = renew_tag(directory, tag);
    if (value)
        exif_set_rational(value, exif_data_get_byte_order(directory->parent),
                          (ExifRational){(ExifLong)lround(number * scale), scale});
}

GBytes *exif_with_resolution(Encoded exif, Resolution resolution) {
    static const char NO_TAGS[] = "MM\0*\0\0\0\x08\0\0\0\0\0";
    g_autoptr(ExifData) data =
        load(exif.size > 0 ? exif : (Encoded){(const uint8_t *)NO_TAGS, sizeof NO_TAGS});
    if (!data)
        return NULL;
    ExifContent *directory = data->ifd[EXIF_IFD_0];
    if (resolution_is_known(resolution)) {
        set_rational(directory, EXIF_TAG_X_RESOLUTION, resolution.x);
        set_rational(directory, EXIF_TAG_Y_RESOLUTION, resolution.y);
        set_short(directory, EXIF_TAG_RESOLUTION_UNIT, (ExifShort)resolution_unit(resolution));
        return save(data);
    }
    remove_tag(directory, EXIF_TAG_X_RESOLUTION);
    remove_tag(directory, EXIF_TAG_Y_RESOLUTION);
    remove_tag(directory, EXIF_TAG_RESOLUTION_UNIT);
    return is_worth_saving(data, exif.size) ? save(data) : NULL;
}
