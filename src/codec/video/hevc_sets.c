/* ITU-T H.265, 7.3.2, with the ranges of 7.4.3. Comments name the elements that are passed over. */
#include "codec/video/hevc.h"
#include "codec/video/hevc_lists.h"

enum { MAX_SIDE = 16384, MAX_SUB_LAYERS = 7, MAX_PICTURES = 16, MAX_REFERENCE_SETS = 64 };
enum { PROFILE_BITS = 88, LEVEL_BITS = 8, TIMING_BITS = 64, EXTENDED_ASPECT_RATIO = 255 };
/* Encoders pad to whole blocks. More would be work that the picture's size does not show. */
enum { MAX_PADDING = 64 };
enum { CHROMA_420 = 1, ANY = (1 << 20) - 1 };

static int32_t read_sub_layer_count(NalReader *reader) {
    const int32_t count = nal_bits(reader, 3) + 1;
    nal_skip(reader, 1); /* temporal_id_nesting_flag */
    return nal_require(reader, count <= MAX_SUB_LAYERS) ? count : 1;
}

/* The tools in use decide what can be decoded, whatever profile is claimed. */
static void skip_profiles(NalReader *reader, int32_t sub_layers) {
    nal_skip(reader, PROFILE_BITS + LEVEL_BITS);
    int32_t bits = sub_layers > 1 ? 2 * (9 - sub_layers) : 0;
    for (int32_t layer = 1; layer < sub_layers; layer++) {
        bits += nal_flag(reader) ? PROFILE_BITS : 0;
        bits += nal_flag(reader) ? LEVEL_BITS : 0;
    }
    nal_skip(reader, bits);
}

static void skip_ordering(NalReader *reader, int32_t sub_layers) {
    for (int32_t left = nal_flag(reader) ? sub_layers : 1; left > 0; left--) {
        nal_unsigned(reader, nal_unsigned(reader, MAX_PICTURES - 1));
        nal_unsigned(reader, ANY);
    }
}

/* Returns whether there is any. */
static bool skip_timing(NalReader *reader) {
    if (!nal_flag(reader))
        return false;
    nal_skip(reader, TIMING_BITS);
    if (nal_flag(reader))
        nal_unsigned(reader, ANY);
    return true;
}

/* Returns its number, or -1. */
static int32_t read_vps(Encoded unit) {
    NalReader reader = nal_open(unit);
    const int32_t id = nal_bits(&reader, 4);
    nal_skip(&reader, 2);
    nal_require(&reader, nal_bits(&reader, 6) == 0); /* max_layers_minus1 */
    const int32_t sub_layers = read_sub_layer_count(&reader);
    nal_skip(&reader, 16);
    skip_profiles(&reader, sub_layers);
    skip_ordering(&reader, sub_layers);
    nal_require(&reader, nal_bits(&reader, 6) == 0); /* max_layer_id */
    nal_unsigned(&reader, 0);                        /* num_layer_sets_minus1 */
    if (skip_timing(&reader))
        nal_unsigned(&reader, 0);             /* num_hrd_parameters */
    nal_require(&reader, !nal_flag(&reader)); /* extension_flag */
    return nal_finish(&reader) ? id : -1;
}

static void read_format(NalReader *reader, HevcStream *stream) {
    VideoFormat *format = &stream->format;
    nal_require(reader, nal_unsigned(reader, CHROMA_420) == CHROMA_420);
    stream->shown_width = format->width = nal_unsigned(reader, MAX_SIDE);
    stream->shown_height = format->height = nal_unsigned(reader, MAX_SIDE);
    if (nal_flag(reader)) {
        nal_unsigned(reader, 0);
        stream->shown_width -= 2 * nal_unsigned(reader, MAX_PADDING / 2);
        nal_unsigned(reader, 0);
        stream->shown_height -= 2 * nal_unsigned(reader, MAX_PADDING / 2);
    }
    format->depth = 8 + nal_unsigned(reader, 2);
    const int32_t chroma_depth = 8 + nal_unsigned(reader, 2);
    nal_require(reader, stream->shown_width > 0 && stream->shown_height > 0 &&
                            format->depth % 2 == 0 && chroma_depth == format->depth);
}

