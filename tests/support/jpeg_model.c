#include "tests/support/jpeg_model.h"

#include "kernels/jpeg_decode/pixels.h"
#include "kernels/jpeg_decode/stuffing.h"
#include "kernels/jpeg_decode/walk.h"

enum { POISON = 0xa5, DECODING_STEP = 1 };

JpegLowering jpeg_model_lower(Encoded file, int32_t reduction) {
    ImageHeader header;
    JpegLowering lowering = {.graph = graph_new()};
    if (codec_read_header(file, &header, NULL) && header.format == FORMAT_JPEG &&
        codec_for(FORMAT_JPEG)
            ->lower_decode(lowering.graph, &(DecodeRequest){file, &header, reduction, false},
                           &lowering.planes))
        return lowering;
    graph_free(lowering.graph);
    return (JpegLowering){0};
}

static JpegIrregularity unstuff(const Decoder *decoder, const uint8_t *scan, uint32_t size) {
    uint32_t place = 0, interval = 0;
    for (uint32_t start = 0;; start += PIECE_BYTES) {
        Piece piece = read_piece(scan, size, start);
        write_kept_bytes(&piece, (uint8_t *)decoder->words, place);
        JpegIrregularity verdict = end_intervals(decoder, &piece, scan + start, place, interval);
        if (verdict || piece.ends_scan)
            return verdict;
        place += count_ones(piece.kept);
        interval += count_ones(piece.restarts);
    }
}

static Terrain copy_terrain(const Decoder *decoder, const Group *group) {
    StrideTables *tables = g_new(StrideTables, (size_t)decoder->pair_count);
    for (int32_t pair = 0; pair < decoder->pair_count; pair++)
        tables[pair] = decoder->pair_tables[pair].walking;
    return (Terrain){tables, g_memdup2(decoder->words + group->first_word, 4 * group->word_count),
                     32 * group->first_word, 32 * decoder->span_words, decoder->cycle_top};
}

static void free_terrain(Terrain terrain) {
    g_free((void *)terrain.tables);
    g_free((void *)terrain.words);
}

static bool settle(const Decoder *decoder, const Terrain *terrain, const Group *group,
                   WalkState start, Span *spans) {
    for (int round = 0;; round++) {
        uint32_t stale[GROUP_SLOTS], stale_count = 0;
        WalkState entry = start;
        for (uint32_t slot = 0; slot < group->span_count; entry = spans[slot++].exit) {
            if (spans[slot].flat)
                spans[slot].entry = spans[slot].exit = entry;
            if (spans[slot].entry != entry)
                stale[stale_count++] = slot;
            if (round < ROUNDS_PER_PASS)
                spans[slot].entry = entry;
        }
        if (stale_count == 0 || round == ROUNDS_PER_PASS)
            return stale_count == 0;
        for (const uint32_t *slot = stale; slot < stale + stale_count; slot++)
            walk_span(decoder, terrain, group->first_span + *slot, &spans[*slot], false, 0);
    }
}

static void synchronise(const Decoder *decoder, uint32_t index, bool is_first) {
    Group group = locate_group(decoder, index, is_first);
    if (group.span_count == 0)
        return;
    Terrain terrain = copy_terrain(decoder, &group);
    Span spans[GROUP_SLOTS], *stored = decoder->spans + group.first_span;
    bool repeated = false;
    for (uint32_t slot = 0; slot < group.span_count; slot++) {
        bool repeats = span_repeats(decoder, &terrain, group.first_span + slot);
        spans[slot] = is_first ? unwalked_span(decoder, repeats && repeated) : stored[slot];
        repeated = repeats;
    }
    WalkState start = is_first ? state_at_mcu(decoder) : group_entry(decoder, index);
    GroupSummary summary = {0, settle(decoder, &terrain, &group, start, spans), true};
    for (uint32_t slot = group.lead_in; slot < group.span_count; slot++) {
        stored[slot] = spans[slot];
        summary.blocks += spans[slot].blocks;
        summary.flat &= spans[slot].flat;
    }
    decoder->groups[index] = summary;
    free_terrain(terrain);
}

static JpegIrregularity find_blocks(const Decoder *decoder) {
    /* Backwards, so that no group gains from what another found in the same pass. */
    for (int pass = 0; pass <= decoder->repairing_passes; pass++) {
        for (uint32_t index = decoder->group_count; index-- > 0;)
            synchronise(decoder, index, pass == 0);
    }
    JpegIrregularity verdict = JPEG_REGULAR;
    for (uint32_t index = 0, block = 0; index < decoder->group_count; index++) {
        Group group = locate_group(decoder, index, false);
        Terrain terrain = copy_terrain(decoder, &group);
        for (uint32_t span = group.first_span; span < group.first_span + group.span_count; span++) {
            JpegIrregularity found = record_span(decoder, &terrain, span, block);
            verdict = verdict ? verdict : found;
            block += decoder->spans[span].blocks;
        }
        free_terrain(terrain);
    }
    return verdict;
}

