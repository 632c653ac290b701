#include "codec/file_buffer.h"
#include "codec/jxl/effort.h"
#include "codec/jxl/jxl.h"

#include <jxl/encode.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(JxlEncoder, JxlEncoderDestroy)

enum { OUTPUT_STEP_BYTES = 64 << 10 };

/* cjxl's scale, for which libjxl has a function only from 0.9. It stops short of lossless. */
static float distance_at(int32_t quality) {
    const float value = (float)quality;
    return quality >= 30 ? 0.1F + (100 - value) * 0.09F
                         : 53.F / 3000 * value * value - 23.F / 20 * value + 25;
}

static bool describe(JxlEncoder *encoder, const Image *source, const EncodeOptions *options) {
    JxlBasicInfo info;
    JxlEncoderInitBasicInfo(&info);
    info.xsize = (uint32_t)source->width;
    info.ysize = (uint32_t)source->height;
    info.bits_per_sample = 8 * (uint32_t)bytes_of_type(source->type);
    info.num_color_channels = source->channels < 3 ? 1 : 3;
    info.num_extra_channels = image_has_alpha(source);
    info.alpha_bits = image_has_alpha(source) ? info.bits_per_sample : 0;
    info.uses_original_profile = options->lossless;
    if (JxlEncoderSetBasicInfo(encoder, &info) != JXL_ENC_SUCCESS)
        return false;
    const Encoded profile = encoded_part(options->metadata.profile);
    if (profile.size > 0)
        return JxlEncoderSetICCProfile(encoder, profile.data, profile.size) == JXL_ENC_SUCCESS;
    JxlColorEncoding colour = {0};
    JxlColorEncodingSetToSRGB(&colour, source->channels < 3);
    return JxlEncoderSetColorEncoding(encoder, &colour) == JXL_ENC_SUCCESS;
}

static bool add_box(JxlEncoder *encoder, const char *name, size_t zeros, GBytes *part) {
    const Encoded bytes = encoded_part(part);
    if (bytes.size == 0)
        return true;
    g_autofree uint8_t *contents = g_malloc0(zeros + bytes.size);
    memcpy(contents + zeros, bytes.data, bytes.size);
    return JxlEncoderUseBoxes(encoder) == JXL_ENC_SUCCESS &&
           JxlEncoderAddBox(encoder, name, contents, zeros + bytes.size, JXL_FALSE) ==
               JXL_ENC_SUCCESS;
}

static bool add_frame(JxlEncoder *encoder, const Image *source, const EncodeOptions *options) {
    JxlEncoderFrameSettings *settings = JxlEncoderFrameSettingsCreate(encoder, NULL);
    if (!settings)
        return false;
    JxlEncoderFrameSettingsSetOption(settings, JXL_ENC_FRAME_SETTING_EFFORT,
                                     jxl_format_effort(options));
    /* At the lowest qualities libjxl would halve the picture, and its alpha too. */
    JxlEncoderFrameSettingsSetOption(settings, JXL_ENC_FRAME_SETTING_RESAMPLING, 1);
    JxlEncoderSetFrameLossless(settings, options->lossless);
    JxlEncoderSetFrameDistance(settings, options->lossless ? 0 : distance_at(options->quality));
#if HAS_LIBJXL_0_9
    /* Alpha is exact, so that what is opaque or clear stays so. */
    if (image_has_alpha(source))
        JxlEncoderSetExtraChannelDistance(settings, 0, 0);
#else
    /* Older versions cannot keep it exact, but without this they would add a ripple at its edges.
     */
    JxlEncoderFrameSettingsSetOption(settings, JXL_ENC_FRAME_SETTING_RESPONSIVE, 0);
#endif
    const JxlPixelFormat layout = jxl_format_layout(source);
    return JxlEncoderAddImageFrame(settings, &layout, source->data, image_bytes(source)) ==
           JXL_ENC_SUCCESS;
}

static bool refuse(JxlEncoder *encoder, GError **error) {
    if (!encoder || JxlEncoderGetError(encoder) == JXL_ENC_ERR_OOM)
        return refuse_for_memory(FORMAT_JXL, error);
    return fail(error, ERROR_UNENCODABLE,
                "the result cannot be written as JPEG XL (libjxl's error %d); ask for another "
                "format",
                (int)JxlEncoderGetError(encoder));
}

static bool write_file(JxlEncoder *encoder, FileBuffer *file, GError **error) {
    JxlEncoderCloseInput(encoder);
    JxlEncoderStatus status = JXL_ENC_NEED_MORE_OUTPUT;
    while (status == JXL_ENC_NEED_MORE_OUTPUT) {
        if (!file_buffer_reserve(file, OUTPUT_STEP_BYTES, error))
            return false;
        uint8_t *next = file->data + file->size;
        size_t room = file->capacity - file->size;
        status = JxlEncoderProcessOutput(encoder, &next, &room);
        file->size = file->capacity - room;
    }
    return status == JXL_ENC_SUCCESS || refuse(encoder, error);
}

GBytes *jxl_format_encode(const Image *source, const EncodeOptions *options, GError **error) {
    g_autoptr(JxlEncoder) encoder = JxlEncoderCreate(NULL);
    if (!encoder || !describe(encoder, source, options) ||
        !add_box(encoder, "Exif", JXL_FORMAT_EXIF_OFFSET_BYTES, options->metadata.exif) ||
        !add_box(encoder, "xml ", 0, options->metadata.xmp) ||
        !add_frame(encoder, source, options)) {
        refuse(encoder, error);
        return NULL;
    }
    FileBuffer file = {0};
    if (write_file(encoder, &file, error))
        return file_buffer_steal(&file);
    g_free(file.data);
    return NULL;
}
