#include "codec/avif/avif.h"
#include "codec/heif/boxes.h"
#include "codec/heif/framing.h"
#include "codec/metadata/cicp.h"
#include "codec/metadata/exif.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(avifDecoder, avifDecoderDestroy)

enum {
    FIXED_BYTES = 8 * 1024 * 1024,
    PADDING = 512,        /* frames have borders, and a grid's tiles overhang the picture */
    STILL_FRAMES = 3,     /* the coded one, one with film grain, and the grid that it goes into */
    SEQUENCE_FRAMES = 12, /* eight references more, and their motion vectors */
};

typedef enum { WANT_PICTURE, WANT_EXIF, WANT_XMP } Wanted;

static bool refuse_size(GError **error) {
    return fail(error, ERROR_IMAGE_TOO_LARGE,
                "the AVIF is over the limit of %d pixels a side, or of %dx%d in all; reduce or "
                "split it",
                IMAGE_MAX_SIDE, FORMATS[FORMAT_AVIF].max_side, FORMATS[FORMAT_AVIF].max_side);
}

static bool refuse(const avifDecoder *decoder, avifResult result, GError **error) {
    const char *reason = avif_format_reason(result, &decoder->diag);
    switch (result) {
    case AVIF_RESULT_OUT_OF_MEMORY:
        return refuse_for_memory(FORMAT_AVIF, error);
    case AVIF_RESULT_NO_CODEC_AVAILABLE:
        return fail(error, ERROR_UNSUPPORTED_FORMAT,
                    "libavif %s has no AV1 decoder here; install one that is built with dav1d",
                    avifVersion());
    case AVIF_RESULT_NOT_IMPLEMENTED:
    case AVIF_RESULT_REFORMAT_FAILED:
    case AVIF_RESULT_UNSUPPORTED_DEPTH:
        return fail(error, ERROR_UNSUPPORTED_FORMAT,
                    "libavif %s cannot read this kind of AVIF (%s); convert it to JPEG or PNG",
                    avifVersion(), reason);
    default:
        /* libavif has no code of its own for this. */
        if (strstr(reason, "dimensions are too large") || strstr(reason, "size is too large"))
            return refuse_size(error);
        return refuse_damaged(FORMAT_AVIF, reason, error);
    }
}

/* EXIF and XMP are read only when wanted, since a flaw in either fails the whole parse. */
static avifDecoder *open_decoder(Encoded input, Wanted wanted, GError **error) {
    if (!boxes_check_item_count(input, "AVIF", error))
        return NULL;
    g_autoptr(avifDecoder) decoder = avifDecoderCreate();
    if (!decoder) {
        refuse_for_memory(FORMAT_AVIF, error);
        return NULL;
    }
    decoder->maxThreads = 1;
    decoder->strictFlags = AVIF_STRICT_DISABLED;
    decoder->imageDimensionLimit = IMAGE_MAX_SIDE;
    decoder->ignoreExif = wanted != WANT_EXIF;
    decoder->ignoreXMP = wanted != WANT_XMP;
    avifResult result = avifDecoderSetIOMemory(decoder, input.data, input.size);
    if (result == AVIF_RESULT_OK)
        result = avifDecoderParse(decoder);
    if (result == AVIF_RESULT_OK)
        return g_steal_pointer(&decoder);
    refuse(decoder, result, error);
    return NULL;
}

static Cicp cicp_of(const avifImage *image) {
    return (Cicp){image->colorPrimaries, image->transferCharacteristics};
}

static FramingWindow window_of(const avifImage *image) {
    const avifCleanApertureBox *box = &image->clap;
    FramingAperture aperture = {0};
    if (image->transformFlags & AVIF_TRANSFORM_CLAP)
        aperture = (FramingAperture){{(int32_t)box->widthN, (int32_t)box->widthD},
                                     {(int32_t)box->heightN, (int32_t)box->heightD},
                                     {(int32_t)box->horizOffN, (int32_t)box->horizOffD},
                                     {(int32_t)box->vertOffN, (int32_t)box->vertOffD}};
    return framing_window(aperture, (int32_t)image->width, (int32_t)image->height);
}

