#include "base/interruption.h"
#include "codec/file_buffer.h"
#include "codec/metadata/metadata.h"
#include "codec/webp/webp.h"

#include <webp/encode.h>
#include <webp/mux.h>

/* By effort, from 1. Method 3 is the fastest whose files are as small as those of libwebp's
 * default, method 4. Method 2 takes half the time, for 7% more bytes. */
static const int LOSSY_METHODS[] = {3, 3, 3, 4, 4, 5, 5, 6, 6};

/* libwebp keeps every token of the picture, unless it is told to save memory at
 * some cost in time. */
enum { MAX_PIXELS_WITH_TOKENS = 4 * 1024 * 1024 };

/* Bytes for each pixel, above the peaks that were measured on noise at quality 100. The plane of
 * alpha in a lossy file goes through the lossless encoder. */
enum { LOSSY_PIXEL_BYTES = 12, TOKEN_PIXEL_BYTES = 40, LOSSLESS_PIXEL_BYTES = 64 };
enum { LOSSY_FIXED_BYTES = 1024 * 1024, LOSSLESS_FIXED_BYTES = 48 * 1024 * 1024 };
enum { MAX_INTERRUPTIBLE_PIXELS = 4 * 1024 * 1024 };

typedef struct {
    FileBuffer output;
    GError *error; /* why a callback stopped the library */
} Destination;

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WebPPicture, WebPPictureFree)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WebPMux, WebPMuxDelete)

