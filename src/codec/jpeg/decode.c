#include "codec/jpeg/jpeg.h"
#include "codec/jpeg/reader.h"
#include "codec/metadata/profile.h"

static void read_rows(j_decompress_ptr library, const Image *target) {
    while (library->output_scanline < library->output_height) {
        JSAMPROW rows[JPEG_BATCH_ROWS];
        uint32_t count = jpeg_batch_rows(target, library->output_scanline, rows);
        jpeg_read_scanlines(library, rows, count);
    }
}

/* Inks are stored inverted, as Adobe's programs write them: 255 is bare paper. */
static void read_cmyk_rows(j_decompress_ptr library, Profile *profile, const Image *target) {
    JSAMPARRAY inks = library->mem->alloc_sarray((j_common_ptr)library, JPOOL_IMAGE,
                                                 library->output_width * 4, 1);
    for (int32_t y = 0; y < target->height; y++) {
        jpeg_read_scanlines(library, inks, 1);
        profile_convert_inks(profile, inks[0], image_row(target, 0, y), target->width);
    }
}

/* Never calls jpeg_finish_decompress: nothing after the last row can harm the picture. */
static bool read_picture(JpegReader *reader, Profile *inks, const Image *target, GError **error) {
    j_decompress_ptr library = &reader->library;
    if (setjmp(reader->errors.escape))
        return false;
    if (!jpeg_check_scan_count(reader, error))
        return false;
    jpeg_start_decompress(library);
    if (!reader->errors.allows_partial && !jpeg_has_every_scan(reader))
        return jpeg_fail_cut_off(error);
    if (library->out_color_space == JCS_CMYK)
        read_cmyk_rows(library, inks, target);
    else
        read_rows(library, target);
    /* Arithmetic coding reads on past its data by design, so only the EOI shows that it is whole.
     */
    if (library->arith_code && reader->errors.input_ended)
        return jpeg_fail_cut_off(error);
    return true;
}

bool jpeg_decode(Encoded input, const ImageHeader *header, int32_t reduction, const Image *target,
                 GError **error) {
    g_auto(JpegReader) reader = {0};
    if (!jpeg_reader_open(&reader, input, error))
        return false;
    reader.library.scale_denom = (unsigned)reduction;
    reader.library.progress = &reader.errors.progress;
    /* An arithmetic decoder would make up noise for what is missing. */
    if (header->allows_partial && !reader.library.arith_code)
        jpeg_allow_partial(&reader);
    g_auto(Metadata) metadata = {0};
    if (reader.library.out_color_space == JCS_CMYK)
        jpeg_read_metadata(input, header, &metadata);
    g_autoptr(Profile) inks = profile_find(metadata.profile, MODEL_CMYK);
    return read_picture(&reader, inks, target, error);
}
