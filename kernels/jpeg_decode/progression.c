#include "kernels/jpeg_decode/progression.h"

/* A walker notices the end of its scan only between blocks, and looks ahead by less. */
enum { OVERRUN_WORDS = BLOCK_END + 4 };

static void plan_mcus(const Decoder *decoder, ScanPlan *scan) {
    const bool is_interleaved = count_ones(scan->script.components) > 1;
    for (int32_t index = 0; index < decoder->component_count; index++) {
        const Component *component = &decoder->components[index];
        if (!(scan->script.components >> index & 1))
            continue;
        scan->component_blocks[index] = (uint8_t)(is_interleaved ? component_blocks(component) : 1);
        scan->mcu_blocks += scan->component_blocks[index];
        scan->mcu_count =
            (uint32_t)(is_interleaved ? decoder->mcu_count
                                      : component->blocks_across * component->blocks_down);
    }
    const int32_t interval = scan->script.restart_interval;
    scan->interval_mcus = interval > 0 ? (uint32_t)interval : scan->mcu_count;
    scan->data.interval_count = interval > 0 ? divide_up((int32_t)scan->mcu_count, interval) : 1;
}

static void plan_scan(const Step *step, Decoder *decoder, ScanPlan *scan) {
#define RESERVE(field, count)                                                                      \
    scan->field = decoder_reserve(step, decoder, (size_t)(count), sizeof *scan->field)
    const JpegScan *script = &scan->script;
    plan_mcus(decoder, scan);
    const uint32_t skipped = script->start / PIECE_BYTES * PIECE_BYTES;
    scan->data.bytes = step->source.data ? step->source.data + skipped : NULL;
    scan->data.start = script->start - skipped;
    scan->data.end = script->end - skipped;
    scan->chunk_count = scan->data.end / CHUNK_BYTES + 1;
    decoder->chunk_count += scan->chunk_count;
    const size_t blocks = (size_t)scan->mcu_count * scan->mcu_blocks;
    RESERVE(data.chunks, scan->chunk_count);
    RESERVE(data.words, scan->data.end / 4 + OVERRUN_WORDS);
    RESERVE(data.interval_ends, scan->data.interval_count);
    RESERVE(dc, script->first == 0 ? blocks : 0);
    RESERVE(positions, script->last > 0 ? blocks : 0);
    RESERVE(nonzero, script->last > 0 && script->low_bit > 0 ? blocks : 0);
#undef RESERVE
}

static uint32_t find_predecessors(const JpegScript *script, int32_t index) {
    const JpegScan *scan = &script->scans[index];
    uint32_t predecessors = 0;
    for (int32_t earlier = 0; earlier < index; earlier++) {
        const JpegScan *other = &script->scans[earlier];
        if (other->components == scan->components && (band_mask(other) & band_mask(scan)))
            predecessors |= 1u << earlier;
    }
    return predecessors;
}

void progression_plan(const Step *step, Progression *progression) {
    const JpegScript *script = step->table;
    Decoder *decoder = &progression->decoder;
    memset(decoder, 0, offsetof(Decoder, tables));
    memcpy(decoder->tables.quantisers, script->quantisers, sizeof script->quantisers);
    progression->scan_count = script->scan_count;
    progression->code_count = script->code_count;
    memcpy(progression->codes, script->codes, (size_t)script->code_count * sizeof *script->codes);
    progression->copy = decoder_reserve(step, decoder, 1, progression_bytes(script->code_count));
    progression->tables =
        decoder_reserve(step, decoder, (size_t)script->code_count, sizeof(SymbolTable));
    progression->progress =
        decoder_reserve(step, decoder, (size_t)script->scan_count, sizeof(ScanProgress));
    decoder_plan_pixels(step, decoder);
    for (int32_t index = 0; index < script->scan_count; index++) {
        progression->scans[index] = (ScanPlan){.script = script->scans[index],
                                               .predecessors = find_predecessors(script, index)};
        plan_scan(step, decoder, &progression->scans[index]);
    }
}
