#include "tests/support/jpeg_encoder_model.h"

#include "kernels/jpeg_encode/file.h"
#include "kernels/jpeg_encode/fitting.h"
#include "kernels/jpeg_encode/runs.h"
#include "kernels/jpeg_encode/scans.h"

/* Runs `call` for each unit of a pass, backwards, with a `memory` of that type that is garbage. */
#define RUN_UNITS(units, Memory, call)                                                             \
    for (uint32_t unit = (units); unit-- > 0;) {                                                   \
        g_autofree Memory *memory = garbage(sizeof *memory);                                       \
        call;                                                                                      \
    }

typedef struct {
    Fitting tables[SCAN_TABLES];
} Fittings;

static void *garbage(size_t bytes) {
    return memset(g_malloc(bytes), 0xa5, bytes);
}

static void code_segment(const Step *step, uint32_t segment, SourceMemory *memory) {
    EncodingCodes codes;
    Block blocks[SEGMENT_THREADS];
    CodedBlock coded[SEGMENT_THREADS];
    load_blocks(step, encoding_mcu(step->jpeg_encoding.sampling), segment, memory, true, &codes,
                blocks);
    EACH_THREAD (thread, SEGMENT_THREADS) {
        const Block *block = &blocks[thread];
        coded[block->order] =
            code_block(block, &memory->quantiser, codes.of[block->table], &memory->columns, thread);
    }
    uint32_t start = 0;
    for (uint32_t order = 0; order < SEGMENT_THREADS; order++) {
        pack_block(&memory->columns, coded, order, start, segment_slot(step, segment),
                   step->jpeg_encoding.slot_words);
        start += coded[order].bits;
    }
    scratch_of(step).bits[segment] = start;
}

static uint32_t measure_segment(const SegmentReader *reader) {
    if (!reader->fits_slot)
        return 2 * reader->bytes;
    uint32_t bytes = reader->bytes;
    for (uint32_t offset = 0; offset < reader->bytes; offset += 16)
        bytes += count_stuffing(read_sixteen(reader, offset));
    return bytes;
}

static void write_segment(const SegmentReader *reader, uint8_t *file, uint64_t position) {
    for (uint32_t first = 0; first < reader->bytes; first += PIECE_BYTES) {
        const uint32_t bytes = MIN(PIECE_BYTES, reader->bytes - first), start = position % 16;
        Piece piece = {0};
        uint32_t stuffing = 0;
        for (uint32_t offset = 0; offset < bytes; offset += 16) {
            FourWords sixteen = read_sixteen(reader, first + offset);
            stuff_sixteen(&piece, start + offset + stuffing, sixteen);
            stuffing += count_stuffing(sixteen);
        }
        for (uint32_t thread = 0; thread < PIECE_THREADS; thread++)
            copy_piece(&piece, start, start + bytes + stuffing, (FourWords *)file + position / 16,
                       thread);
        position += bytes + stuffing;
    }
}

static uint64_t sum_before(const uint32_t *values, uint32_t from, const Group *group) {
    uint64_t sum = 0;
    EACH_THREAD (thread, JOINING_THREADS) {
        sum += sum_share(values, from, group->first, thread);
    }
    return sum;
}

static uint32_t group_end(const Group *group) {
    return MIN(group->first + ENCODING_GROUP_SEGMENTS, group->scan_end);
}

static void measure_group(const Step *step, Group group) {
    const Scratch scratch = scratch_of(step);
    uint32_t bits = (uint32_t)sum_before(scratch.bits, group.scan_start, &group);
    for (uint32_t segment = group.first; segment < group_end(&group); segment++) {
        scratch.seams[segment] = find_seam(step, segment, group.scan_end, bits);
        const SegmentReader reader = open_segment(step, segment, scratch.seams[segment]);
        scratch.bytes[segment] = header_bytes(step, &group, segment) + measure_segment(&reader);
        bits += scratch.bits[segment];
    }
}

