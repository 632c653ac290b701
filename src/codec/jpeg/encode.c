#include "codec/file_buffer.h"
#include "codec/jpeg/coefficients.h"
#include "codec/jpeg/errors.h"
#include "codec/jpeg/jpeg.h"
#include "codec/jpeg/metadata.h"
#include "codec/jpeg/quantisation.h"

/* Most photographs fit in two bits a pixel, so the result seldom has to move. */
enum { PIXELS_PER_EXPECTED_BYTE = 4, HEADER_BYTES = 2048 };

typedef struct {
    struct jpeg_compress_struct library;
    struct jpeg_destination_mgr destination;
    JpegErrors errors;
    FileBuffer output;
    size_t header_bytes;
    const GPtrArray *xmp_segments;
} JpegWriter;

static const struct {
    int across, down;
} luma_sampling[] = {
    [SUBSAMPLING_420] = {2, 2},
    [SUBSAMPLING_422] = {2, 1},
    [SUBSAMPLING_444] = {1, 1},
};

static size_t header_bytes(const EncodeOptions *options) {
    return HEADER_BYTES + jpeg_metadata_bytes(&options->metadata);
}

static void offer_room(JpegWriter *writer, size_t bytes) {
    FileBuffer *output = &writer->output;
    if (!file_buffer_reserve(output, bytes, writer->errors.error))
        longjmp(writer->errors.escape, 1);
    writer->destination.next_output_byte = output->data + output->size;
    writer->destination.free_in_buffer = output->capacity - output->size;
}

static void start_output(j_compress_ptr library) {
    JpegWriter *writer = (JpegWriter *)library;
    size_t pixels = (size_t)library->image_width * library->image_height;
    offer_room(writer, writer->header_bytes + pixels / PIXELS_PER_EXPECTED_BYTE);
}

static boolean grow_output(j_compress_ptr library) {
    JpegWriter *writer = (JpegWriter *)library;
    writer->output.size = writer->output.capacity;
    offer_room(writer, 1);
    return TRUE;
}

static void end_output(j_compress_ptr library) {
    JpegWriter *writer = (JpegWriter *)library;
    writer->output.size = writer->output.capacity - writer->destination.free_in_buffer;
}

static void configure(j_compress_ptr library, const Image *source, const EncodeOptions *options) {
    library->image_width = (JDIMENSION)source->width;
    library->image_height = (JDIMENSION)source->height;
    library->input_components = source->channels;
    library->in_color_space = source->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(library);
    if (source->channels > 1) {
        library->comp_info[0].h_samp_factor = luma_sampling[options->subsampling].across;
        library->comp_info[0].v_samp_factor = luma_sampling[options->subsampling].down;
    }
    jpeg_choose_quantisers(library, options);
    /* JFIF and EXIF each claim the first segment. */
    library->write_JFIF_header = !options->metadata.exif;
    library->optimize_coding = jpeg_fits_codes(options);
    if (options->progressive)
        jpeg_simple_progression(library);
}

static void write_rows(j_compress_ptr library, const Image *source) {
    while (library->next_scanline < library->image_height) {
        JSAMPROW rows[JPEG_BATCH_ROWS];
        uint32_t count = jpeg_batch_rows(source, library->next_scanline, rows);
        jpeg_write_scanlines(library, rows, count);
    }
}

static bool write_picture(JpegWriter *writer, const Image *source, const EncodeOptions *options) {
    j_compress_ptr library = &writer->library;
    if (setjmp(writer->errors.escape))
        return false;
    jpeg_create_compress(library);
    library->dest = &writer->destination;
    library->progress = &writer->errors.progress;
    configure(library, source, options);
    if (jpeg_is_adaptive(options)) {
        jvirt_barray_ptr *arrays = jpeg_start_coefficients(library);
        jpeg_write_metadata(library, &options->metadata, writer->xmp_segments);
        jpeg_fill_coefficients(library, source, options, arrays);
    } else {
        jpeg_start_compress(library, TRUE);
        jpeg_write_metadata(library, &options->metadata, writer->xmp_segments);
        write_rows(library, source);
    }
    jpeg_finish_compress(library);
    if (library->write_JFIF_header && resolution_is_known(options->metadata.resolution))
        jpeg_set_resolution(writer->output.data, writer->output.size, options->metadata.resolution);
    return true;
}

GBytes *jpeg_encode(const Image *source, const EncodeOptions *options, GError **error) {
    g_autoptr(GPtrArray) xmp_segments = jpeg_prepare_metadata(&options->metadata, error);
    if (!xmp_segments)
        return NULL;
    JpegWriter writer = {.destination = {.init_destination = start_output,
                                         .empty_output_buffer = grow_output,
                                         .term_destination = end_output},
                         .header_bytes = header_bytes(options),
                         .xmp_segments = xmp_segments};
    writer.library.err = jpeg_errors_init(&writer.errors, error);
    GBytes *result =
        write_picture(&writer, source, options) ? file_buffer_steal(&writer.output) : NULL;
    jpeg_destroy_compress(&writer.library);
    g_free(writer.output.data);
    return result;
}

size_t jpeg_encoder_bytes(const Image *shape, const EncodeOptions *options) {
    size_t pixels = align_up((size_t)shape->width, 16) * align_up((size_t)shape->height, 16);
    int pixels_per_chroma =
        luma_sampling[options->subsampling].across * luma_sampling[options->subsampling].down;
    size_t samples = pixels + pixels * (size_t)(shape->channels - 1) / (size_t)pixels_per_chroma;
    /* Black and white noise stays under these. */
    size_t result = header_bytes(options) + samples * (options->quality > 90 ? 2 : 1);
    size_t coefficients = jpeg_fits_codes(options) ? samples * sizeof(JCOEF) : 0;
    return jpeg_streaming_bytes(shape->width, shape->channels) + coefficients + result;
}
