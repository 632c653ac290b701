/* Describes a file to the device's decoder. libpng has accepted it up to its picture data. */
#include "codec/png/chunks.h"
#include "codec/png/png.h"
#include "image/stream.h"

/* A zlib stream's header and checksum. Deflate shrinks nothing by more than this ratio. */
enum { SHORTEST_STREAM_BYTES = 6, LARGEST_RATIO = 1032 };

static void describe_palette(const PngSamples *samples, bool as_indices, PngDecoding *decoding,
                             PngDecodingTable *table) {
    decoding->palette_entries = (uint32_t)samples->palette_entries;
    memcpy(table->palette, samples->palette, sizeof table->palette);
    for (int32_t index = 0; as_indices && index < samples->palette_entries; index++)
        table->palette[index][0] = (uint8_t)index;
}

/* Grey of a few bits is looked up too, which stretches it and applies its key. */
static void describe_levels(PngDecoding *decoding, PngDecodingTable *table) {
    const uint32_t top = (1u << decoding->depth) - 1;
    decoding->palette_entries = top + 1;
    for (uint32_t level = 0; level <= top; level++) {
        table->palette[level][0] = (uint8_t)(level * UINT8_MAX / top);
        table->palette[level][1] = level == decoding->key[0] ? 0 : UINT8_MAX;
    }
}

static bool describe_samples(const DecodeRequest *request, PngDecoding *decoding,
                             PngDecodingTable *table) {
    PngSamples samples;
    if (!png_format_read_samples(request->file, &samples) || samples.is_interlaced ||
        (samples.key[0] | samples.key[1] | samples.key[2]) >> samples.depth != 0)
        return false;
    *decoding = (PngDecoding){.depth = (uint32_t)samples.depth,
                              .channels = (uint32_t)samples.channels,
                              .row_bytes = (uint32_t)divide_up(
                                  request->header->width * samples.channels * samples.depth, 8)};
    memcpy(decoding->key, samples.key, sizeof decoding->key);
    if (samples.palette_entries > 0)
        describe_palette(&samples, request->header->as_indices, decoding, table);
    else if (samples.depth < 8)
        describe_levels(decoding, table);
    return true;
}

/* Of the first run of IDAT chunks. */
static void add_pieces(Encoded file, PngDecoding *decoding, GByteArray *table) {
    for (PngChunk chunk = {0}; png_chunk_next(file, &chunk);) {
        if (!png_chunk_is(&chunk, "IDAT")) {
            if (decoding->piece_count > 0)
                return;
            continue;
        }
        PngPiece piece = {.in_file = (uint32_t)(chunk.body.data - file.data),
                          .bytes_after = (uint32_t)chunk.body.size};
        do {
            piece.in_file += piece.bytes;
            piece.in_stream = decoding->stream_bytes;
            piece.bytes = MIN(piece.bytes_after, PNG_PIECE_BYTES);
            piece.bytes_after -= piece.bytes;
            g_byte_array_append(table, (const uint8_t *)&piece, sizeof piece);
            decoding->stream_bytes += piece.bytes;
            decoding->piece_count++;
        } while (piece.bytes_after > 0);
    }
}

/* A core is the quicker at copying matches, and the device at reading codes. Palettes and 16 bits
 * take libpng's slower way. */
static bool is_sooner_on_cpu(const PngDecoding *decoding, double inflated_bytes) {
    const double slowdown = decoding->depth != 8 || decoding->palette_entries > 0 ? 2 : 1;
    const double cpu_ns = slowdown * (5.5 * decoding->stream_bytes + 1.1 * inflated_bytes);
    const double gpu_ns = 400000 + 1.3 * decoding->stream_bytes + 2.1 * inflated_bytes;
    return cpu_ns < gpu_ns;
}

bool png_format_lower_decode(Graph *graph, const DecodeRequest *request, View *planes) {
    const ImageHeader *header = request->header;
    const Encoded file = request->file;
    Step step = {.primitive = PRIMITIVE_PNG_DECODE};
    PngDecoding *decoding = &step.png_decoding;
    PngDecodingTable head = {0};
    /* An animation's later frames are composed from those before them. */
    if (header->page > 0 || file.size >= PNG_DECODING_MAX_FILE_BYTES ||
        !describe_samples(request, decoding, &head))
        return false;
    GByteArray *bytes =
        g_byte_array_append(g_byte_array_new(), (const uint8_t *)&head, sizeof head);
    add_pieces(file, decoding, bytes);
    g_autoptr(GBytes) table = g_byte_array_free_to_bytes(bytes);
    const size_t inflated_bytes = (decoding->row_bytes + (size_t)1) * (size_t)header->height;
    if (inflated_bytes > PNG_DECODING_MAX_FILTERED_BYTES ||
        decoding->stream_bytes <= SHORTEST_STREAM_BYTES + inflated_bytes / LARGEST_RATIO ||
        (request->cpu_is_idle && is_sooner_on_cpu(decoding, (double)inflated_bytes)))
        return false;

    const View uploaded = graph_add_image(graph, SPACE_WORKSPACE, image_of_bytes(file.size));
    graph_add_step(graph, &(Step){.primitive = PRIMITIVE_UPLOAD},
                   graph_add_file(graph, file.data, file.size), uploaded, NULL);
    *planes = graph_add_image(
        graph, SPACE_WORKSPACE,
        image_planar(header->width, header->height, header->channels, header->type));
    graph_add_step(graph, &step, uploaded, *planes, table);
    return true;
}
