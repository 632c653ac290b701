/* The codecs on generated images, and on the public corpus where TEST_CORPUS names it. */
#include "base/interruption.h"
#include "codec/codec.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { DECODED = -1, MARKER_SOF0 = 0xc0, MARKER_SOS = 0xda };

static const EncodeOptions baseline = {.format = FORMAT_JPEG, .quality = 85};
static const EncodeOptions progressive = {FORMAT_JPEG, 85, .progressive = true};
static const EncodeOptions png = {.format = FORMAT_PNG, .effort = 1};

static void image_clear(Image *image) {
    g_free(image->data);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Image, image_clear)

static Image noise(int32_t width, int32_t height, int32_t channels, int32_t sample_bytes) {
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)(width + height));
    Image image = image_interleaved(width, height, channels, sample_bytes);
    image.data = g_malloc0(image_bytes(&image));
    for (int32_t y = 0; y < height; y++)
        for (int32_t x = 0; x < width * channels * sample_bytes; x++)
            image_row(&image, 0, y)[x] = (uint8_t)g_rand_int(random);
    return image;
}

static GByteArray *encode(const Image *image, const EncodeOptions *options) {
    const Codec *codec = codec_for(options->format);
    GBytes *bytes = codec_encode(image, options, NULL);
    assert_non_null(bytes);
    assert_true(g_bytes_get_size(bytes) <= codec->encoder_bytes(image, options));
    return g_bytes_unref_to_array(bytes);
}

static GByteArray *sample_file(const EncodeOptions *options) {
    g_auto(Image) image = noise(40, 24, 3, 1);
    return encode(&image, options);
}

/* Returns DECODED, or the error's code. */
static int decode(Encoded input, Image *image) {
    g_autoptr(GError) error = NULL;
    ImageHeader header;
    if (!codec_read_header(input, &header, &error))
        return error->code;
    *image = image_interleaved(header.width, header.height, header.channels, header.type);
    image->data = g_malloc0(image_bytes(image));
    return codec_decode(input, &header, 1, image, &error) ? DECODED : error->code;
}

static Encoded whole(const GByteArray *file) {
    return (Encoded){file->data, file->len};
}

static int outcome(Encoded input) {
    g_auto(Image) image = {0};
    return decode(input, &image);
}

static void assert_decodes_to(Encoded input, const Image *expected) {
    g_auto(Image) image = {0};
    assert_int_equal(decode(input, &image), DECODED);
    assert_int_equal(image_bytes(&image), image_bytes(expected));
    assert_memory_equal(image.data, expected->data, image_bytes(expected));
}

static guint find_marker(const GByteArray *file, uint8_t marker) {
    guint offset = 0;
    while (file->data[offset] != 0xff || file->data[offset + 1] != marker)
        offset++;
    return offset;
}

static void insert(GByteArray *file, guint offset, const void *bytes, guint count) {
    g_byte_array_set_size(file, file->len + count);
    memmove(file->data + offset + count, file->data + offset, file->len - count - offset);
    memcpy(file->data + offset, bytes, count);
}

static void png_keeps_every_sample(void **state G_GNUC_UNUSED) {
    for (int32_t kind = 0; kind < 32; kind++) {
        g_auto(Image) image = noise(1 + 3 * kind, 33 - kind, 1 + kind % 4, 1 + kind / 4 % 2);
        EncodeOptions options = {FORMAT_PNG, .progressive = kind & 8, .effort = kind & 16 ? 9 : 1};
        g_autoptr(GByteArray) file = encode(&image, &options);
        assert_decodes_to(whole(file), &image);
    }
}

static void jpeg_takes_small_and_noisy_images(void **state G_GNUC_UNUSED) {
    for (int32_t side = 1; side <= 34; side++) {
        g_auto(Image) image = noise(side == 34 ? 400 : side, side * 3, side % 4 ? 3 : 1, 1);
        EncodeOptions options = {FORMAT_JPEG, 100, (Subsampling)(side % 3),
                                 .optimize = side % 5 == 0, .effort = 1 + side / 2 % 2};
        g_autoptr(GByteArray) file = encode(&image, &options);
        g_auto(Image) decoded = {0};
        assert_int_equal(decode(whole(file), &decoded), DECODED);
        assert_int_equal(decoded.width, image.width);
        assert_int_equal(decoded.height, image.height);
        assert_int_equal(decoded.channels, image.channels);
    }
}

