#include "codec/jpeg/script.h"

#include <string.h>

enum { MARKER_DHT = 0xc4, MARKER_SOS = 0xda, MARKER_DRI = 0xdd, RESTART_MASK = 0xf8 };
enum { LARGEST_DC_VALUE = 15, CODE_LENGTHS = 16, NOT_YET_SENT = -1 };

/* Writers put up to three segments before a scan. This runs on an HTTP thread. */
enum { MAX_SEGMENTS = 8 * JPEG_MAX_SCANS };

typedef struct {
    const struct jpeg_decompress_struct *library;
    Encoded source;
    JpegScript *script;
    int32_t restart_interval;
    Encoded definitions[2][NUM_HUFF_TBLS]; /* by whether they are for DC; empty if the header's
                                              stands */
    int8_t low_bits[3][DCTSIZE2];          /* that have been sent */
} ScriptReader;

static size_t count_codes(const uint8_t *counts) {
    size_t count = 0;
    for (int index = 0; index < CODE_LENGTHS; index++)
        count += counts[index];
    return count;
}

static bool copy_list(const uint8_t *counts, const uint8_t *values, bool is_dc,
                      JpegCodeList *list) {
    const size_t count = count_codes(counts);
    size_t code_space = 0;
    for (int index = 0; index < CODE_LENGTHS; index++)
        code_space += (size_t)counts[index] << (CODE_LENGTHS - 1 - index);
    if (count > sizeof list->values || code_space >= 1 << CODE_LENGTHS)
        return false;
    for (size_t index = 0; is_dc && index < count; index++) {
        if (values[index] > LARGEST_DC_VALUE)
            return false;
    }
    memcpy(list->counts, counts, sizeof list->counts);
    memcpy(list->values, values, count);
    return true;
}

bool jpeg_copy_codes(const struct jpeg_decompress_struct *library, bool is_dc, int number,
                     JpegCodeList *list) {
    JHUFF_TBL *const *tables = is_dc ? library->dc_huff_tbl_ptrs : library->ac_huff_tbl_ptrs;
    const JHUFF_TBL *table = number < NUM_HUFF_TBLS ? tables[number] : NULL;
    return table && copy_list(table->bits + 1, table->huffval, is_dc, list);
}

static bool add_codes(const ScriptReader *reader, JpegCodeUse use, int number, uint8_t *index) {
    JpegScript *script = reader->script;
    if (number >= NUM_HUFF_TBLS || script->code_count == JPEG_MAX_SCRIPT_CODES)
        return false;
    const bool is_dc = use == JPEG_CODES_DC;
    const uint8_t *counts = reader->definitions[is_dc][number].data;
    *index = (uint8_t)script->code_count++;
    JpegScriptCodes *codes = &script->codes[*index];
    *codes = (JpegScriptCodes){.use = use};
    return counts ? copy_list(counts, counts + CODE_LENGTHS, is_dc, &codes->list)
                  : jpeg_copy_codes(reader->library, is_dc, number, &codes->list);
}

/* ITU-T T.81, B.2.4.2. */
static bool define_codes(ScriptReader *reader, Encoded segment) {
    while (segment.size > CODE_LENGTHS) {
        const uint8_t class = segment.data[0] >> 4, number = segment.data[0] & 15;
        const size_t count = count_codes(segment.data + 1), size = CODE_LENGTHS + count;
        if (class > 1 || number >= NUM_HUFF_TBLS || count > 256 || size >= segment.size)
            return false;
        reader->definitions[class == 0][number] = (Encoded){segment.data + 1, size};
        segment = encoded_after(segment, 1 + size);
    }
    return segment.size == 0;
}

/* G.1.1.1: DC comes before AC, and each later scan of a coefficient brings its next bit. */
static bool note_bits(const JpegScan *scan, int8_t *low_bits) {
    if (scan->first > 0 && low_bits[0] == NOT_YET_SENT)
        return false;
    for (int index = scan->first; index <= scan->last; index++) {
        if (low_bits[index] != (scan->refines ? scan->low_bit + 1 : NOT_YET_SENT))
            return false;
        low_bits[index] = (int8_t)scan->low_bit;
    }
    return true;
}

static bool add_component(ScriptReader *reader, const uint8_t *fields, JpegScan *scan) {
    const struct jpeg_decompress_struct *library = reader->library;
    int index = 0;
    while (index < library->num_components && library->comp_info[index].component_id != fields[0])
        index++;
    if (index == library->num_components || scan->components >> index != 0 ||
        !note_bits(scan, reader->low_bits[index]))
        return false;
    scan->components |= (uint8_t)(1 << index);
    const JpegCodeUse ac_use = scan->first == 0 ? JPEG_CODES_AC
                               : scan->refines  ? JPEG_CODES_AC_REFINING
                                                : JPEG_CODES_AC_FIRST;
    return (scan->first > 0 || scan->refines ||
            add_codes(reader, JPEG_CODES_DC, fields[1] >> 4, &scan->dc_codes[index])) &&
           (scan->last == 0 || add_codes(reader, ac_use, fields[1] & 15, &scan->ac_codes[index]));
}

