#include "cuda/nvdec_picture.h"

#include "codec/video/vp8.h"

enum { MACROBLOCK_SIDE = 16, NO_PICTURE = -1 };

static void describe_vp8(const Video *video, CUVIDVP8PICPARAMS *vp8) {
    vp8->width = video->tile_width;
    vp8->height = video->tile_height;
    vp8->first_partition_size = (uint32_t)vp8_padded_bytes(video->vp8.partitions);
    vp8->LastRefIdx = vp8->GoldenRefIdx = vp8->AltRefIdx = (uint8_t)NO_PICTURE;
    vp8->vp8_frame_tag.version = video->vp8.version & 7u;
    vp8->vp8_frame_tag.show_frame = 1;
    vp8->vp8_frame_tag.update_mb_segmentation_data = video->vp8.has_segments;
}

static void describe_sequence(const Video *video, CUVIDHEVCPICPARAMS *hevc) {
    const HevcParameters *own = &video->hevc;
    hevc->pic_width_in_luma_samples = video->format.width;
    hevc->pic_height_in_luma_samples = video->format.height;
    hevc->bit_depth_luma_minus8 = hevc->bit_depth_chroma_minus8 =
        (uint8_t)(video->format.depth - 8);
    hevc->log2_min_luma_coding_block_size_minus3 = own->min_block_size - 3;
    hevc->log2_diff_max_min_luma_coding_block_size = own->tree_block_size - own->min_block_size;
    hevc->log2_min_transform_block_size_minus2 = own->min_transform_size - 2;
    hevc->log2_diff_max_min_transform_block_size =
        own->max_transform_size - own->min_transform_size;
    hevc->max_transform_hierarchy_depth_intra = own->max_transform_depth;
    hevc->strong_intra_smoothing_enabled_flag = own->has_strong_smoothing;
    hevc->sample_adaptive_offset_enabled_flag = own->has_sample_adaptive_offset;
    hevc->scaling_list_enable_flag = own->has_scaling_lists;
    hevc->IrapPicFlag = hevc->IdrPicFlag = 1;
    for (size_t index = 0; index < G_N_ELEMENTS(hevc->RefPicIdx); index++)
        hevc->RefPicIdx[index] = NO_PICTURE;
}

static void describe_picture(const HevcParameters *own, CUVIDHEVCPICPARAMS *hevc) {
    hevc->dependent_slice_segments_enabled_flag = own->has_dependent_slices;
    hevc->output_flag_present_flag = own->has_output_flag;
    hevc->slice_segment_header_extension_present_flag = own->has_header_extension;
    hevc->num_extra_slice_header_bits = own->extra_header_bits;
    hevc->sign_data_hiding_enabled_flag = own->has_sign_hiding;
    hevc->constrained_intra_pred_flag = own->has_constrained_prediction;
    hevc->transform_skip_enabled_flag = own->has_transform_skip;
    hevc->transquant_bypass_enabled_flag = own->has_bypass;
    hevc->entropy_coding_sync_enabled_flag = own->has_wavefronts;
    hevc->init_qp_minus26 = (int8_t)(own->initial_qp - 26);
    hevc->pps_cb_qp_offset = own->cb_qp_offset;
    hevc->pps_cr_qp_offset = own->cr_qp_offset;
    hevc->cu_qp_delta_enabled_flag = own->has_qp_deltas;
    hevc->diff_cu_qp_delta_depth = own->qp_delta_depth;
    hevc->pps_slice_chroma_qp_offsets_present_flag = own->has_slice_qp_offsets;
    hevc->loop_filter_across_slices_enabled_flag = own->filters_across_slices;
    hevc->loop_filter_across_tiles_enabled_flag = hevc->uniform_spacing_flag = 1;
    hevc->deblocking_filter_override_enabled_flag = own->may_override_deblocking;
    hevc->pps_deblocking_filter_disabled_flag = own->skips_deblocking;
    hevc->pps_beta_offset_div2 = own->half_beta_offset;
    hevc->pps_tc_offset_div2 = own->half_tc_offset;
}

static void describe_lists(const HevcScalingLists *lists, CUVIDHEVCPICPARAMS *hevc) {
    for (int32_t matrix = 0; matrix < HEVC_LIST_MATRICES; matrix++) {
        memcpy(hevc->ScalingList4x4[matrix], lists->factors[0][matrix],
               sizeof *hevc->ScalingList4x4);
        memcpy(hevc->ScalingList8x8[matrix], lists->factors[1][matrix], HEVC_LIST_LENGTH);
        memcpy(hevc->ScalingList16x16[matrix], lists->factors[2][matrix], HEVC_LIST_LENGTH);
        hevc->ScalingListDCCoeff16x16[matrix] = lists->dc[2][matrix];
    }
    for (int32_t matrix = 0; matrix < 2; matrix++) {
        memcpy(hevc->ScalingList32x32[matrix], lists->factors[3][3 * matrix], HEVC_LIST_LENGTH);
        hevc->ScalingListDCCoeff32x32[matrix] = lists->dc[3][3 * matrix];
    }
}

void nvdec_describe_frame(const Video *video, uint32_t index, GByteArray *bytes,
                          CUVIDPICPARAMS *picture) {
    static const uint8_t START_CODE[] = {0, 0, 1};
    static const unsigned int SLICE_OFFSET = 0;
    memset(picture, 0, sizeof *picture);
    g_byte_array_set_size(bytes, 0);
    if (video->format.codec == VIDEO_HEVC) {
        const Encoded slice = video_frame(video, index).bytes;
        g_byte_array_append(bytes, START_CODE, sizeof START_CODE);
        g_byte_array_append(bytes, slice.data, (guint)slice.size);
        describe_sequence(video, &picture->CodecSpecific.hevc);
        describe_picture(&video->hevc, &picture->CodecSpecific.hevc);
        describe_lists(&video->hevc.lists, &picture->CodecSpecific.hevc);
    } else {
        vp8_write_padded(video, bytes);
        describe_vp8(video, &picture->CodecSpecific.vp8);
    }
    picture->PicWidthInMbs = divide_up(video->format.width, MACROBLOCK_SIDE);
    picture->FrameHeightInMbs = divide_up(video->format.height, MACROBLOCK_SIDE);
    picture->nBitstreamDataLen = bytes->len;
    picture->pBitstreamData = bytes->data;
    picture->nNumSlices = 1;
    picture->pSliceDataOffsets = &SLICE_OFFSET;
    picture->ref_pic_flag = picture->intra_pic_flag = 1;
}
