#include "codec/avif/avif.h"
#include "codec/avif/planes.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(avifEncoder, avifEncoderDestroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(avifImage, avifImageDestroy)

static avifPixelFormat pixel_format(const Image *source, const EncodeOptions *options) {
    static const avifPixelFormat formats[] = {
        [SUBSAMPLING_420] = AVIF_PIXEL_FORMAT_YUV420,
        [SUBSAMPLING_422] = AVIF_PIXEL_FORMAT_YUV422,
        [SUBSAMPLING_444] = AVIF_PIXEL_FORMAT_YUV444,
    };
    if (source->channels < 3)
        return AVIF_PIXEL_FORMAT_YUV400;
    return formats[options->lossless ? SUBSAMPLING_444 : options->subsampling];
}

static void describe_colour(avifImage *image, const EncodeOptions *options) {
    image->yuvRange = AVIF_RANGE_FULL;
    /* Any other matrix rounds. */
    image->matrixCoefficients = options->lossless && image->yuvFormat == AVIF_PIXEL_FORMAT_YUV444
                                    ? AVIF_MATRIX_COEFFICIENTS_IDENTITY
                                    : AVIF_MATRIX_COEFFICIENTS_BT601;
    /* Left unspecified, these cannot contradict a profile. */
    if (!options->metadata.profile) {
        image->colorPrimaries = AVIF_COLOR_PRIMARIES_BT709;
        image->transferCharacteristics = AVIF_TRANSFER_CHARACTERISTICS_SRGB;
    }
}

static void copy_channel(const Image *source, int32_t channel, uint8_t *plane, size_t row_bytes) {
    for (int32_t y = 0; y < source->height; y++, plane += row_bytes) {
        const uint8_t *row = image_row(source, 0, y);
        for (int32_t x = 0; x < source->width; x++)
            plane[x] = row[x * source->channels + channel];
    }
}

static avifResult fill_planes(avifImage *image, const Image *source) {
    if (source->channels >= 3) {
        avifRGBImage view = avif_format_view(image, source);
        return avifImageRGBToYUV(image, &view);
    }
    bool has_alpha = image_has_alpha(source);
    avifResult result =
        avifImageAllocatePlanes(image, has_alpha ? AVIF_PLANES_ALL : AVIF_PLANES_YUV);
    if (result != AVIF_RESULT_OK)
        return result;
    copy_channel(source, 0, image->yuvPlanes[AVIF_CHAN_Y], image->yuvRowBytes[AVIF_CHAN_Y]);
    if (has_alpha)
        copy_channel(source, 1, image->alphaPlane, image->alphaRowBytes);
    return AVIF_RESULT_OK;
}

static avifResult fill_planes_as_seen(avifImage *image, const Image *source) {
    g_autofree uint8_t *pixels = g_try_malloc(image_bytes(source));
    if (!pixels)
        return AVIF_RESULT_OUT_OF_MEMORY;
    Image seen = *source;
    seen.data = memcpy(pixels, source->data, image_bytes(source));
    avif_planes_fill_hidden(&seen);
    return fill_planes(image, &seen);
}

/* By effort, from 1. Speed 8 takes three times as long as 9, and saves next to nothing on
 * photographs. Below 3, a photograph takes minutes. */
static const int SPEEDS[] = {9, 7, 6, 6, 6, 5, 5, 4, 3};

/* Speed 9 has no palettes, without which a graphic is three times the size. */
enum { FASTEST_SPEED_FOR_GRAPHICS = 7 };

/* The search for repeated blocks takes five to ten times as long as all the rest. */
enum { FIRST_EFFORT_WITH_BLOCK_COPY = 5 };

/* Any other encoder would refuse these options. */
static bool encodes_with_libaom(void) {
    return g_strcmp0(avifCodecName(AVIF_CODEC_CHOICE_AUTO, AVIF_CODEC_FLAG_CAN_ENCODE), "aom") == 0;
}

static void configure_for_graphics(avifEncoder *encoder, int32_t effort) {
    encoder->speed = MIN(encoder->speed, FASTEST_SPEED_FOR_GRAPHICS);
    if (!encodes_with_libaom())
        return;
    /* libaom's own test misses smoothed text. */
    avifEncoderSetCodecSpecificOption(encoder, "color:tune-content", "screen");
    if (effort < FIRST_EFFORT_WITH_BLOCK_COPY)
        avifEncoderSetCodecSpecificOption(encoder, "enable-intrabc", "0");
}

/* Alpha is always exact, so that what is opaque or clear stays so. */
static void configure(avifEncoder *encoder, const avifImage *image, const EncodeOptions *options) {
    int quality = options->lossless ? 100 : options->quality;
    encoder->maxThreads = 1;
    encoder->speed = SPEEDS[clamp32(options->effort, 1, G_N_ELEMENTS(SPEEDS)) - 1];
    if (avif_planes_suit_palettes(image))
        configure_for_graphics(encoder, options->effort);
#if AVIF_VERSION_MAJOR >= 1
    encoder->quality = quality;
    encoder->qualityAlpha = AVIF_QUALITY_LOSSLESS;
#else
    /* The scale that later versions have. */
    encoder->minQuantizer = ((100 - quality) * AVIF_QUANTIZER_WORST_QUALITY + 50) / 100;
    encoder->maxQuantizer = encoder->minQuantizer;
    encoder->minQuantizerAlpha = AVIF_QUANTIZER_LOSSLESS;
    encoder->maxQuantizerAlpha = AVIF_QUANTIZER_LOSSLESS;
#endif
}

static avifRWData borrow(GBytes *bytes) {
    const Encoded part = encoded_part(bytes);
    return (avifRWData){(uint8_t *)part.data, part.size};
}

/* libavif's setters would turn the picture by EXIF's orientation. */
static avifResult write_file(avifEncoder *encoder, const avifImage *image, const Metadata *metadata,
                             avifRWData *file) {
    avifImage labelled = *image;
    labelled.icc = borrow(metadata->profile);
    labelled.exif = borrow(metadata->exif);
    labelled.xmp = borrow(metadata->xmp);
    return avifEncoderWrite(encoder, &labelled, file);
}

GBytes *avif_format_encode(const Image *source, const EncodeOptions *options, GError **error) {
    g_autoptr(avifEncoder) encoder = avifEncoderCreate();
    g_autoptr(avifImage) image = avifImageCreate((uint32_t)source->width, (uint32_t)source->height,
                                                 8, pixel_format(source, options));
    avifRWData file = AVIF_DATA_EMPTY;
    avifResult result = AVIF_RESULT_OUT_OF_MEMORY;
    if (encoder && image) {
        describe_colour(image, options);
        result = (image_has_alpha(source) && !options->lossless ? fill_planes_as_seen
                                                                : fill_planes)(image, source);
    }
    if (result == AVIF_RESULT_OK) {
        configure(encoder, image, options);
        result = write_file(encoder, image, &options->metadata, &file);
    }
    if (result == AVIF_RESULT_OK)
        return g_bytes_new_with_free_func(file.data, file.size, avifFree, file.data);
    avifRWDataFree(&file);
    if (result == AVIF_RESULT_OUT_OF_MEMORY)
        refuse_for_memory(FORMAT_AVIF, error);
    else
        fail(error, ERROR_UNENCODABLE,
             "the result cannot be written as AVIF (%s); ask for another format",
             avif_format_reason(result, &encoder->diag));
    return NULL;
}