static int32_t orientation_of(const avifImage *image) {
#if AVIF_VERSION_MAJOR >= 1
    bool sideways = image->imir.axis;
#else
    bool sideways = image->imir.mode;
#endif
    FramingMirror mirror = sideways ? FRAMING_LEFT_TO_RIGHT : FRAMING_TOP_TO_BOTTOM;
    return framing_orientation(image->transformFlags & AVIF_TRANSFORM_IROT ? image->irot.angle : 0,
                               image->transformFlags & AVIF_TRANSFORM_IMIR ? mirror
                                                                           : FRAMING_UNMIRRORED);
}

static size_t padded_pixels(const avifImage *image) {
    return ((size_t)image->width + PADDING) * ((size_t)image->height + PADDING);
}

/* libavif converts whole pictures, and only to colour, so grey or cropped ones take a detour. */
static bool converts_in_place(const avifImage *image, const Image *target) {
    return target->channels >= 3 && (uint32_t)target->width == image->width &&
           (uint32_t)target->height == image->height;
}

static Image detour_shape(const avifImage *image, const Image *target) {
    return image_interleaved((int32_t)image->width, (int32_t)image->height,
                             3 + image_has_alpha(target), target->type);
}

static size_t decoder_bytes(const avifDecoder *decoder, const Image *target, size_t file_bytes) {
    const avifImage *image = decoder->image;
    size_t planes = image->yuvFormat == AVIF_PIXEL_FORMAT_YUV444 ? 3 : 2;
    size_t frame = padded_pixels(image) * (planes + image_has_alpha(target));
    size_t frames = decoder->imageCount > 1 ? SEQUENCE_FRAMES : STILL_FRAMES;
    Image detour = detour_shape(image, target);
    return FIXED_BYTES + file_bytes + frames * frame * (size_t)bytes_of_type(target->type) +
           (converts_in_place(image, target) ? 0 : image_bytes(&detour));
}

static GBytes *copy_exif(Encoded input) {
    g_autoptr(avifDecoder) decoder = open_decoder(input, WANT_EXIF, NULL);
    return decoder
               ? boxes_copy_exif((Encoded){decoder->image->exif.data, decoder->image->exif.size})
               : NULL;
}

bool avif_format_read_header(Encoded input, ImageHeader *header, GError **error) {
    g_autoptr(avifDecoder) decoder = open_decoder(input, WANT_PICTURE, error);
    if (!decoder)
        return false;
    const avifImage *image = decoder->image;
    if (image->width == 0 || image->height == 0)
        return refuse(decoder, AVIF_RESULT_NO_CONTENT, error);
    if (image->width > IMAGE_MAX_SIDE || image->height > IMAGE_MAX_SIDE)
        return refuse_size(error);
    FramingWindow window = window_of(image);
    int32_t colours = image->yuvFormat == AVIF_PIXEL_FORMAT_YUV400 ? 1 : 3;
    g_autoptr(GBytes) exif = copy_exif(input);
    *header = (ImageHeader){
        .format = FORMAT_AVIF,
        .width = window.width,
        .height = window.height,
        .channels = colours + (decoder->alphaPresent ? 1 : 0),
        .type = image->depth > 8 ? SAMPLE_U16 : SAMPLE_U8,
        .orientation = orientation_of(image),
        .frames = MAX(decoder->imageCount, 1),
        .plays = boxes_count_plays(input),
        .has_profile = image->icc.size > 0 || cicp_needs_profile(cicp_of(image), colours),
        .is_hdr = cicp_is_hdr(cicp_of(image)) || boxes_have_gain_map(input),
        /* Only the AV1 data knows for certain, but lossy encoders have no reason to store RGB. */
        .is_lossless = image->matrixCoefficients == AVIF_MATRIX_COEFFICIENTS_IDENTITY,
        .resolution = exif_facts(encoded_part(exif)).resolution,
    };
    Image target = header_shape(header, 1);
    header->decoder_bytes = decoder_bytes(decoder, &target, input.size);
    return true;
}

static GBytes *copy_of(avifRWData bytes) {
    return encoded_copy((Encoded){bytes.data, bytes.size});
}

