/* The format is described in NumPy's NEP 1. Its header is the text of a Python dictionary. */
#include "codec/npy/decode.h"

#include "base/interruption.h"
#include "codec/stored_number.h"

#include <inttypes.h>

enum { VERSION_AT = 6, LENGTH_AT = 8, MAX_TEXT_BYTES = 10000, MAX_DIMENSIONS = 4 };

/* A last axis that is shorter than the others, and at most this, holds channels and not columns. */
enum { MAX_BANDS = 32 };

typedef struct {
    uint64_t size, stride; /* in bytes */
} Axis;

typedef struct {
    const uint8_t *data;
    StoredNumber number;
    bool is_boolean;
    Axis pages, rows, columns, channels;
} Array;

static bool refuse_header(GError **error) {
    return refuse_damaged(FORMAT_NPY, "its header cannot be read", error);
}

/* What follows the key and its colon, or "". */
static const char *value_of(const char *text, const char *key) {
    const char *found = strstr(text, key), *colon = found ? strchr(found, ':') : NULL;
    return colon ? colon + 1 + strspn(colon + 1, " ") : "";
}

static bool read_type(const char *text, Array *array, GError **error) {
    const char *name = value_of(text, "descr");
    if (!*name)
        return refuse_header(error);
    const bool is_plain = strchr("'\"", *name) && strnlen(name, 5) == 5 && name[4] == *name &&
                          strchr("<>|=", name[1]) && strchr("buif", name[2]) &&
                          strchr("1248", name[3]);
    if (!is_plain || (name[2] == 'f' && name[3] == '1') || (name[2] == 'b' && name[3] != '1'))
        return fail(
            error, ERROR_UNSUPPORTED_FORMAT,
            "the array does not hold plain integers or floats; convert it with astype('float32')");
    array->is_boolean = name[2] == 'b';
    array->number =
        (StoredNumber){name[2] == 'f'   ? STORED_FLOAT
                       : name[2] == 'i' ? STORED_SIGNED
                                        : STORED_UNSIGNED,
                       name[3] - '0', name[1] == (G_BYTE_ORDER == G_LITTLE_ENDIAN ? '>' : '<')};
    return true;
}

/* Returns how many there are, which may be one more than `axes` is meant for; -1 for a fault. */
static int32_t read_sizes(const char *text, Axis axes[MAX_DIMENSIONS + 1]) {
    const char *cursor = value_of(text, "shape");
    if (*cursor++ != '(')
        return -1;
    int32_t count = 0;
    for (char *end; count <= MAX_DIMENSIONS && g_ascii_isdigit(*cursor);
         cursor = end + strspn(end, "L, "))
        axes[count++].size = g_ascii_strtoull(cursor, &end, 10);
    return *cursor == ')' || count > MAX_DIMENSIONS ? count : -1;
}

static bool find_strides(Axis *axes, int32_t count, bool is_fortran, uint64_t bytes, size_t room,
                         GError **error) {
    for (int32_t index = 0; index < count; index++) {
        if (axes[index].size == 0)
            return fail(error, ERROR_UNSUPPORTED_FORMAT,
                        "the array is empty; send one with pixels");
    }
    for (int32_t index = 0; index < count; index++) {
        Axis *axis = &axes[is_fortran ? index : count - 1 - index];
        axis->stride = bytes;
        if (!g_uint64_checked_mul(&bytes, bytes, axis->size) || bytes > room)
            return refuse_damaged(FORMAT_NPY, "cut off before the end of its array", error);
    }
    return true;
}

static bool ends_in_channels(const Axis *last_three) {
    const uint64_t last = last_three[2].size;
    return last <= IMAGE_MAX_CHANNELS ||
           (last <= MAX_BANDS && last < MIN(last_three[0].size, last_three[1].size));
}

static void name_axes(const Axis *axes, int32_t count, Array *array) {
    const Axis one = {1, 0}, *last = axes + count - 1;
    array->pages = count == 4 ? axes[0] : one;
    array->channels = one;
    if (count > 2 && ends_in_channels(last - 2))
        array->channels = *last--;
    else if (count == 4 || (count == 3 && axes[0].size == 3))
        array->channels = last[-2];
    else if (count == 3)
        array->pages = axes[0];
    array->columns = last[0];
    array->rows = last[-1];
}