static void sum_dc(const Decoder *decoder) {
    uint64_t in_stretch = 0, before_stretch = 0;
    for (int32_t mcu = 0; mcu < decoder->mcu_count; mcu++) {
        if (mcu % STRETCH_MCUS == 0) {
            before_stretch = add_dc_sums(before_stretch, in_stretch);
            decoder->stretch_sums[mcu / STRETCH_MCUS] = before_stretch;
            in_stretch = 0;
        }
        uint16_t *sums = decoder->dc_sums + mcu * decoder->mcu_blocks;
        uint32_t *position = decoder->block_positions + mcu * decoder->mcu_blocks;
        for (int32_t block = 0; block < decoder->mcu_blocks; block++, position++)
            sums[block] =
                read_dc_difference(decoder, block, window_at(decoder->words, *position), position);
        in_stretch = add_mcu(decoder, sums, in_stretch, true);
    }
}

static JpegIrregularity decode_component(const Decoder *decoder, int32_t index,
                                         const Image *planes) {
    const Component *component = &decoder->components[index];
    StripTables tables = {0};
    if (!decoder->stored)
        tables = (StripTables){decoder->pair_tables[component->code_pair].ac,
                               decoder->destinations[index]};
    StripCoefficients coefficients;
    JpegIrregularity verdict = JPEG_REGULAR;
    uint32_t count = (uint32_t)(component->blocks_across * component->blocks_down);
    for (uint32_t number = 0; !verdict && number < count; number++) {
        if (number % STRIP_BLOCKS == 0)
            memset(&coefficients, 0, sizeof coefficients);
        const BlockPlace place = locate_block(decoder, index, number);
        Block block = decoder->stored ? (Block){.place = place} : find_block(decoder, place);
        verdict =
            decode_block(decoder, &tables, index > 0 ? &decoder->chroma : planes, &block,
                         coefficients.pairs[0][number % STRIP_BLOCKS], component->block_size == 8,
                         index == 0 && decoder->component_count > 1);
    }
    return verdict;
}

static JpegIrregularity decode_entropy(const Decoder *decoder, const Image *scan) {
    for (uint32_t share = 0; share < table_shares(decoder); share++)
        make_tables(decoder, share);
    JpegIrregularity verdict = unstuff(decoder, scan->data, (uint32_t)image_bytes(scan));
    if (verdict || (verdict = find_blocks(decoder)))
        return verdict;
    sum_dc(decoder);
    return JPEG_REGULAR;
}

size_t jpeg_model_scratch_bytes(const Step *step) {
    Decoder decoder;
    decoder_plan(step, &decoder);
    return decoder.scratch_bytes;
}

JpegIrregularity jpeg_model_run(const Step *step) {
    Decoder decoder;
    decoder_plan(step, &decoder);
    decoder.tables = *(const JpegDecodingTables *)step->table;
    JpegIrregularity verdict =
        step->jpeg_decoding.is_stored ? JPEG_REGULAR : decode_entropy(&decoder, &step->source);
    for (int32_t index = decoder.component_count - 1; !verdict && index >= 0; index--)
        verdict = decode_component(&decoder, index, &step->target);
    return verdict;
}

static uint8_t *poisoned(size_t bytes) {
    return memset(g_malloc(bytes), POISON, bytes);
}

JpegIrregularity jpeg_model_decode(Encoded file, const JpegLowering *lowering,
                                   const Image *planes) {
    Step step = *graph_step(lowering->graph, DECODING_STEP);
    size_t size = image_bytes(&step.source);
    g_autofree uint8_t *scan = step.source.data = poisoned(align_up(size, PIECE_BYTES));
    memcpy(scan, file.data + file.size - size, size);
    g_autofree uint8_t *scratch = step.scratch = poisoned(jpeg_model_scratch_bytes(&step));
    step.target = *planes;
    return jpeg_model_run(&step);
}

bool jpeg_model_agrees(Encoded file, int32_t reduction, const Image *planes) {
    Image expected = image_interleaved(planes->width, planes->height, planes->channels, SAMPLE_U8);
    g_autofree uint8_t *pixels = g_malloc(image_bytes(&expected));
    expected.data = pixels;
    ImageHeader header;
    bool agrees = codec_read_header(file, &header, NULL) &&
                  codec_decode(file, &header, reduction, &expected, NULL);
    for (int32_t y = 0; agrees && y < planes->height; y++) {
        for (int32_t plane = 0; plane < planes->channels; plane++) {
            const uint8_t *row = image_row(planes, plane, y), *whole = image_row(&expected, 0, y);
            for (int32_t x = 0; x < planes->width; x++)
                agrees &= row[x] == whole[x * planes->channels + plane];
        }
    }
    return agrees;
}
