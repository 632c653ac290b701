/* dav1d and libaom decode what the GPU's AVIF encoder writes to exactly the encoder's own
 * reconstruction, and libavif opens the file. */
#include "codec/avif/av1_frame.h"
#include "codec/avif/container.h"
#include "tests/support/av1_encoder_model.h"
#include "tests/support/encoder_rig.h"

#include <aom/aom_decoder.h>
#include <aom/aomdx.h>
#include <avif/avif.h>
#include <dav1d/dav1d.h>

enum { MAX_SIDE = 16384, DECLINES_GRAPHICS = 1 };

static void take_graphics(Step *step, Request request) {
    if (step->primitive == PRIMITIVE_AV1_ENCODE)
        step->av1_encoding.declines_graphics = request.variant == DECLINES_GRAPHICS;
}

static int32_t planes_of(const Step *step, int32_t frame) {
    return av1_encoding_of_frame(&step->av1_encoding, frame).planes;
}

/* Alpha must be the source's own. */
static void assert_plane(const Step *step, const char *decoder, int32_t frame, int32_t plane,
                         const uint8_t *samples, ptrdiff_t stride) {
    const Av1Encoding *encoding = &step->av1_encoding;
    const int32_t divisor = plane > 0 ? 1 << encoding->chroma_shift : 1;
    for (int32_t y = 0; y < divide_up(encoding->height, divisor); y++) {
        const uint8_t *expected = frame == AV1_ALPHA ? image_row(&step->source, encoding->planes, y)
                                                     : av1_encoder_model_row(step, plane, y);
        if (memcmp(samples + y * stride, expected, (size_t)divide_up(encoding->width, divisor)) !=
            0)
            fail_msg("%s, %dx%d at quality %d: row %d of plane %d in frame %d differs", decoder,
                     encoding->width, encoding->height, encoding->quality, y, plane, frame);
    }
}

static GByteArray *frame_with(const Step *step, int32_t frame, Av1Settings settings) {
    GByteArray *units = g_byte_array_new();
    av1_append_frame(units, &settings, (Av1Colour){1, 13, 6}, file_in(&step->target), frame);
    return units;
}

static void assert_dav1d(const Step *step, int32_t frame) {
    g_autoptr(GByteArray) units = frame_with(step, frame, av1_settings(step->av1_encoding.quality));
    Dav1dSettings settings;
    dav1d_default_settings(&settings);
    settings.n_threads = 1;
    settings.inloop_filters = DAV1D_INLOOPFILTER_NONE;
    settings.strict_std_compliance = true;
    Dav1dContext *context;
    assert_int_equal(dav1d_open(&context, &settings), 0);
    Dav1dData data;
    memcpy(dav1d_data_create(&data, units->len), units->data, units->len);
    assert_int_equal(dav1d_send_data(context, &data), 0);
    Dav1dPicture picture = {0};
    assert_int_equal(dav1d_get_picture(context, &picture), 0);
    for (int32_t plane = 0; plane < planes_of(step, frame); plane++)
        assert_plane(step, "dav1d", frame, plane, picture.data[plane], picture.stride[plane > 0]);
    dav1d_picture_unref(&picture);
    dav1d_close(&context);
}

/* It also checks each tile's last bits, and the sizes of the tiles. Only the header can turn all
 * its filters off. */
static void assert_libaom(const Step *step, int32_t frame) {
    const Av1Settings usual = av1_settings(step->av1_encoding.quality);
    const Av1Settings unfiltered = {.base_quantiser = usual.base_quantiser};
    g_autoptr(GByteArray) units = frame_with(step, frame, unfiltered);
    aom_codec_ctx_t context;
    const aom_codec_dec_cfg_t settings = {.threads = 1, .allow_lowbitdepth = true};
    assert_int_equal(aom_codec_dec_init(&context, aom_codec_av1_dx(), &settings, 0), 0);
    if (aom_codec_decode(&context, units->data, units->len, NULL))
        fail_msg("libaom, %dx%d: %s", step->source.width, step->source.height,
                 aom_codec_error_detail(&context));
    const aom_image_t *image = aom_codec_get_frame(&context, &(aom_codec_iter_t){0});
    assert_non_null(image);
    for (int32_t plane = 0; plane < planes_of(step, frame); plane++)
        assert_plane(step, "libaom", frame, plane, image->planes[plane], image->stride[plane]);
    aom_codec_destroy(&context);
}

static bool is_translucent(const Image *image) {
    for (int32_t y = 0; image_has_alpha(image) && y < image->height; y++) {
        for (int32_t x = 0; x < image->width; x++) {
            if (image_row(image, image->channels - 1, y)[x] != UINT8_MAX)
                return true;
        }
    }
    return false;
}