static void a_file_cut_anywhere_in_its_picture_is_damaged(void **state G_GNUC_UNUSED) {
    const EncodeOptions *kinds[] = {&baseline, &progressive, &png};
    for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
        g_autoptr(GByteArray) file = sample_file(kinds[kind]);
        /* A CRC and IEND; EOI and perhaps a stuffed zero. */
        guint trailer = kinds[kind] == &png ? 16 : 3;
        for (guint size = 4; size < file->len - trailer; size++) {
            g_autofree uint8_t *start = g_memdup2(file->data, size);
            if (outcome((Encoded){start, size}) != ERROR_DAMAGED_IMAGE)
                fail_msg("kind %zu passed with %u of %u bytes", kind, size, file->len);
        }
    }
}

static void a_missing_end_or_trailing_bytes_change_nothing(void **state G_GNUC_UNUSED) {
    const EncodeOptions *kinds[] = {&baseline, &progressive, &png};
    for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
        g_autoptr(GByteArray) file = sample_file(kinds[kind]);
        g_auto(Image) clean = {0};
        assert_int_equal(decode(whole(file), &clean), DECODED);
        guint trailer = kinds[kind] == &png ? 12 : 2;
        assert_decodes_to((Encoded){file->data, file->len - trailer}, &clean);
        insert(file, file->len, "\xff\xd8\xff\xda more", 9);
        assert_decodes_to(whole(file), &clean);
    }
}

static void flaws_in_jpeg_headers_change_nothing(void **state G_GNUC_UNUSED) {
    static const char broken_exif_and_litter[] = "\xff\xe1\0\x0c"
                                                 "Exif\0\0MM\0\0"
                                                 "litter";
    g_autoptr(GByteArray) file = sample_file(&baseline);
    g_auto(Image) clean = {0};
    assert_int_equal(decode(whole(file), &clean), DECODED);
    memset(file->data + find_marker(file, MARKER_SOS) + 11, 0, 3);
    insert(file, 2, broken_exif_and_litter, sizeof broken_exif_and_litter - 1);
    assert_decodes_to(whole(file), &clean);
}

static void too_many_scans_are_refused(void **state G_GNUC_UNUSED) {
    g_autoptr(GByteArray) file = sample_file(&progressive);
    for (int32_t scan = 0; scan < 256; scan++)
        insert(file, file->len - 2, "\xff\xda\0\x08\1\1\0\1\x3f\0", 10);
    assert_int_equal(outcome(whole(file)), ERROR_IMAGE_TOO_LARGE);
}

static void orientation_comes_from_exif(void **state G_GNUC_UNUSED) {
#define TIFF_TURNED "MM\0*\0\0\0\x08\0\1\x01\x12\0\3\0\0\0\1\0\6\0\0\0\0\0\0"
    static const char segment[] = "\xff\xe1\0\x22"
                                  "Exif\0\0" TIFF_TURNED;
    static const char chunk[] = "\0\0\0\x1a"
                                "eXIf" TIFF_TURNED "\0\0\0\0";
    g_autoptr(GByteArray) jpeg_file = sample_file(&baseline);
    g_autoptr(GByteArray) png_file = sample_file(&png);
    insert(jpeg_file, 2, segment, sizeof segment - 1);
    insert(png_file, png_file->len - 12, chunk, sizeof chunk - 1);
    ImageHeader header;
    assert_true(codec_read_header(whole(jpeg_file), &header, NULL));
    assert_int_equal(header.orientation, 6);
    assert_true(codec_read_header(whole(png_file), &header, NULL));
    assert_int_equal(header.orientation, 6);
}

static void assert_refused(Encoded input, ErrorCode code, const char *word) {
    g_autoptr(GError) error = NULL;
    ImageHeader header;
    assert_false(codec_read_header(input, &header, &error));
    assert_int_equal(error->code, code);
    if (!strstr(error->message, word))
        fail_msg("'%s' does not mention %s", error->message, word);
}

#define BYTES(text) ((Encoded){(const uint8_t *)(text), sizeof(text) - 1})

static void refusals_name_the_format(void **state G_GNUC_UNUSED) {
    assert_refused(BYTES("%PDF-1.7"), ERROR_UNSUPPORTED_FORMAT, "PDF");
    assert_refused(BYTES("8BPS\0\1"), ERROR_UNSUPPORTED_FORMAT, "PSD");
    assert_refused(BYTES("BMW photo from the front.jpg"), ERROR_UNKNOWN_FORMAT, "are text");
    assert_refused(BYTES("\1\2\3"), ERROR_UNKNOWN_FORMAT, "JPEG or PNG");

    g_autoptr(GByteArray) file = sample_file(&baseline);
    uint8_t *frame = file->data + find_marker(file, MARKER_SOF0);
    frame[4] = 12;
    assert_refused(whole(file), ERROR_UNSUPPORTED_FORMAT, "bit samples");
}

