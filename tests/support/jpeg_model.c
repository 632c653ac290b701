#include "tests/support/jpeg_model.h"

#include "kernels/jpeg_decode/gather.h"
#include "kernels/jpeg_decode/pixels.h"
#include "kernels/jpeg_decode/scan_walk.h"
#include "kernels/jpeg_decode/stuffing.h"
#include "kernels/jpeg_decode/walk.h"

#include <glib.h>

/* A few batches, so that the walkers of a file stop and follow each other. */
enum { TURN_CYCLES = 30000, POISON = 0xa5 };

static JpegIrregularity unstuff(const ScanData *scan) {
    uint32_t place = 0, interval = 0;
    for (uint32_t start = 0;; start += PIECE_BYTES) {
        Piece piece = read_piece(scan, start);
        write_kept_bytes(&piece, (uint8_t *)scan->words, place);
        JpegIrregularity verdict =
            end_intervals(scan, &piece, scan->bytes + start, place, interval);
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

static void read_strip(const Decoder *decoder, int32_t index, uint32_t first, uint32_t count,
                       StripCoefficients *coefficients, bool *in_range) {
    const StripTables tables = {decoder->pair_tables[decoder->components[index].code_pair].ac,
                                decoder->destinations[index]};
    for (uint32_t thread = 0; thread < count; thread++) {
        const Block block = find_block(decoder, locate_block(decoder, index, first + thread));
        in_range[thread] = read_block(decoder, &tables, &block, coefficients->pairs[0][thread]);
    }
}

/* `progression` is NULL for a file of one scan. */
static JpegIrregularity decode_component(const Decoder *decoder, const Progression *progression,
                                         int32_t index, const Image *planes) {
    const Component *component = &decoder->components[index];
    const uint32_t blocks = (uint32_t)(component->blocks_across * component->blocks_down);
    JpegIrregularity verdict = JPEG_REGULAR;
    for (uint32_t first = 0; !verdict && first < blocks; first += STRIP_BLOCKS) {
        const uint32_t count = least(blocks - first, STRIP_BLOCKS);
        StripCoefficients coefficients = {0};
        StripTables tables;
        bool in_range[STRIP_BLOCKS];
        if (progression)
            gather_blocks(progression, index, first, &tables, &coefficients, in_range);
        else
            read_strip(decoder, index, first, count, &coefficients, in_range);
        for (uint32_t thread = 0; !verdict && thread < count; thread++)
            verdict = finish_block(decoder, index > 0 ? &decoder->chroma : planes,
                                   locate_block(decoder, index, first + thread),
                                   coefficients.pairs[0][thread], in_range[thread],
                                   component->block_size == 8,
                                   index == 0 && decoder->component_count > 1);
    }
    return verdict;
}

static JpegIrregularity decode_only_scan(const Step *step, Decoder *decoder) {
    decoder_plan(step, decoder);
    decoder->tables = *(const JpegDecodingTables *)step->table;
    for (uint32_t share = 0; share < table_shares(decoder); share++)
        make_tables(decoder, share);
    const ScanData scan = only_scan(decoder, &step->source);
    JpegIrregularity verdict = unstuff(&scan);
    if (verdict || (verdict = find_blocks(decoder)))
        return verdict;
    sum_dc(decoder);
    return JPEG_REGULAR;
}

static JpegIrregularity walk_scans(const Step *step, Progression *progression) {
    progression_plan(step, progression);
    for (uint32_t share = 0; share < progression_shares(progression); share++)
        prepare_progression(progression, share);
    Walker walker = {.verdict = JPEG_REGULAR};
    for (int32_t index = 0; !walker.verdict && index < progression->scan_count; index++)
        walker.verdict = unstuff(&progression->scans[index].data);
    for (bool is_unfinished = true; is_unfinished;) {
        is_unfinished = false;
        for (uint32_t index = (uint32_t)progression->scan_count; !walker.verdict && index-- > 0;)
            is_unfinished |= walk_scan(progression->copy, index, turn_start(TURN_CYCLES),
                                       memset(&walker, POISON, sizeof walker));
    }
    return walker.verdict;
}

size_t jpeg_model_scratch_bytes(const Step *step) {
    Progression plan;
    if (step->jpeg_decoding.has_script)
        progression_plan(step, &plan);
    else
        decoder_plan(step, &plan.decoder);
    return plan.decoder.scratch_bytes;
}

void jpeg_model_run(const Step *step) {
    Progression plan = {0};
    const bool has_script = step->jpeg_decoding.has_script;
    JpegIrregularity verdict =
        has_script ? walk_scans(step, &plan) : decode_only_scan(step, &plan.decoder);
    for (int32_t index = plan.decoder.component_count - 1; !verdict && index >= 0; index--)
        verdict = decode_component(&plan.decoder, has_script ? &plan : NULL, index, &step->target);
    if (verdict)
        *step->irregularity = verdict;
}
