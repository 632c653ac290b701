/* JPEG encoding as a step. */
#include "codec/jpeg/encoding_tables.h"
#include "codec/jpeg/jpeg.h"
#include "codec/jpeg/metadata.h"
#include "codec/metadata/metadata.h"

static const size_t MAX_CAPACITY = INT32_MAX - 2 * sizeof(StreamHeader);
/* Adding metadata copies the file, on a thread that other jobs wait for. */
static const size_t MAX_COPIED_CAPACITY = 16 << 20;
/* libjpeg fits Huffman tables only to counts below this. */
static const uint64_t MAX_FITTED_SAMPLES = 1000000000;

static JpegEncoding divide_image(const Image *image, const EncodeOptions *options) {
    static const EncodingSampling SAMPLINGS[] = {[SUBSAMPLING_420] = ENCODING_420,
                                                 [SUBSAMPLING_422] = ENCODING_422,
                                                 [SUBSAMPLING_444] = ENCODING_444};
    EncodingSampling sampling =
        image->channels == 1 ? ENCODING_GREY : SAMPLINGS[options->subsampling];
    EncodingMcu mcu = encoding_mcu(sampling);
    int32_t across = divide_up(image->width, 8 * (int32_t)mcu.across);
    int32_t count = across * divide_up(image->height, 8 * (int32_t)mcu.down);
    uint32_t shift = 26 + g_bit_storage((gulong)across);
    return (JpegEncoding){.sampling = sampling,
                          .optimize = jpeg_fits_codes(options),
                          .progressive = options->progressive,
                          .mcus_across = (uint32_t)across,
                          .mcu_count = (uint32_t)count,
                          .row_reciprocal = (uint32_t)(((int64_t)1 << shift) / across + 1),
                          .row_shift = shift,
                          .source_segments = (uint32_t)divide_up(count, (int32_t)mcu.segment_mcus)};
}

static ScanSize divide_scan(int32_t blocks, int32_t segment_blocks, bool has_runs) {
    const int32_t segments = divide_up(blocks, segment_blocks);
    return (ScanSize){
        (uint32_t)blocks,
        {[CUT_SEGMENTS] = (uint32_t)segments,
         [CUT_GROUPS] = (uint32_t)divide_up(segments, ENCODING_GROUP_SEGMENTS),
         [CUT_TILES] = has_runs ? (uint32_t)divide_up(blocks, ENCODING_TILE_BLOCKS) : 0}};
}

static void divide_scans(JpegEncoding *encoding, const Image *image, const EncodingScan *scans) {
    const int32_t mcus = (int32_t)encoding->mcu_count, segment = ENCODING_SEGMENT_BLOCKS;
    const int32_t luma = divide_up(image->width, 8) * divide_up(image->height, 8);
    encoding->sizes[SCAN_OF_ALL] =
        divide_scan(mcus * (int32_t)encoding_mcu(encoding->sampling).blocks,
                    encoding->progressive ? segment * ENCODING_DC_THREAD_BLOCKS : segment, false);
    encoding->sizes[SCAN_OF_LUMA] = divide_scan(luma, segment, true);
    encoding->sizes[SCAN_OF_CHROMA] = divide_scan(image->channels > 1 ? mcus : 0, segment, true);
    for (uint32_t scan = 0; scan < ENCODING_MAX_SCANS && scans[scan].marker_bytes > 0; scan++) {
        encoding->scan_count++;
        for (ScanCut cut = 0; cut < CUT_COUNT; cut++)
            encoding->parts[cut] += encoding->sizes[scans[scan].kind].parts[cut];
    }
}

/* More than a sharp photograph full of foliage takes. */
static size_t luma_block_bytes(int32_t quality) {
    static const struct {
        int32_t quality;
        size_t bytes;
    } BOUNDS[] = {{25, 12}, {50, 17}, {75, 23}, {85, 28}, {90, 36}, {95, 48}, {97, 56}, {100, 76}};
    size_t index = 0;
    while (BOUNDS[index].quality < quality)
        index++;
    return BOUNDS[index].bytes;
}

/* The capacity is pinned memory, so it is far below the worst case unless the image is small. */
static size_t estimate_capacity(const JpegEncoding *encoding, int32_t quality) {
    const size_t allowance = 32 << 10, stuffed_block_bytes = ENCODING_BLOCK_MAX_BITS / 4 + 1;
    const EncodingMcu mcu = encoding_mcu(encoding->sampling);
    size_t luma = (size_t)encoding->mcu_count * mcu.luma_blocks;
    size_t chroma = (size_t)encoding->mcu_count * mcu.blocks - luma;
    size_t likely = (luma + chroma / (quality > 90 ? 2 : 3)) * luma_block_bytes(quality);
    return ENCODING_FRAME_MAX_BYTES + encoding->scan_count * ENCODING_SCAN_HEADER_MAX_BYTES +
           MIN(likely + allowance, (luma + chroma) * stuffed_block_bytes);
}

bool jpeg_lower_encode(Graph *graph, View planes, const EncodeOptions *options, size_t capacity,
                       View *stream) {
    JpegEncoding encoding = divide_image(&planes.image, options);
    GBytes *tables = jpeg_encoding_tables(encoding.sampling, options);
    if (!tables)
        return false;
    const EncodingTables *contents = g_bytes_get_data(tables, NULL);
    divide_scans(&encoding, &planes.image, contents->scans);
    uint64_t samples = (uint64_t)encoding.source_segments * ENCODING_SEGMENT_BLOCKS * 64;
    if (capacity == 0)
        capacity = estimate_capacity(&encoding, options->quality);
    if (capacity > MAX_CAPACITY || (encoding.optimize && samples >= MAX_FITTED_SAMPLES))
        return false;
    if (metadata_has_parts(&options->metadata) &&
        (capacity > MAX_COPIED_CAPACITY || !jpeg_metadata_is_ordinary(&options->metadata)))
        return false;

    *stream = graph_add_image(graph, SPACE_WORKSPACE, image_of_stream(capacity));
    encoding.slot_words = encoding_slot_for_capacity(&encoding, stream_capacity(&stream->image));
    Step step = {.primitive = PRIMITIVE_JPEG_ENCODE, .jpeg_encoding = encoding};
    graph_add_step(graph, &step, planes, *stream, tables);
    return true;
}