static void write_group(const Step *step, Group group) {
    const Scratch scratch = scratch_of(step);
    uint64_t end = sum_before(scratch.bytes, 0, &group);
    EACH_THREAD (thread, JOINING_THREADS) {
        write_header(step, &group, end, thread);
    }
    for (uint32_t segment = group.first; segment < group_end(&group); segment++) {
        const SegmentReader reader = open_segment(step, segment, scratch.seams[segment]);
        const uint64_t start = end + header_bytes(step, &group, segment);
        end += scratch.bytes[segment];
        if (reader.fits_slot && end <= stream_capacity(&step->target))
            write_segment(&reader, file_start(step), start);
    }
    if (group_end(&group) < step->jpeg_encoding.parts[CUT_SEGMENTS])
        return;
    uint32_t longest = 0;
    for (uint32_t segment = 0; segment < group_end(&group); segment++)
        longest = MAX(longest, scratch.bits[segment]);
    finish_stream(step, end, longest);
}

void jpeg_encoder_model_find_runs(const Step *step) {
    const JpegEncoding *encoding = &step->jpeg_encoding;
    const uint32_t longest = encoding->sizes[SCAN_OF_LUMA].parts[CUT_TILES];
    RUN_UNITS(encoding->parts[CUT_TILES], Tile, survey_tile(step, unit, memory));
    for (uint32_t pass = 0; pass * LINKED_TILES < longest; pass++) {
        for (uint32_t scan = 0; scan < encoding->scan_count; scan++)
            link_tiles(step, scan, pass);
    }
    RUN_UNITS(encoding->parts[CUT_TILES], Tile, find_runs(step, unit, memory));
}

static void fit_tables(const Step *step) {
    const JpegEncoding *encoding = &step->jpeg_encoding;
    const EncodingMcu shape = encoding_mcu(encoding->sampling);
    for (uint32_t scan = 0; scan < encoding->scan_count; scan++)
        prepare_scan(step, scan);
    if (encoding->progressive) {
        RUN_UNITS(encoding->source_segments, LevelsMemory, keep_levels(step, shape, unit, memory));
        jpeg_encoder_model_find_runs(step);
    } else {
        RUN_UNITS(encoding->source_segments, CountingMemory,
                  count_segment(step, shape, unit, memory));
    }
    RUN_UNITS(encoding->scan_count, Fittings, fit_scan(step, unit, memory->tables));
}

size_t jpeg_encoder_model_scratch_bytes(const Step *step) {
    return scratch_layout(&step->jpeg_encoding).end;
}

void jpeg_encoder_model_run(const Step *step) {
    const JpegEncoding *encoding = &step->jpeg_encoding;
    if (encoding->optimize)
        fit_tables(step);
    if (encoding->progressive) {
        RUN_UNITS(encoding->parts[CUT_SEGMENTS], ScanMemory, code_scan_segment(step, unit, memory));
    } else {
        RUN_UNITS(encoding->parts[CUT_SEGMENTS], SourceMemory, code_segment(step, unit, memory));
    }
    for (uint32_t unit = encoding->parts[CUT_GROUPS]; unit-- > 0;)
        measure_group(step, find_group(step, unit));
    for (uint32_t unit = encoding->parts[CUT_GROUPS]; unit-- > 0;)
        write_group(step, find_group(step, unit));
}

static void split_planes(const Image *pixels, const Image *planes) {
    for (int32_t y = 0; y < pixels->height; y++) {
        for (int32_t index = 0; index < pixels->width * pixels->channels; index++)
            image_row(planes, index % pixels->channels, y)[index / pixels->channels] =
                image_row(pixels, 0, y)[index];
    }
}

Image model_encode(const Image *pixels, const EncodeOptions *options, size_t capacity) {
    g_autoptr(Graph) graph = graph_new();
    Image shape = image_planar(pixels->width, pixels->height, pixels->channels, SAMPLE_U8);
    View planes = graph_add_image(graph, SPACE_WORKSPACE, shape), stream;
    if (!codec_for(FORMAT_JPEG)->lower_encode(graph, planes, options, capacity, &stream))
        g_error("the image was left to the CPU");

    Step step = *graph_step(graph, 0);
    g_autofree uint8_t *source = step.source.data = garbage(image_bytes(&step.source));
    g_autofree uint8_t *scratch = step.scratch = garbage(jpeg_encoder_model_scratch_bytes(&step));
    step.target.data = garbage(image_bytes(&step.target));
    split_planes(pixels, &step.source);
    jpeg_encoder_model_run(&step);
    return step.target;
}