static void read_block_sizes(NalReader *reader, HevcStream *stream) {
    const int32_t block = 3 + nal_unsigned(reader, 3);
    const int32_t tree = block + nal_unsigned(reader, 6 - block);
    const int32_t transform = 2 + nal_unsigned(reader, block - 3);
    const int32_t max_transform = transform + nal_unsigned(reader, MIN(tree, 5) - transform);
    nal_unsigned(reader, tree - transform); /* max_transform_hierarchy_depth_inter */
    nal_require(reader, tree >= 4 && stream->format.width % (1 << block) == 0 &&
                            stream->format.height % (1 << block) == 0);
    HevcParameters *parameters = &stream->parameters;
    parameters->max_transform_depth = (uint8_t)nal_unsigned(reader, tree - transform);
    parameters->min_block_size = (uint8_t)block;
    parameters->tree_block_size = (uint8_t)tree;
    parameters->min_transform_size = (uint8_t)transform;
    parameters->max_transform_size = (uint8_t)max_transform;
}

/* 7.3.7. Takes the number of pictures in the set before, or -1, and returns this one's. */
static int32_t skip_reference_set(NalReader *reader, int32_t previous) {
    int32_t count = 0;
    if (previous >= 0 && nal_flag(reader)) {
        nal_skip(reader, 1);
        nal_unsigned(reader, INT16_MAX);
        for (int32_t index = 0; index <= previous; index++) {
            const bool is_used = nal_flag(reader);
            count += is_used || nal_flag(reader);
        }
        nal_require(reader, count < MAX_PICTURES);
        return count;
    }
    count = nal_unsigned(reader, MAX_PICTURES - 1);
    count += nal_unsigned(reader, MAX_PICTURES - 1 - count);
    for (int32_t index = 0; index < count; index++) {
        nal_unsigned(reader, INT16_MAX);
        nal_skip(reader, 1);
    }
    return count;
}

static void skip_references(NalReader *reader, int32_t order_bits) {
    int32_t pictures = -1;
    for (int32_t left = nal_unsigned(reader, MAX_REFERENCE_SETS); left > 0; left--)
        pictures = skip_reference_set(reader, pictures);
    if (nal_flag(reader)) /* long_term_ref_pics_present_flag */
        nal_skip(reader, nal_unsigned(reader, 32) * (order_bits + 1));
    nal_skip(reader, 1); /* temporal_mvp_enabled_flag */
}

static void skip_numbers(NalReader *reader, int32_t count, int32_t most) {
    while (count-- > 0)
        nal_unsigned(reader, most);
}

/* E.2.1 */
static void read_usability(NalReader *reader, YuvCoding *coding) {
    if (nal_flag(reader) && nal_bits(reader, 8) == EXTENDED_ASPECT_RATIO)
        nal_skip(reader, 32);
    if (nal_flag(reader)) /* overscan */
        nal_skip(reader, 1);
    if (nal_flag(reader)) {
        nal_skip(reader, 3); /* video_format */
        coding->full_range = nal_flag(reader);
        if (nal_flag(reader)) {
            nal_skip(reader, 16); /* primaries and transfer */
            coding->matrix = nal_bits(reader, 8);
        }
    }
    if (nal_flag(reader)) /* chroma's location */
        skip_numbers(reader, 2, 5);
    nal_skip(reader, 3);  /* neutral chroma, and fields */
    if (nal_flag(reader)) /* the default display window */
        skip_numbers(reader, 4, MAX_SIDE);
    if (skip_timing(reader))
        nal_require(reader, !nal_flag(reader)); /* hrd_parameters_present_flag */
    if (nal_flag(reader)) {                     /* the bitstream's restrictions */
        nal_skip(reader, 3);
        nal_unsigned(reader, 4095);
        skip_numbers(reader, 4, 16);
    }
}

static bool finish_without_extensions(NalReader *reader) {
    if (nal_flag(reader))
        nal_require(reader, nal_bits(reader, 8) == 0);
    return nal_finish(reader);
}