static void check_corpus(const char *folder, int (*expected)(const char *name)) {
    if (!g_getenv("TEST_CORPUS"))
        skip();
    g_autofree char *path = g_build_filename(g_getenv("TEST_CORPUS"), folder, NULL);
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    assert_non_null(directory);
    for (const char *name; (name = g_dir_read_name(directory));) {
        if (!g_str_has_suffix(name, ".png") && !g_str_has_suffix(name, ".jpg"))
            continue;
        g_autofree char *file = g_build_filename(path, name, NULL);
        g_autofree char *bytes = NULL;
        gsize size;
        assert_true(g_file_get_contents(file, &bytes, &size, NULL));
        int result = outcome((Encoded){(const uint8_t *)bytes, size});
        if (result != expected(name))
            fail_msg("%s gave %d", name, result);
    }
}

static int png_suite_outcome(const char *name) {
    if (g_str_has_prefix(name, "xs") && !g_str_has_prefix(name, "xs7"))
        return ERROR_UNKNOWN_FORMAT;
    /* That one has a wrong CRC, but zlib's checksum vouches for its rows. */
    return name[0] == 'x' && !g_str_has_prefix(name, "xcs") ? ERROR_DAMAGED_IMAGE : DECODED;
}

static int jpeg_suite_outcome(const char *name) {
    return strstr(name, "lossless") || strstr(name, "_dnl") ? ERROR_UNSUPPORTED_FORMAT : DECODED;
}

static void the_corpus_png_suite_is_told_apart(void **state G_GNUC_UNUSED) {
    check_corpus("pngsuite", png_suite_outcome);
}

static void the_corpus_jpeg_suite_is_told_apart(void **state G_GNUC_UNUSED) {
    check_corpus("jpeg/suite", jpeg_suite_outcome);
}

static int32_t checks_left;

static bool count_down(const void *context G_GNUC_UNUSED, GError **error) {
    if (--checks_left >= 0)
        return false;
    g_set_error_literal(error, PRISMD_ERROR, ERROR_DEADLINE, "too late");
    return true;
}

static int encoding_outcome(const Image *image, const EncodeOptions *options) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = codec_encode(image, options, &error);
    return bytes ? DECODED : error->code;
}

static void every_pass_can_be_interrupted(void **state G_GNUC_UNUSED) {
    enum { HEIGHT = 320, ROWS_PER_CHECK = 32 };
    const struct {
        EncodeOptions options;
        int32_t encoding_passes, decoding_passes;
    } cases[] = {
        {baseline, 1, 1},
        {{FORMAT_JPEG, 85, .optimize = true}, 2, 1},
        {{FORMAT_JPEG, 85, .effort = 2}, 3, 1},
        {progressive, 10, 10},
        {png, 1, 1},
        {{FORMAT_PNG, .progressive = true, .effort = 9}, 7, 7},
    };
    g_auto(Image) image = noise(24, HEIGHT, 3, 1);
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        g_autoptr(GByteArray) file = encode(&image, &cases[index].options);
        interruption_watch(count_down, NULL);
        checks_left = cases[index].encoding_passes * HEIGHT / ROWS_PER_CHECK - 1;
        int encoded = encoding_outcome(&image, &cases[index].options);
        checks_left = cases[index].decoding_passes * HEIGHT / ROWS_PER_CHECK - 1;
        int decoded = outcome(whole(file));
        interruption_watch(NULL, NULL);
        assert_int_equal(encoded, ERROR_DEADLINE);
        assert_int_equal(decoded, ERROR_DEADLINE);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(png_keeps_every_sample),
        cmocka_unit_test(jpeg_takes_small_and_noisy_images),
        cmocka_unit_test(a_file_cut_anywhere_in_its_picture_is_damaged),
        cmocka_unit_test(a_missing_end_or_trailing_bytes_change_nothing),
        cmocka_unit_test(flaws_in_jpeg_headers_change_nothing),
        cmocka_unit_test(too_many_scans_are_refused),
        cmocka_unit_test(orientation_comes_from_exif),
        cmocka_unit_test(refusals_name_the_format),
        cmocka_unit_test(every_pass_can_be_interrupted),
        cmocka_unit_test(the_corpus_png_suite_is_told_apart),
        cmocka_unit_test(the_corpus_jpeg_suite_is_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