static bool read_array(Encoded input, Array *array, GError **error) {
    if (input.size < LENGTH_AT + sizeof(uint32_t))
        return refuse_header(error);
    const StoredNumber length_type = {STORED_UNSIGNED, input.data[VERSION_AT] == 1 ? 2 : 4,
                                      G_BYTE_ORDER != G_LITTLE_ENDIAN};
    const size_t start = LENGTH_AT + (size_t)length_type.bytes;
    const size_t length = stored_bits(input.data + LENGTH_AT, length_type);
    if (length > MIN(MAX_TEXT_BYTES, input.size - start))
        return refuse_header(error);
    g_autofree char *text = g_strndup((const char *)input.data + start, length);
    Axis axes[MAX_DIMENSIONS + 1];
    const int32_t count = read_sizes(text, axes);
    if (count < 0)
        return refuse_header(error);
    if (!read_type(text, array, error))
        return false;
    if (count < 2 || count > MAX_DIMENSIONS)
        return fail(error, ERROR_UNSUPPORTED_FORMAT,
                    "the array has %s dimensions; give it those of height and width, and perhaps "
                    "one for channels and one for pages",
                    count < 2 ? "too few" : "too many");
    if (!find_strides(axes, count, *value_of(text, "fortran_order") == 'T',
                      (uint64_t)array->number.bytes, input.size - start - length, error))
        return false;
    array->data = input.data + start + length;
    name_axes(axes, count, array);
    return true;
}

bool npy_read_header(Encoded input, ImageHeader *header, GError **error) {
    Array array = {0};
    if (!read_array(input, &array, error))
        return false;
    if (MAX(MAX(array.columns.size, array.rows.size), array.channels.size) > IMAGE_MAX_SIDE ||
        array.pages.size > INT32_MAX)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the array is %" PRIu64 "x%" PRIu64 " with %" PRIu64
                    " channels, over the limit of %d a side; split it",
                    array.columns.size, array.rows.size, array.channels.size, IMAGE_MAX_SIDE);
    const StoredNumber number = array.number;
    const bool has_bands = array.channels.size > IMAGE_MAX_CHANNELS;
    *header = (ImageHeader){
        .format = FORMAT_NPY,
        .width = (int32_t)array.columns.size,
        .height = (int32_t)array.rows.size,
        .channels = has_bands ? 1 : (int32_t)array.channels.size,
        .bands = has_bands ? (int32_t)array.channels.size : 0,
        .type = number.kind != STORED_UNSIGNED || number.bytes > 2 ? SAMPLE_F32
                                                                   : (SampleType)number.bytes,
        .bits = array.is_boolean ? 1 : stored_precision(number),
        .orientation = 1,
        .frames = (int32_t)array.pages.size,
        .sequence = SEQUENCE_STACK,
    };
    return true;
}

static bool is_stored_as_wanted(const Array *array, const Image *target) {
    const uint64_t bytes = (uint64_t)bytes_of_type(target->type);
    return !array->is_boolean && !array->number.is_swapped &&
           (uint64_t)array->number.bytes == bytes &&
           (target->type != SAMPLE_F32 || array->number.kind == STORED_FLOAT) &&
           array->columns.stride == bytes * (uint64_t)target->channels &&
           (target->channels == 1 || array->channels.stride == bytes);
}

static void convert_row(const Array *array, const uint8_t *stored, const Image *target,
                        uint8_t *row) {
    const StoredNumber number = array->number;
    size_t index = 0;
    for (size_t x = 0; x < (size_t)target->width; x++) {
        for (size_t channel = 0; channel < (size_t)target->channels; channel++, index++) {
            const uint8_t *sample =
                stored + x * array->columns.stride + channel * array->channels.stride;
            if (target->type == SAMPLE_F32)
                ((float *)row)[index] = stored_float(sample, number);
            else if (target->type == SAMPLE_U16)
                ((uint16_t *)row)[index] = (uint16_t)stored_bits(sample, number);
            else
                row[index] = array->is_boolean && *sample ? UINT8_MAX : *sample;
        }
    }
}

bool npy_decode(Encoded input, const ImageHeader *header, int32_t reduction G_GNUC_UNUSED,
                const Image *target, GError **error) {
    Array array = {0};
    if (!read_array(input, &array, error))
        return false;
    g_assert(array.data);
    const uint8_t *stored = array.data + (size_t)header->page * array.pages.stride +
                            (size_t)MAX(header->picked_band - 1, 0) * array.channels.stride;
    for (int32_t y = 0; y < target->height; y++) {
        const uint8_t *row = stored + (size_t)y * array.rows.stride;
        if (y % 64 == 0 && interrupted(error))
            return false;
        if (is_stored_as_wanted(&array, target))
            memcpy(image_row(target, 0, y), row, (size_t)target->width * array.columns.stride);
        else
            convert_row(&array, row, target, image_row(target, 0, y));
    }
    return true;
}
