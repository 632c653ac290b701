/* What the passes know of a file of several scans, progressive or not. It takes the place of the
 * Decoder as the step's packed table. */
#pragma once

#include "kernels/block.h"
#include "kernels/jpeg_decode/coefficients.h"

/* Marks the position of a block that an earlier block's EOB has ended. */
#define IN_EOB_RUN 0x80000000u

/* Where a scan's walker stands between turns. */
typedef struct {
    uint32_t mcu, position, eob_run;
    int32_t dc[3];
} ScanProgress;

/* A scan of one component has MCUs of one block. Its arrays are in its own order of blocks. */
typedef struct {
    JpegScan script;
    ScanData data;
    uint32_t chunk_count;
    uint32_t mcu_count, interval_mcus;
    uint8_t mcu_blocks, component_blocks[3];
    uint32_t predecessors; /* a bit for each scan that has made coefficients of its band non-zero */
    int16_t *dc;           /* its bits of each DC coefficient */
    uint32_t *positions;   /* of each block's AC symbols */
    uint64_t *nonzero;     /* a bit for each coefficient that it makes so, if later scans ask */
} ScanPlan;

typedef struct Progression Progression;

struct __attribute__((aligned(16))) Progression {
    Decoder decoder;     /* as far as pixels need it, with the chunks of all scans counted */
    Progression *copy;   /* at the start of the scratch, for the walkers */
    SymbolTable *tables; /* of each list of codes */
    ScanProgress *progress;
    int32_t scan_count, code_count;
    ScanPlan scans[JPEG_MAX_SCANS];
    JpegScriptCodes codes[JPEG_MAX_SCRIPT_CODES];
};

PORTABLE size_t progression_bytes(int32_t code_count) {
    return align_up(offsetof(Progression, codes) + (size_t)code_count * sizeof(JpegScriptCodes),
                    sizeof(FourWords));
}

PORTABLE uint32_t progression_shares(const Progression *progression) {
    return (uint32_t)progression->code_count * LOOKUP_ENTRIES;
}

/* Makes a share of all that the walkers start from. */
PORTABLE void prepare_progression(const Progression *progression, uint32_t share) {
    const JpegScriptCodes *codes = &progression->codes[share / LOOKUP_ENTRIES];
    const uint32_t entry = share % LOOKUP_ENTRIES;
    progression->tables[share / LOOKUP_ENTRIES].symbols[entry] = (uint16_t)search_codes(
        &codes->list, codes->use, entry_window(entry), entry_known_bits(entry));
    copy_share(progression->copy, progression, progression_bytes(progression->code_count), share,
               progression_shares(progression));
    if (share < (uint32_t)progression->decoder.component_count * BLOCK_END)
        make_destinations(&progression->decoder, (int32_t)share / BLOCK_END,
                          (int32_t)share % BLOCK_END);
    const ScanProgress start = {0, 0, 0, {0}};
    if (share < (uint32_t)progression->scan_count)
        progression->progress[share] = start;
}

/* The scan's AC coefficients, by zigzag index. */
PORTABLE uint64_t band_mask(const JpegScan *scan) {
    return ((UINT64_C(2) << scan->last) - (UINT64_C(1) << scan->first)) & ~UINT64_C(1);
}

#ifdef __cplusplus
extern "C" {
#endif

/* Writes only progression_bytes. The pointers mean nothing until the step has its scratch. */
void progression_plan(const Step *step, Progression *progression);

#ifdef __cplusplus
}
#endif