/* Returns its number, or -1. */
static int32_t read_sps(Encoded unit, int32_t vps_id, HevcStream *stream) {
    HevcParameters *parameters = &stream->parameters;
    NalReader reader = nal_open(unit);
    nal_require(&reader, nal_bits(&reader, 4) == vps_id);
    const int32_t sub_layers = read_sub_layer_count(&reader);
    skip_profiles(&reader, sub_layers);
    const int32_t id = nal_unsigned(&reader, 15);
    read_format(&reader, stream);
    const int32_t order_bits = 4 + nal_unsigned(&reader, 12);
    skip_ordering(&reader, sub_layers);
    read_block_sizes(&reader, stream);
    parameters->has_scaling_lists = nal_flag(&reader);
    hevc_default_lists(&parameters->lists);
    if (parameters->has_scaling_lists && nal_flag(&reader))
        hevc_read_lists(&reader, &parameters->lists);
    nal_skip(&reader, 1); /* amp_enabled_flag */
    parameters->has_sample_adaptive_offset = nal_flag(&reader);
    nal_require(&reader, !nal_flag(&reader)); /* pcm_enabled_flag */
    skip_references(&reader, order_bits);
    parameters->has_strong_smoothing = nal_flag(&reader);
    if (nal_flag(&reader))
        read_usability(&reader, &stream->coding);
    return finish_without_extensions(&reader) ? id : -1;
}

static void read_quantising(NalReader *reader, int32_t depth, HevcParameters *parameters) {
    parameters->initial_qp = (int8_t)(26 + nal_signed(reader, -26 - 6 * (depth - 8), 25));
    parameters->has_constrained_prediction = nal_flag(reader);
    parameters->has_transform_skip = nal_flag(reader);
    parameters->has_qp_deltas = nal_flag(reader);
    if (parameters->has_qp_deltas)
        parameters->qp_delta_depth =
            (uint8_t)nal_unsigned(reader, parameters->tree_block_size - parameters->min_block_size);
    parameters->cb_qp_offset = (int8_t)nal_signed(reader, -12, 12);
    parameters->cr_qp_offset = (int8_t)nal_signed(reader, -12, 12);
    parameters->has_slice_qp_offsets = nal_flag(reader);
}

static void read_deblocking(NalReader *reader, HevcParameters *parameters) {
    parameters->may_override_deblocking = nal_flag(reader);
    parameters->skips_deblocking = nal_flag(reader);
    if (parameters->skips_deblocking)
        return;
    parameters->half_beta_offset = (int8_t)nal_signed(reader, -6, 6);
    parameters->half_tc_offset = (int8_t)nal_signed(reader, -6, 6);
}

static bool read_pps(Encoded unit, int32_t sps_id, HevcStream *stream) {
    HevcParameters *parameters = &stream->parameters;
    NalReader reader = nal_open(unit);
    stream->pps_id = nal_unsigned(&reader, 63);
    nal_require(&reader, nal_unsigned(&reader, 15) == sps_id);
    parameters->has_dependent_slices = nal_flag(&reader);
    parameters->has_output_flag = nal_flag(&reader);
    parameters->extra_header_bits = (uint8_t)nal_bits(&reader, 3);
    parameters->has_sign_hiding = nal_flag(&reader);
    nal_skip(&reader, 1);         /* cabac_init_present_flag */
    skip_numbers(&reader, 2, 14); /* num_ref_idx_default_active_minus1 */
    read_quantising(&reader, stream->format.depth, parameters);
    nal_skip(&reader, 2); /* weighted prediction */
    parameters->has_bypass = nal_flag(&reader);
    nal_require(&reader, !nal_flag(&reader)); /* tiles_enabled_flag */
    parameters->has_wavefronts = nal_flag(&reader);
    parameters->filters_across_slices = nal_flag(&reader);
    if (nal_flag(&reader))
        read_deblocking(&reader, parameters);
    if (nal_flag(&reader) && nal_require(&reader, parameters->has_scaling_lists))
        hevc_read_lists(&reader, &parameters->lists);
    nal_skip(&reader, 1);                                   /* lists_modification_present_flag */
    nal_unsigned(&reader, parameters->tree_block_size - 2); /* parallel_merge_level */
    parameters->has_header_extension = nal_flag(&reader);
    return finish_without_extensions(&reader);
}

bool hevc_read_sets(const HevcSets *sets, HevcStream *stream) {
    *stream = (HevcStream){
        .format.codec = VIDEO_HEVC, .parameters.sets = *sets, .coding.matrix = MATRIX_UNSPECIFIED};
    return read_pps(sets->pps, read_sps(sets->sps, read_vps(sets->vps), stream), stream);
}

Video *hevc_new_video(const HevcStream *stream) {
    Video *video = video_new();
    video->format = stream->format;
    video->hevc = stream->parameters;
    video->width = video->tile_width = stream->shown_width;
    video->height = video->tile_height = stream->shown_height;
    video->yuv.depth = stream->format.depth;
    return video;
}