static void assert_reconstruction(const Step *step) {
    g_autoptr(GBytes) bytes = avif_format_complete(file_in(&step->target), NULL, &(Metadata){0});
    const Encoded file = encoded_part(bytes);
    const bool has_alpha = is_translucent(&step->source);
    avifDecoder *decoder = avifDecoderCreate();
    assert_int_equal(avifDecoderSetIOMemory(decoder, file.data, file.size), AVIF_RESULT_OK);
    assert_int_equal(avifDecoderParse(decoder), AVIF_RESULT_OK);
    assert_int_equal(avifDecoderNextImage(decoder), AVIF_RESULT_OK);
    const avifImage *image = decoder->image;
    assert_int_equal(image->width, step->source.width);
    assert_int_equal(image->height, step->source.height);
    assert_int_equal(image->alphaPlane != NULL, has_alpha);
    if (has_alpha)
        assert_plane(step, "libavif", AV1_ALPHA, 0, image->alphaPlane, image->alphaRowBytes);
    avifDecoderDestroy(decoder);
    for (int32_t frame = 0; frame <= has_alpha; frame++) {
        assert_dav1d(step, frame);
        assert_libaom(step, frame);
    }
}

static const EncoderUnderTest ENCODER = {FORMAT_AVIF, take_graphics,
                                         av1_encoder_model_scratch_bytes, av1_encoder_model_run,
                                         assert_reconstruction};

static Subsampling any_subsampling(void) {
    return between(0, 1) ? SUBSAMPLING_420 : SUBSAMPLING_444;
}

static void every_quality_is_reconstructed(void **state G_GNUC_UNUSED) {
    const int32_t batches = rig_batches(99);
    for (int32_t batch = 0; batch < batches; batch++)
        check_shape(between(1, batch % 4 ? 36 : 80), between(1, batch % 5 ? 36 : 80), between(1, 4),
                    (Request){99 - batch * 37 % 99, .subsampling = any_subsampling()});
}

static void superblocks_are_reconstructed(void **state G_GNUC_UNUSED) {
    static const int32_t SIZES[][2] = {{1, 1}, {64, 64}, {65, 2}, {257, 97}, {100, 200}};
    for (size_t index = 0; index < G_N_ELEMENTS(SIZES); index++)
        check_shape(SIZES[index][0], SIZES[index][1], between(3, 4),
                    (Request){between(30, 90), .subsampling = any_subsampling()});
}

static void check_grain(int32_t width, int32_t height, int32_t channels) {
    const Image pixels =
        picture_draw(image_interleaved(width, height, channels, SAMPLE_U8), PICTURE_GRAIN, 1);
    Step step = run_model(&pixels, (Request){40, .capacity = image_bytes(&pixels) + 4096});
    assert_true(av1_tile_count(&step.av1_encoding) > 1);
    assert_reconstruction(&step);
    free_model(&step);
    g_free(pixels.data);
}

static void tiles_are_reconstructed(void **state G_GNUC_UNUSED) {
    check_grain(1220, 780, 2);
    check_grain(4100, 70, 4);
    check_grain(MAX_SIDE, 1, 1);
    check_grain(1, MAX_SIDE, 3);
    check_shape(4097, 3, 3, (Request){.quality = 50});
}

static void a_stream_that_overflows_names_a_capacity_that_fits(void **state G_GNUC_UNUSED) {
    check_shape(90, 70, 3, (Request){90, .capacity = 16});
    check_shape(90, 70, 3, (Request){90, .capacity = 3000});
}

static void graphics_are_handed_back(void **state G_GNUC_UNUSED) {
    static const Picture PICTURES[] = {PICTURE_GRAIN, PICTURE_TEXT};
    for (uint32_t is_graphic = 0; is_graphic < 2; is_graphic++) {
        const Image pixels =
            picture_draw(image_interleaved(120, 90, 3, SAMPLE_U8), PICTURES[is_graphic], 1);
        Step step = run_model(&pixels, (Request){60, .variant = DECLINES_GRAPHICS});
        assert_int_equal(((const StreamHeader *)step.target.data)->suits_the_cpu, is_graphic);
        free_model(&step);
        g_free(pixels.data);
    }
}

/* The limits are those of Annex A.3. */
static void tiles_keep_within_the_level(void **state G_GNUC_UNUSED) {
    for (int32_t left = 20000; left > 0; left--) {
        Av1Encoding encoding = {.width = between(1, MAX_SIDE >> between(0, 4)),
                                .height = between(1, MAX_SIDE >> between(0, 4))};
        av1_divide_frame(&encoding);
        const int32_t major = av1_level(&encoding) / 4;
        assert_in_range(av1_tile_count(&encoding), 1, 8 << MIN(major, 4));
        assert_in_range(encoding.tiles_across, 1,
                        major == 0   ? 4
                        : major == 1 ? 6
                        : major < 4  ? 8
                                     : 16);
        assert_in_range(64 * encoding.tile_width, 1, 4096);
        assert_in_range(4096 * encoding.tile_width * encoding.tile_height, 1, 4096 * 2304);
        assert_true(encoding.width - 64 * encoding.tile_width * (encoding.tiles_across - 1) >=
                    MIN(encoding.width, 8));
        assert_true(encoding.height - 64 * encoding.tile_height * (encoding.tiles_down - 1) >=
                    MIN(encoding.height, 8));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_quality_is_reconstructed),
        cmocka_unit_test(superblocks_are_reconstructed),
        cmocka_unit_test(tiles_are_reconstructed),
        cmocka_unit_test(a_stream_that_overflows_names_a_capacity_that_fits),
        cmocka_unit_test(graphics_are_handed_back),
        cmocka_unit_test(tiles_keep_within_the_level),
    };
    return ENCODER_RIG_RUN(&ENCODER, tests);
}