static void destination_clear(Destination *destination) {
    g_free(destination->output.data);
    g_clear_error(&destination->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Destination, destination_clear)

static int write_bytes(const uint8_t *bytes, size_t count, const WebPPicture *picture) {
    Destination *destination = picture->custom_ptr;
    FileBuffer *output = &destination->output;
    if (count == 0)
        return true;
    if (destination->error || !file_buffer_reserve(output, count, &destination->error))
        return false;
    memcpy(output->data + output->size, bytes, count);
    output->size += count;
    return true;
}

static int is_still_wanted(int percent G_GNUC_UNUSED, const WebPPicture *picture) {
    Destination *destination = picture->custom_ptr;
    return !destination->error && !interrupted(&destination->error);
}

static int lossy_method(const EncodeOptions *options) {
    return LOSSY_METHODS[clamp64(options->effort, 1, G_N_ELEMENTS(LOSSY_METHODS)) - 1];
}

static bool keeps_tokens(const Image *shape) {
    return (int64_t)shape->width * shape->height <= MAX_PIXELS_WITH_TOKENS;
}

static bool configure(WebPConfig *config, const Image *source, const EncodeOptions *options) {
    if (!WebPConfigInit(config))
        return false;
    if (options->lossless) {
        config->exact = true;
        /* Level 0 is left out, since its files can be larger than PNG's. So is level 9: it tries
         * every transform, for many times the time of level 8. */
        return WebPConfigLosslessPreset(config, (int)clamp64(options->effort - 1, 1, 8));
    }
    config->quality = (float)options->quality;
    config->method = lossy_method(options);
    config->low_memory = !keeps_tokens(source);
    return true;
}

static bool import_grey(WebPPicture *picture, const Image *source) {
    picture->use_argb = true;
    if (!WebPPictureAlloc(picture))
        return false;
    for (int32_t y = 0; y < source->height; y++) {
        const uint8_t *pixel = image_row(source, 0, y);
        uint32_t *row = picture->argb + (size_t)y * (size_t)picture->argb_stride;
        for (int32_t x = 0; x < source->width; x++, pixel += source->channels) {
            uint32_t alpha = image_has_alpha(source) ? pixel[1] : 255;
            row[x] = alpha << 24 | pixel[0] * 0x010101U;
        }
    }
    return true;
}

static bool import(WebPPicture *picture, const Image *source, bool lossless) {
    picture->width = source->width;
    picture->height = source->height;
    if (source->channels < 3)
        return import_grey(picture, source);
    picture->use_argb = lossless;
    return image_has_alpha(source)
               ? WebPPictureImportRGBA(picture, source->data, (int)source->row_bytes)
               : WebPPictureImportRGB(picture, source->data, (int)source->row_bytes);
}

/* The prediction modes of all blocks must fit the 512 KiB of the first partition. When those of a
 * large, detailed picture do not, it is encoded again with the cheapest modes. */
static bool compress(WebPConfig *config, WebPPicture *picture, FileBuffer *output) {
    if (WebPEncode(config, picture))
        return true;
    if (picture->error_code != VP8_ENC_ERROR_PARTITION0_OVERFLOW)
        return false;
    output->size = 0;
    config->partition_limit = 100;
    config->segments = 1;
    return WebPEncode(config, picture);
}

static bool refuse(WebPEncodingError cause, GError **error) {
    switch (cause) {
    case VP8_ENC_ERROR_OUT_OF_MEMORY:
    case VP8_ENC_ERROR_BITSTREAM_OUT_OF_MEMORY:
        return refuse_for_memory(FORMAT_WEBP, error);
    case VP8_ENC_ERROR_PARTITION0_OVERFLOW:
    case VP8_ENC_ERROR_PARTITION_OVERFLOW:
    case VP8_ENC_ERROR_FILE_TOO_BIG:
        return fail(error, ERROR_UNENCODABLE,
                    "the result is too large and detailed for WebP; make it smaller, lower the "
                    "quality, or ask for another format");
    default:
        return fail(error, ERROR_UNENCODABLE,
                    "the result cannot be written as WebP (libwebp's error %d); ask for another "
                    "format",
                    (int)cause);
    }
}

static bool write_picture(const Image *source, const EncodeOptions *options,
                          Destination *destination, GError **error) {
    WebPConfig config;
    g_auto(WebPPicture) picture = {0};
    if (!configure(&config, source, options) || !WebPPictureInit(&picture))
        return refuse(VP8_ENC_ERROR_INVALID_CONFIGURATION, error);
    picture.writer = write_bytes;
    picture.progress_hook = is_still_wanted;
    picture.custom_ptr = destination;
    bool written = import(&picture, source, options->lossless) &&
                   compress(&config, &picture, &destination->output);
    if (destination->error) {
        g_propagate_error(error, g_steal_pointer(&destination->error));
        return false;
    }
    return written || refuse(picture.error_code, error);
}

static bool attach(WebPMux *mux, const char *name, GBytes *part) {
    const Encoded bytes = encoded_part(part);
    return bytes.size == 0 ||
           WebPMuxSetChunk(mux, name, &(WebPData){bytes.data, bytes.size}, false) == WEBP_MUX_OK;
}

static GBytes *with_metadata(const FileBuffer *bare, const Metadata *metadata, GError **error) {
    g_autoptr(WebPMux) mux = WebPMuxCreate(&(WebPData){bare->data, bare->size}, false);
    WebPData file;
    if (!mux || !attach(mux, "ICCP", metadata->profile) || !attach(mux, "EXIF", metadata->exif) ||
        !attach(mux, "XMP ", metadata->xmp) || WebPMuxAssemble(mux, &file) != WEBP_MUX_OK) {
        refuse_for_memory(FORMAT_WEBP, error);
        return NULL;
    }
    return g_bytes_new_with_free_func(file.bytes, file.size, WebPFree, (void *)file.bytes);
}

GBytes *webp_format_encode(const Image *source, const EncodeOptions *options, GError **error) {
    g_auto(Destination) destination = {0};
    if (!write_picture(source, options, &destination, error))
        return NULL;
    return metadata_bytes(&options->metadata) > 0
               ? with_metadata(&destination.output, &options->metadata, error)
               : file_buffer_steal(&destination.output);
}

size_t webp_format_encoder_bytes(const Image *shape, const EncodeOptions *options) {
    size_t pixels = align_up((size_t)shape->width, VP8_MACROBLOCK_SIDE) *
                    align_up((size_t)shape->height, VP8_MACROBLOCK_SIDE);
    size_t bytes = metadata_bytes(&options->metadata);
    if (options->lossless || image_has_alpha(shape))
        bytes += LOSSLESS_FIXED_BYTES + pixels * LOSSLESS_PIXEL_BYTES;
    if (!options->lossless) {
        bytes += LOSSY_FIXED_BYTES + pixels * LOSSY_PIXEL_BYTES;
        bytes += keeps_tokens(shape) ? pixels * TOKEN_PIXEL_BYTES : 0;
    }
    return bytes;
}

/* libwebp reports no progress while it compresses alpha or analyses a picture, and little while it
 * writes a lossless one. The rest stays in the daemon, since a process would add a fifth to the
 * time of a thumbnail. */
bool webp_format_can_interrupt(const Image *shape, const EncodeOptions *options) {
    return !options->lossless && !image_has_alpha(shape) &&
           (int64_t)shape->width * shape->height <= MAX_INTERRUPTIBLE_PIXELS;
}