void avif_format_read_metadata(Encoded input, const ImageHeader *header, Metadata *metadata) {
    g_autoptr(avifDecoder) plain = open_decoder(input, WANT_PICTURE, NULL);
    if (plain)
        metadata->profile = cicp_profile(cicp_of(plain->image),
                                         (Encoded){plain->image->icc.data, plain->image->icc.size},
                                         header->channels);
    metadata->exif = copy_exif(input);
    g_autoptr(avifDecoder) with_xmp = open_decoder(input, WANT_XMP, NULL);
    if (with_xmp)
        metadata->xmp = copy_of(with_xmp->image->xmp);
}

static bool convert(const avifDecoder *decoder, const Image *pixels, GError **error) {
    avifImage *image = decoder->image;
    avifRGBImage view = avif_format_view(image, pixels);
    if (image->yuvFormat == AVIF_PIXEL_FORMAT_YUV400) {
        /* Grey needs no matrix, yet libavif refuses some; and libyuv would round it. */
        image->matrixCoefficients = AVIF_MATRIX_COEFFICIENTS_BT601;
        view.avoidLibYUV = AVIF_TRUE;
    }
    avifResult result = avifImageYUVToRGB(image, &view);
    return result == AVIF_RESULT_OK || refuse(decoder, result, error);
}

static void copy_window(const Image *whole, FramingWindow window, const Image *target) {
    size_t from_step = (size_t)whole->channels * (size_t)bytes_of_type(whole->type);
    size_t to_step = (size_t)target->channels * (size_t)bytes_of_type(target->type);
    for (int32_t y = 0; y < target->height; y++) {
        const uint8_t *from = image_row(whole, 0, window.y + y) + (size_t)window.x * from_step;
        uint8_t *to = image_row(target, 0, y);
        /* The end of a pixel serves as grey: it is blue, followed by any alpha. */
        for (size_t x = 0; x < (size_t)target->width; x++)
            memcpy(to + x * to_step, from + (x + 1) * from_step - to_step, to_step);
    }
}

static avifDecoder *open_for_pixels(Encoded input, GError **error) {
    avifDecoder *decoder = open_decoder(input, WANT_PICTURE, error);
    /* Keeps the AV1 data from claiming more memory than the header led to expect. */
    if (decoder)
        decoder->imageSizeLimit =
            (uint32_t)MIN(padded_pixels(decoder->image), decoder->imageSizeLimit);
    return decoder;
}

static bool decode_frame(avifDecoder *decoder, int32_t page, const Image *target, GError **error) {
    const avifResult result = avifDecoderNthImage(decoder, (uint32_t)page);
    if (result != AVIF_RESULT_OK)
        return refuse(decoder, result, error);
    FramingWindow window = window_of(decoder->image);
    if (window.width != target->width || window.height != target->height)
        return refuse(decoder, AVIF_RESULT_ISPE_SIZE_MISMATCH, error);
    if (converts_in_place(decoder->image, target))
        return convert(decoder, target, error);

    Image whole = detour_shape(decoder->image, target);
    g_autofree uint8_t *memory = g_try_malloc(image_bytes(&whole));
    if (!memory)
        return refuse(decoder, AVIF_RESULT_OUT_OF_MEMORY, error);
    whole.data = memory;
    if (!convert(decoder, &whole, error))
        return false;
    copy_window(&whole, window, target);
    return true;
}

bool avif_format_decode(Encoded input, const ImageHeader *header, int32_t reduction G_GNUC_UNUSED,
                        const Image *target, GError **error) {
    g_autoptr(avifDecoder) decoder = open_for_pixels(input, error);
    return decoder && decode_frame(decoder, header->page, target, error);
}

bool avif_format_play(Playback *playback, GError **error) {
    if (!playback->decoder)
        playback->decoder = open_for_pixels(playback->file, error);
    playback->free_decoder = (GDestroyNotify)avifDecoderDestroy;
    avifDecoder *decoder = playback->decoder;
    if (!decoder || !decode_frame(decoder, playback->header.page, &playback->canvas, error))
        return false;
    playback->header.delay = (Delay){(uint32_t)decoder->imageTiming.durationInTimescales,
                                     (uint32_t)decoder->imageTiming.timescale};
    return true;
}
