#include "codec/jpeg/jpeg.h"

#include "codec/jpeg/gain_map.h"
#include "codec/jpeg/reader.h"
#include "codec/jpeg/segments.h"
#include "codec/metadata/exif.h"

/* A file of several scans is held whole, as coefficients, until its last scan. */
static size_t decoder_bytes(j_decompress_ptr library) {
    size_t bytes = jpeg_streaming_bytes((int32_t)library->image_width, library->num_components);
    if (!jpeg_has_multiple_scans(library))
        return bytes;
    for (int index = 0; index < library->num_components; index++) {
        const jpeg_component_info *component = &library->comp_info[index];
        bytes += align_up(component->width_in_blocks, MAX_SAMP_FACTOR) * sizeof(JBLOCK) *
                 (component->height_in_blocks + MAX_SAMP_FACTOR);
    }
    return bytes;
}

/* JFIF's units are none, inches and centimetres, from 0. */
static Resolution jfif_resolution(j_decompress_ptr library) {
    if (library->density_unit > 2)
        return (Resolution){0};
    return resolution_from(library->X_density, library->Y_density,
                           UNIT_NONE + library->density_unit);
}

static bool read_header(Encoded input, ImageHeader *header, GError **error) {
    /* From version 3 the library takes such a header, but cannot reduce or convert the picture. */
    if (jpeg_is_lossless(input))
        return jpeg_fail_unsupported(error, "lossless coding");
    g_auto(JpegReader) reader = {0};
    if (!jpeg_reader_open(&reader, input, error))
        return false;
    const ExifFacts exif = exif_facts(reader.exif);
    const bool is_cmyk = reader.library.out_color_space == JCS_CMYK;
    *header = (ImageHeader){
        .format = FORMAT_JPEG,
        .width = (int32_t)reader.library.image_width,
        .height = (int32_t)reader.library.image_height,
        .channels = jpeg_reader_channels(&reader),
        .type = SAMPLE_U8,
        .orientation = exif.orientation,
        .frames = 1,
        .has_profile =
            reader.has_profile || (exif.is_adobe_rgb && reader.library.num_components == 3),
        .decoder_bytes = decoder_bytes(&reader.library),
        .is_converted = is_cmyk,
        .is_hdr = jpeg_has_gain_map(input, reader.picture_index),
        .resolution = resolution_prefer(jfif_resolution(&reader.library), exif.resolution),
    };
    return true;
}

uint32_t jpeg_batch_rows(const Image *image, uint32_t first, uint8_t *rows[JPEG_BATCH_ROWS]) {
    uint32_t count = MIN(JPEG_BATCH_ROWS, (uint32_t)image->height - first);
    for (uint32_t row = 0; row < count; row++)
        rows[row] = image_row(image, 0, (int32_t)(first + row));
    return count;
}

static GBytes *complete(Encoded stream, GBytes *alpha G_GNUC_UNUSED, const Metadata *metadata) {
    return jpeg_add_metadata(stream, metadata);
}

const Codec jpeg_codec = {
    .library = {.read_header = read_header,
                .read_metadata = jpeg_read_metadata,
                .decode = jpeg_decode,
                .encode = jpeg_encode},
    .max_reduction = DCTSIZE,
    .lower_decode = jpeg_lower_decode,
    .encoder_bytes = jpeg_encoder_bytes,
    .lower_encode = jpeg_lower_encode,
    .has_equal_bytes = true,
    .holds_resolution = true,
    .gather_xmp = jpeg_gather_xmp,
    .set_resolution = jpeg_set_resolution,
    .complete = complete,
};