static bool is_allowed(const JpegScan *scan, int high_bit, size_t components, bool is_progressive) {
    if (!is_progressive)
        return scan->first == 0 && scan->last == DCTSIZE2 - 1 && high_bit == 0 &&
               scan->low_bit == 0;
    return (scan->first == 0
                ? scan->last == 0
                : scan->first <= scan->last && scan->last < DCTSIZE2 && components == 1) &&
           scan->low_bit <= JPEG_MAX_LOW_BIT && (high_bit == 0 || high_bit == scan->low_bit + 1);
}

static bool ends_data(const uint8_t *bytes) {
    return (bytes[0] == 0xff) & (bytes[1] != 0) & ((bytes[1] & RESTART_MASK) != JPEG_RST0);
}

/* In runs that the compiler tests at once, so the time does not depend on the data. */
static size_t find_end_of_data(Encoded source, size_t place) {
    enum { RUN_BYTES = 256 };
    for (; place + RUN_BYTES < source.size; place += RUN_BYTES) {
        uint8_t ends = 0;
        for (size_t index = 0; index < RUN_BYTES; index++)
            ends |= ends_data(source.data + place + index);
        if (ends)
            break;
    }
    for (; place + 1 < source.size; place++) {
        if (ends_data(source.data + place))
            return place;
    }
    return source.size;
}

/* B.2.3. Moves `place` past the scan's data. */
static bool add_scan(ScriptReader *reader, Encoded segment, size_t *place) {
    JpegScript *script = reader->script;
    const size_t components = segment.size > 0 ? segment.data[0] : 0;
    if (components == 0 || segment.size != 2 * components + 4 ||
        script->scan_count == JPEG_MAX_SCANS)
        return false;
    const uint8_t *band = segment.data + 1 + 2 * components;
    JpegScan *scan = &script->scans[script->scan_count++];
    *scan = (JpegScan){.start = (uint32_t)*place,
                       .end = (uint32_t)find_end_of_data(reader->source, *place),
                       .restart_interval = reader->restart_interval,
                       .first = band[0],
                       .last = band[1],
                       .low_bit = band[2] & 15,
                       .refines = band[2] >> 4 != 0};
    *place = scan->end;
    bool is_regular = is_allowed(scan, band[2] >> 4, components, reader->library->progressive_mode);
    for (size_t index = 0; is_regular && index < components; index++)
        is_regular = add_component(reader, segment.data + 1 + 2 * index, scan);
    return is_regular;
}

static bool read_segment(ScriptReader *reader, size_t *place) {
    const Encoded rest = encoded_after(reader->source, *place);
    const size_t length = rest.size >= 4 ? (size_t)(rest.data[2] << 8 | rest.data[3]) : 0;
    if (length < 2 || length > rest.size - 2 || rest.data[0] != 0xff)
        return false;
    const Encoded segment = {rest.data + 4, length - 2};
    *place += 2 + length;
    switch (rest.data[1]) {
    case MARKER_SOS:
        return add_scan(reader, segment, place);
    case MARKER_DHT:
        return define_codes(reader, segment);
    case MARKER_DRI:
        if (segment.size == 2)
            reader->restart_interval = segment.data[0] << 8 | segment.data[1];
        return segment.size == 2;
    default:
        return rest.data[1] == JPEG_COM;
    }
}

bool jpeg_read_script(const struct jpeg_decompress_struct *library, JpegScript *script) {
    ScriptReader reader = {.library = library,
                           .source = {library->src->next_input_byte, library->src->bytes_in_buffer},
                           .script = script,
                           .restart_interval = (int32_t)library->restart_interval};
    memset(reader.low_bits, NOT_YET_SENT, sizeof reader.low_bits);
    script->scan_count = script->code_count = 0;
    const size_t header_bytes = 2 * (size_t)library->comps_in_scan + 4;
    size_t place = 0;
    if (!add_scan(&reader, (Encoded){reader.source.data - header_bytes, header_bytes}, &place))
        return false;
    for (int32_t count = 0;
         place < reader.source.size && !encoded_has(reader.source, place, "\xff\xd9", 2); count++) {
        if (count == MAX_SEGMENTS || !read_segment(&reader, &place))
            return false;
    }
    /* libjpeg smooths a picture whose finest scans are missing. */
    static const int8_t COMPLETE[3][DCTSIZE2];
    return memcmp(reader.low_bits, COMPLETE, (size_t)library->num_components * DCTSIZE2) == 0;
}
