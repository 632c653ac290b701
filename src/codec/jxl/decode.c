#include "codec/jxl/jxl.h"
#include "codec/metadata/cicp.h"
#include "codec/metadata/exif.h"

#include <jxl/decode.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(JxlDecoder, JxlDecoderDestroy)

/* Older versions take a pixel format there, which they ignore. */
#if HAS_LIBJXL_0_9
#define COLOUR_OF(decoder, target) decoder, JXL_COLOR_PROFILE_TARGET_##target
#else
#define COLOUR_OF(decoder, target) decoder, NULL, JXL_COLOR_PROFILE_TARGET_##target
#endif

/* Each sample is held as an integer and as a float, and layers keep earlier frames. */
enum { FIXED_BYTES = 32 << 20, PADDING = 64, BYTES_PER_SAMPLE = 20, ANIMATION_FACTOR = 2 };
/* A box may be compressed, and so be larger than its file. */
enum { BOX_SLACK_BYTES = 64 << 10 };

static JxlDecoder *start(Encoded input, int events) {
    JxlDecoder *decoder = JxlDecoderCreate(NULL);
    if (!decoder)
        return NULL;
    JxlDecoderSubscribeEvents(decoder, events);
    JxlDecoderSetKeepOrientation(decoder, JXL_TRUE);
    JxlDecoderSetUnpremultiplyAlpha(decoder, JXL_TRUE);
    JxlDecoderSetDecompressBoxes(decoder, JXL_TRUE);
    JxlDecoderSetInput(decoder, input.data, input.size);
    JxlDecoderCloseInput(decoder);
    return decoder;
}

static bool refuse_unreadable(GError **error) {
    return refuse_damaged(FORMAT_JXL, "it is cut off or garbled", error);
}

static bool is_box(JxlDecoder *decoder, const char *name) {
    JxlBoxType type;
    return JxlDecoderGetBoxType(decoder, type, JXL_TRUE) == JXL_DEC_SUCCESS &&
           memcmp(type, name, sizeof type) == 0;
}

/* Whether the pixels will be in sRGB. libjxl cannot bring a lossy picture back to its ICC profile,
 * and would give linear light, for which 8 bits are too few. */
static bool settle_colour(JxlDecoder *decoder) {
    JxlBasicInfo info;
    JxlDecoderGetBasicInfo(decoder, &info);
    JxlColorEncoding colour;
    if (JxlDecoderGetColorAsEncodedProfile(COLOUR_OF(decoder, ORIGINAL), &colour) ==
        JXL_DEC_SUCCESS)
        return colour.transfer_function == JXL_TRANSFER_FUNCTION_SRGB &&
               colour.white_point == JXL_WHITE_POINT_D65 &&
               (info.num_color_channels == 1 || colour.primaries == JXL_PRIMARIES_SRGB);
    colour = (JxlColorEncoding){
        .color_space = info.num_color_channels == 1 ? JXL_COLOR_SPACE_GRAY : JXL_COLOR_SPACE_RGB,
        .white_point = JXL_WHITE_POINT_D65,
        .primaries = JXL_PRIMARIES_SRGB,
        .transfer_function = JXL_TRANSFER_FUNCTION_SRGB,
        .rendering_intent = JXL_RENDERING_INTENT_RELATIVE,
    };
    return !info.uses_original_profile &&
           JxlDecoderSetPreferredColorProfile(decoder, &colour) == JXL_DEC_SUCCESS;
}

static bool is_hdr(JxlDecoder *decoder) {
    JxlColorEncoding colour;
    return JxlDecoderGetColorAsEncodedProfile(COLOUR_OF(decoder, ORIGINAL), &colour) ==
               JXL_DEC_SUCCESS &&
           cicp_is_hdr((Cicp){.transfer = (int32_t)colour.transfer_function});
}

static bool check_kind(JxlDecoder *decoder, const JxlBasicInfo *info, GError **error) {
    if (info->xsize > IMAGE_MAX_SIDE || info->ysize > IMAGE_MAX_SIDE)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the JPEG XL is %ux%u, over the limit of %d pixels a side; reduce or split it",
                    info->xsize, info->ysize, IMAGE_MAX_SIDE);
    for (uint32_t index = 0; index < info->num_extra_channels; index++) {
        JxlExtraChannelInfo channel;
        if (JxlDecoderGetExtraChannelInfo(decoder, index, &channel) == JXL_DEC_SUCCESS &&
            channel.type == JXL_CHANNEL_BLACK)
            return fail(error, ERROR_UNSUPPORTED_FORMAT,
                        "a JPEG XL in CMYK is not supported; save it as RGB");
    }
    return true;
}

