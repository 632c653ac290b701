/* What a decoder needs of an HEVC stream's parameter sets (ITU-T H.265, 7.4.3) for an IDR picture
 * in 4:2:0 that has no tiles, no PCM and no extensions. Sizes are base-2 logarithms. */
#pragma once

#include "format/encoded.h"

enum { HEVC_LIST_SIZES = 4, HEVC_LIST_MATRICES = 6, HEVC_LIST_LENGTH = 64 };
enum { HEVC_NAL_IDR_WITH_LEADING = 19, HEVC_NAL_IDR = 20 };
enum { HEVC_NAL_VPS = 32, HEVC_NAL_SPS, HEVC_NAL_PPS };

/* In the order in which they are coded. The largest size has only matrices 0 and 3. */
typedef struct {
    uint8_t factors[HEVC_LIST_SIZES][HEVC_LIST_MATRICES][HEVC_LIST_LENGTH];
    uint8_t dc[HEVC_LIST_SIZES][HEVC_LIST_MATRICES];
} HevcScalingLists;

typedef struct {
    Encoded vps, sps, pps;
} HevcSets;

typedef struct {
    HevcSets sets;

    /* From the sequence parameter set. */
    uint8_t min_block_size, tree_block_size, min_transform_size, max_transform_size;
    uint8_t max_transform_depth;
    bool has_scaling_lists, has_sample_adaptive_offset, has_strong_smoothing;

    /* From the picture parameter set. */
    bool has_dependent_slices, has_output_flag, has_header_extension;
    uint8_t extra_header_bits;
    bool has_sign_hiding, has_constrained_prediction, has_transform_skip, has_bypass;
    bool has_wavefronts;
    int8_t initial_qp, cb_qp_offset, cr_qp_offset;
    bool has_qp_deltas, has_slice_qp_offsets;
    uint8_t qp_delta_depth;
    bool filters_across_slices, may_override_deblocking, skips_deblocking;
    int8_t half_beta_offset, half_tc_offset;

    HevcScalingLists lists;
} HevcParameters;
