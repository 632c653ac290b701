/* The markers, quantisers and scans come from a file of one pixel that the CPU's encoder wrote, so
 * the two encoders cannot disagree about them. */
#include "codec/jpeg/encoding_tables.h"

#include "codec/jpeg/jpeg.h"
#include "codec/jpeg/quantisation.h"

#include <string.h>

enum { MARKER_SOF0 = 0xc0, MARKER_SOF2 = 0xc2, MARKER_DHT = 0xc4, MARKER_EOI = 0xd9 };
enum { MARKER_SOS = 0xda, MARKER_DQT = 0xdb };
enum { MARKER_BYTES = 2, LENGTH_BYTES = 2, BODY = MARKER_BYTES + LENGTH_BYTES, MAX_QUALITY = 100 };

typedef struct {
    EncodingTables tables;
    uint32_t scan;
} TableReader;

static void append(uint8_t *bytes, uint32_t *length, size_t capacity, Encoded segment) {
    g_assert(*length + segment.size <= capacity);
    memcpy(bytes + *length, segment.data, segment.size);
    *length += (uint32_t)segment.size;
}

static void read_quantisers(EncodingQuantiser *quantiser, const uint8_t *body) {
    for (uint32_t index = 0; index < 64; index++)
        quantiser->reciprocals[body[0]][index] = encoding_reciprocal(body[1 + index]);
}

static void read_scan(TableReader *reader, Encoded segment) {
    const uint8_t *body = segment.data + BODY, *band = body + 1 + 2 * body[0];
    g_assert(reader->scan < ENCODING_MAX_SCANS && segment.size <= ENCODING_SCAN_MARKER_MAX_BYTES);
    EncodingScan *scan = &reader->tables.scans[reader->scan];
    scan->component = body[1] - 1;
    scan->kind = band[0] == 0 ? SCAN_OF_ALL : scan->component == 0 ? SCAN_OF_LUMA : SCAN_OF_CHROMA;
    scan->first = band[0];
    scan->last = band[1];
    scan->low_bit = band[2] & 15;
    scan->refines = band[2] >> 4;
    scan->marker_bytes = (uint8_t)segment.size;
    memcpy(reader->tables.scan_markers[reader->scan++], segment.data, segment.size);
}

static void read_segment(TableReader *reader, Encoded segment) {
    EncodingTables *tables = &reader->tables;
    EncodingHuffman *standard = &tables->standard;
    const uint8_t marker = segment.data[1], *body = segment.data + BODY;
    if (marker != MARKER_DHT && marker != MARKER_SOS) {
        if (marker == MARKER_DQT)
            read_quantisers(&tables->quantiser, body);
        else if (marker == MARKER_SOF0 || marker == MARKER_SOF2)
            tables->size_position = tables->frame_bytes + BODY + 1;
        append(tables->frame, &tables->frame_bytes, sizeof tables->frame, segment);
        return;
    }
    if (reader->scan == 0)
        append(standard->header, &standard->header_bytes, sizeof standard->header, segment);
    if (marker == MARKER_SOS) {
        read_scan(reader, segment);
    } else {
        encoding_assign_codes(&standard->codes, body);
        tables->scans[reader->scan].tables |= (uint8_t)(1 << (2 * (body[0] & 1) + (body[0] >> 4)));
    }
}

/* Passes over any coded data. */
static const uint8_t *next_marker(const uint8_t *byte) {
    while (byte[0] != 0xff || byte[1] == 0)
        byte++;
    return byte;
}

static GBytes *make_tables(int32_t channels, EncodeOptions options) {
    uint8_t black[IMAGE_ROW_ALIGNMENT] = {0};
    Image pixel = image_interleaved(1, 1, channels, SAMPLE_U8);
    pixel.data = black;
    options.optimize = false;
    options.metadata = (Metadata){0};
    g_autoptr(GBytes) encoded = jpeg_encode(&pixel, &options, NULL);
    if (!encoded)
        return NULL;

    const uint8_t *file = g_bytes_get_data(encoded, NULL);
    TableReader reader = {0};
    EncodingTables *tables = &reader.tables;
    append(tables->frame, &tables->frame_bytes, sizeof tables->frame,
           (Encoded){file, MARKER_BYTES});
    for (const uint8_t *marker = file + MARKER_BYTES; marker[1] != MARKER_EOI;) {
        const Encoded segment = {marker, MARKER_BYTES + 256u * marker[2] + marker[3]};
        read_segment(&reader, segment);
        marker = next_marker(marker + segment.size);
    }
    for (int32_t table = 0; table < 2; table++)
        tables->quantiser.dead_zones[table] = jpeg_dead_zone(&options, table);
    return g_bytes_new(tables, sizeof *tables);
}

GBytes *jpeg_encoding_tables(EncodingSampling sampling, const EncodeOptions *options) {
    static GBytes *made[2][2][ENCODING_SAMPLING_COUNT][MAX_QUALITY + 1];
    GBytes **place =
        &made[jpeg_is_adaptive(options)][options->progressive != 0][sampling][options->quality];
    if (!g_atomic_pointer_get(place)) {
        GBytes *tables = make_tables(sampling == ENCODING_GREY ? 1 : 3, *options);
        if (!g_atomic_pointer_compare_and_exchange(place, NULL, tables))
            g_bytes_unref(tables);
    }
    return g_atomic_pointer_get(place);
}