static ImageHeader describe(const JxlBasicInfo *info) {
    const size_t samples = ((size_t)info->xsize + PADDING) * ((size_t)info->ysize + PADDING) *
                           (3 + (size_t)info->num_extra_channels);
    return (ImageHeader){
        .format = FORMAT_JXL,
        .width = (int32_t)info->xsize,
        .height = (int32_t)info->ysize,
        .channels = (int32_t)info->num_color_channels + (info->alpha_bits > 0),
        .type = MAX(info->bits_per_sample, info->alpha_bits) > 8 ? SAMPLE_U16 : SAMPLE_U8,
        .orientation = (int32_t)info->orientation,
        .decoder_bytes = FIXED_BYTES +
                         samples * BYTES_PER_SAMPLE * (info->have_animation ? ANIMATION_FACTOR : 1),
        .plays = (int32_t)MIN(info->animation.num_loops, INT32_MAX),
        .is_lossless = info->uses_original_profile,
    };
}

/* The contents of the first box of that name, or NULL. */
static GBytes *read_box(Encoded input, const char *name) {
    g_autoptr(JxlDecoder) decoder = start(input, JXL_DEC_BOX);
    do {
        if (!decoder || JxlDecoderProcessInput(decoder) != JXL_DEC_BOX)
            return NULL;
    } while (!is_box(decoder, name));
    const size_t room = input.size + BOX_SLACK_BYTES;
    g_autofree uint8_t *contents = g_try_malloc(room);
    if (!contents || JxlDecoderSetBoxBuffer(decoder, contents, room) != JXL_DEC_SUCCESS)
        return NULL;
    const JxlDecoderStatus status = JxlDecoderProcessInput(decoder);
    return status == JXL_DEC_BOX || status == JXL_DEC_SUCCESS
               ? encoded_copy((Encoded){contents, room - JxlDecoderReleaseBoxBuffer(decoder)})
               : NULL;
}

static GBytes *read_exif(Encoded input) {
    g_autoptr(GBytes) box = read_box(input, "Exif");
    Encoded exif = encoded_part(box);
    uint32_t offset;
    if (exif.size < JXL_FORMAT_EXIF_OFFSET_BYTES)
        return NULL;
    memcpy(&offset, exif.data, sizeof offset);
    exif = encoded_after(exif, sizeof offset);
    return exif_copy(encoded_after(exif, MIN(GUINT32_FROM_BE(offset), exif.size)));
}

bool jxl_format_read_header(Encoded input, ImageHeader *header, GError **error) {
    g_autoptr(JxlDecoder) decoder =
        start(input, JXL_DEC_COLOR_ENCODING | JXL_DEC_FRAME | JXL_DEC_BOX);
    if (!decoder)
        return refuse_for_memory(FORMAT_JXL, error);
    JxlBasicInfo info = {0};
    bool holds_jpeg = false;
    int32_t frames = 0;
    while (frames == 0 || info.have_animation) {
        const JxlDecoderStatus status = JxlDecoderProcessInput(decoder);
        if (status == JXL_DEC_BOX) {
            holds_jpeg |= is_box(decoder, "jbrd");
        } else if (status == JXL_DEC_COLOR_ENCODING) {
            JxlDecoderGetBasicInfo(decoder, &info);
            if (!check_kind(decoder, &info, error))
                return false;
            *header = describe(&info);
            header->is_hdr = is_hdr(decoder);
            header->has_profile = !settle_colour(decoder);
        } else if (status == JXL_DEC_FRAME) {
            frames++;
        } else {
            break;
        }
    }
    if (frames == 0)
        return refuse_unreadable(error);
    header->frames = frames;
    header->is_lossless = header->is_lossless && !holds_jpeg;
    g_autoptr(GBytes) exif = read_exif(input);
    header->resolution = exif_facts(encoded_part(exif)).resolution;
    return true;
}

static Chromaticity chromaticity_of(const double xy[2]) {
    return (Chromaticity){xy[0], xy[1]};
}

