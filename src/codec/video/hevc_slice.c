/* The header of an IDR picture's slice segment: ITU-T H.265, 7.3.6.1, with the ranges of 7.4.7.1.
 */
#include "codec/video/hevc.h"
#include "codec/video/nal_reader.h"

enum { SLICE_I = 2, MAX_QP = 51, MAX_QP_OFFSET = 12, MAX_EXTENSION_BYTES = 256 };

static void check_qp_offset(NalReader *reader, int32_t of_picture) {
    nal_signed(reader, MAX(-MAX_QP_OFFSET, -MAX_QP_OFFSET - of_picture),
               MIN(MAX_QP_OFFSET, MAX_QP_OFFSET - of_picture));
}

static void check_coding(NalReader *reader, const HevcStream *stream) {
    const HevcParameters *parameters = &stream->parameters;
    nal_skip(reader, parameters->extra_header_bits);
    nal_require(reader, nal_unsigned(reader, SLICE_I) == SLICE_I);
    if (parameters->has_output_flag)
        nal_require(reader, nal_flag(reader));
    const bool has_offsets = parameters->has_sample_adaptive_offset && nal_bits(reader, 2) != 0;
    nal_signed(reader, -6 * (stream->format.depth - 8) - parameters->initial_qp,
               MAX_QP - parameters->initial_qp);
    if (parameters->has_slice_qp_offsets) {
        check_qp_offset(reader, parameters->cb_qp_offset);
        check_qp_offset(reader, parameters->cr_qp_offset);
    }
    bool skips_deblocking = parameters->skips_deblocking;
    if (parameters->may_override_deblocking && nal_flag(reader)) {
        skips_deblocking = nal_flag(reader);
        for (int32_t offset = 0; !skips_deblocking && offset < 2; offset++)
            nal_signed(reader, -6, 6);
    }
    if (parameters->filters_across_slices && (has_offsets || !skips_deblocking))
        nal_skip(reader, 1);
}

/* Returns where the last row's data starts. */
static size_t read_entry_points(NalReader *reader, int32_t rows) {
    const int32_t count = nal_unsigned(reader, rows - 1);
    const int32_t bits = count > 0 ? 1 + nal_unsigned(reader, 31) : 0;
    size_t offset = 0;
    for (int32_t index = 0; index < count; index++) {
        const size_t high = nal_flag(reader);
        offset += (high << (bits - 1)) + (size_t)nal_bits(reader, bits - 1) + 1;
    }
    return offset;
}

bool hevc_check_slice(const HevcStream *stream, Encoded unit) {
    const HevcParameters *parameters = &stream->parameters;
    const int32_t rows = divide_up(stream->format.height, 1 << parameters->tree_block_size);
    NalReader reader = nal_open(unit);
    nal_require(&reader, nal_flag(&reader)); /* first_slice_segment_in_pic_flag */
    nal_skip(&reader, 1);                    /* no_output_of_prior_pics_flag */
    nal_require(&reader, nal_unsigned(&reader, 63) == stream->pps_id);
    check_coding(&reader, stream);
    const size_t last_entry = parameters->has_wavefronts ? read_entry_points(&reader, rows) : 0;
    if (parameters->has_header_extension)
        nal_skip(&reader, 8 * nal_unsigned(&reader, MAX_EXTENSION_BYTES));
    nal_align(&reader);
    return !reader.failed && last_entry < reader.unread.size &&
           (nal_type(unit) == HEVC_NAL_IDR || nal_type(unit) == HEVC_NAL_IDR_WITH_LEADING);
}
