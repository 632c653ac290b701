/* Finds a file's format from its first bytes. */
#include "format/format.h"
#include "format/xml.h"

/* Any thread may ask, so no more than this, or an XML prolog, is looked at. */
enum { SNIFFED_BYTES = 1024 };
enum { BRAND_BYTES = 4, MAJOR_BRAND = 8, MINOR_VERSION = 12 };

static bool has_signature(Encoded file, const Signature *signature) {
    if (signature->count == 0 || file.size < signature->count)
        return false;
    for (size_t index = 0; index < signature->count; index++) {
        if (signature->bytes[index] != '?' && (uint8_t)signature->bytes[index] != file.data[index])
            return false;
    }
    return true;
}

/* As the major brand of a HEIF file, or as a compatible one. Looks into a cut-off box too, so that
 * such a file is called damaged. */
static bool has_brand(Encoded file, const char *brand) {
    if (!encoded_has(file, 4, "ftyp", 4))
        return false;
    uint32_t box_bytes;
    memcpy(&box_bytes, file.data, sizeof box_bytes);
    file.size = MIN(file.size, MIN(GUINT32_FROM_BE(box_bytes), SNIFFED_BYTES));
    for (size_t offset = MAJOR_BRAND; offset < file.size; offset += BRAND_BYTES) {
        if (offset != MINOR_VERSION && encoded_has(file, offset, brand, BRAND_BYTES))
            return true;
    }
    return false;
}

static bool starts_as_text(Encoded file) {
    for (size_t index = 0; index < MIN(file.size, SNIFFED_BYTES); index++) {
        if (g_ascii_iscntrl(file.data[index]) && !g_ascii_isspace(file.data[index]))
            return false;
    }
    return true;
}

static bool fits(Encoded file, const FormatInfo *format) {
    for (size_t index = 0; index < FORMAT_MAX_SIGNATURES; index++) {
        if (has_signature(file, &format->signatures[index]))
            return true;
    }
    for (const char *brand = format->brands; brand && *brand; brand += BRAND_BYTES) {
        if (has_brand(file, brand))
            return true;
    }
    return format->tag && xml_has_root(file, format->tag);
}

Format format_by_content(Encoded file) {
    Format format = 0;
    while (format < FORMAT_COUNT && !fits(file, &FORMATS[format]))
        format++;
    return format;
}

bool format_recognises(Encoded file) {
    const Format format = format_by_content(file);
    return format != FORMAT_NONE && FORMATS[format].is_read && format_is_built(format);
}

bool format_identify(Encoded file, Format *format, GError **error) {
    if (file.size == 0)
        return fail(error, ERROR_EMPTY_BODY, "the image is empty; send an image file's bytes");
    *format = format_by_content(file);
    if (*format == FORMAT_NONE)
        return fail(error, ERROR_UNKNOWN_FORMAT,
                    "the bytes are %s; send a file such as a JPEG or PNG unchanged",
                    starts_as_text(file) ? "text, not an image" : "in no known image format");
    const FormatInfo *info = &FORMATS[*format];
    if (!info->is_read)
        return fail(error, ERROR_UNSUPPORTED_FORMAT,
                    "%s is not a supported format; convert the image to JPEG or PNG", info->title);
    return !info->missing_package ||
           fail(error, ERROR_UNSUPPORTED_FORMAT,
                "this prismd was built without %s; convert the image to JPEG or PNG, or install %s "
                "and build again",
                info->title, info->missing_package);
}