/* libjxl's own profile for PQ or HLG would make the picture dark. NULL for any other curve. */
static GBytes *tone_mapping_profile(JxlDecoder *decoder, int32_t channels) {
    JxlColorEncoding colour = {0};
    if (JxlDecoderGetColorAsEncodedProfile(COLOUR_OF(decoder, DATA), &colour) != JXL_DEC_SUCCESS)
        return NULL;
    /* JPEG XL numbers its curves as H.273 does. */
    ColourSpace space = cicp_space((Cicp){.transfer = (int32_t)colour.transfer_function});
    space.gamut = (Gamut){
        chromaticity_of(colour.white_point_xy), chromaticity_of(colour.primaries_red_xy),
        chromaticity_of(colour.primaries_green_xy), chromaticity_of(colour.primaries_blue_xy)};
    return space.to_light ? colour_space_profile(&space, channels) : NULL;
}

static GBytes *read_profile(Encoded input, int32_t channels) {
    g_autoptr(JxlDecoder) decoder = start(input, JXL_DEC_COLOR_ENCODING);
    if (!decoder || JxlDecoderProcessInput(decoder) != JXL_DEC_COLOR_ENCODING)
        return NULL;
    GBytes *tone_mapping = tone_mapping_profile(decoder, channels);
    if (tone_mapping)
        return tone_mapping;
    size_t size;
    if (JxlDecoderGetICCProfileSize(COLOUR_OF(decoder, DATA), &size) != JXL_DEC_SUCCESS)
        return NULL;
    g_autofree uint8_t *icc = g_try_malloc(size);
    return icc && JxlDecoderGetColorAsICCProfile(COLOUR_OF(decoder, DATA), icc, size) ==
                       JXL_DEC_SUCCESS
               ? g_bytes_new_take(g_steal_pointer(&icc), size)
               : NULL;
}

void jxl_format_read_metadata(Encoded input, const ImageHeader *header, Metadata *metadata) {
    metadata->profile = header->has_profile ? read_profile(input, header->channels) : NULL;
    metadata->exif = read_exif(input);
    metadata->xmp = read_box(input, "xml ");
}

static JxlDecoder *start_at(Encoded input, int32_t page, GError **error) {
    g_autoptr(JxlDecoder) decoder = start(input, JXL_DEC_COLOR_ENCODING | JXL_DEC_FULL_IMAGE);
    if (!decoder) {
        refuse_for_memory(FORMAT_JXL, error);
        return NULL;
    }
    JxlDecoderSkipFrames(decoder, (size_t)page);
    if (JxlDecoderProcessInput(decoder) != JXL_DEC_COLOR_ENCODING) {
        refuse_unreadable(error);
        return NULL;
    }
    settle_colour(decoder);
    return g_steal_pointer(&decoder);
}

static bool decode_frame(JxlDecoder *decoder, const Image *target, JxlFrameHeader *frame,
                         GError **error) {
    const JxlPixelFormat layout = jxl_format_layout(target);
    return (JxlDecoderProcessInput(decoder) == JXL_DEC_NEED_IMAGE_OUT_BUFFER &&
            JxlDecoderGetFrameHeader(decoder, frame) == JXL_DEC_SUCCESS &&
            JxlDecoderSetImageOutBuffer(decoder, &layout, target->data, image_bytes(target)) ==
                JXL_DEC_SUCCESS &&
            JxlDecoderProcessInput(decoder) == JXL_DEC_FULL_IMAGE) ||
           refuse_unreadable(error);
}

bool jxl_format_decode(Encoded input, const ImageHeader *header, int32_t reduction G_GNUC_UNUSED,
                       const Image *target, GError **error) {
    g_autoptr(JxlDecoder) decoder = start_at(input, header->page, error);
    return decoder && decode_frame(decoder, target, &(JxlFrameHeader){0}, error);
}

bool jxl_format_play(Playback *playback, GError **error) {
    if (!playback->decoder)
        playback->decoder = start_at(playback->file, 0, error);
    playback->free_decoder = (GDestroyNotify)JxlDecoderDestroy;
    JxlFrameHeader frame = {0};
    if (!playback->decoder || !decode_frame(playback->decoder, &playback->canvas, &frame, error))
        return false;
    JxlBasicInfo info;
    JxlDecoderGetBasicInfo(playback->decoder, &info);
    playback->header.delay =
        (Delay){frame.duration * info.animation.tps_denominator, info.animation.tps_numerator};
    return true;
}
