/* libwebp decodes what the GPU's WebP encoder writes to exactly the encoder's own reconstruction.
 */
#include "codec/webp/webp.h"
#include "tests/support/encoder_rig.h"
#include "tests/support/vp8_encoder_model.h"

#include <webp/decode.h>

enum { MAX_SIDE = 16383 };

/* A variant other than 0 is the allowance for modes, as in a huge picture. */
static void tighten(Step *step, Request request) {
    if (step->primitive == PRIMITIVE_VP8_ENCODE && request.variant > 0) {
        step->vp8_encoding.mode_allowance = request.variant;
        step->vp8_encoding.is_plain = true;
    }
}

static void assert_reconstruction(const Step *step) {
    const Encoded file = file_in(&step->target);
    WebPDecoderConfig config;
    assert_true(WebPInitDecoderConfig(&config));
    config.options.bypass_filtering = true;
    config.output.colorspace = MODE_YUV;
    assert_int_equal(WebPDecode(file.data, file.size, &config), VP8_STATUS_OK);
    assert_true(config.output.width == step->source.width &&
                config.output.height == step->source.height);
    const WebPYUVABuffer *yuv = &config.output.u.YUVA;
    const uint8_t *planes[] = {yuv->y, yuv->u, yuv->v};
    for (uint32_t plane = 0; plane < 3; plane++) {
        const size_t stride = (size_t)(plane ? yuv->u_stride : yuv->y_stride);
        for (uint32_t y = 0; y << (plane > 0) < (uint32_t)step->source.height; y++) {
            for (uint32_t x = 0; x << (plane > 0) < (uint32_t)step->source.width; x++) {
                if (planes[plane][y * stride + x] != vp8_encoder_model_sample(step, plane, x, y))
                    fail_msg("%dx%d: plane %u differs at %u, %u", step->source.width,
                             step->source.height, plane, x, y);
            }
        }
    }
    WebPFreeDecBuffer(&config.output);
}

static const EncoderUnderTest ENCODER = {FORMAT_WEBP, tighten, vp8_encoder_model_scratch_bytes,
                                         vp8_encoder_model_run, assert_reconstruction};

static void every_quality_is_reconstructed(void **state G_GNUC_UNUSED) {
    const int32_t batches = rig_batches(100);
    for (int32_t batch = 0; batch < batches; batch++)
        check_shape(between(1, 50), between(1, 50), between(1, 4),
                    (Request){.quality = 100 - batch * 37 % 100});
}

static void every_count_of_partitions_and_runs_is_reconstructed(void **state G_GNUC_UNUSED) {
    static const int32_t SIZES[][2] = {{1, 1},    {16, 16},   {17, 2},
                                       {257, 97}, {130, 370}, {530, 190}};
    for (size_t index = 0; index < G_N_ELEMENTS(SIZES); index++)
        check_shape(SIZES[index][0], SIZES[index][1], 3, (Request){.quality = between(40, 95)});
}

static void the_longest_sides_are_reconstructed(void **state G_GNUC_UNUSED) {
    check_shape(MAX_SIDE, 1, 1, (Request){.quality = 50});
    check_shape(1, MAX_SIDE, 4, (Request){.quality = 50});
}

static void a_stream_that_overflows_names_a_capacity_that_fits(void **state G_GNUC_UNUSED) {
    check_shape(90, 70, 3, (Request){90, .capacity = 16});
    check_shape(90, 70, 3, (Request){90, .capacity = 3000});
}

/* The least allowance is that of the largest picture. */
static void modes_keep_to_their_allowance(void **state G_GNUC_UNUSED) {
    enum {
        WIDTH = 640,
        HEIGHT = 256,
        MACROBLOCKS = WIDTH * HEIGHT / 256,
        MOST_HEADER_BYTES = 1300
    };
    for (uint32_t allowance = 992; allowance < 12 * VP8_BIT_COST; allowance *= 3) {
        const Request request = {90, .capacity = 1 << 18, .variant = allowance};
        check_shape(100, 40, 3, request);
        const Image noise =
            picture_draw(image_interleaved(WIDTH, HEIGHT, 3, SAMPLE_U8), PICTURE_NOISE, 1);
        Step step = run_model(&noise, request);
        const uint8_t *tag = file_in(&step.target).data + 20;
        assert_in_range((tag[0] | tag[1] << 8 | tag[2] << 16) >> VP8_TAG_FLAG_BITS, 1,
                        MACROBLOCKS * allowance / VP8_BIT_COST / 8 + MOST_HEADER_BYTES);
        free_model(&step);
        g_free(noise.data);
    }
}

static void check_alpha(int32_t width, int32_t height, Picture picture) {
    const Image alpha = picture_draw(image_interleaved(width, height, 1, SAMPLE_U8), picture,
                                     (uint32_t)between(0, 1 << 30));
    Step step = run_model(&alpha, (Request){1, .capacity = image_bytes(&alpha) + 4096});
    g_autoptr(GBytes) part = webp_format_encode_alpha(&alpha, NULL);
    g_autoptr(GBytes) file = webp_format_complete(file_in(&step.target), part, &(Metadata){0});
    uint8_t *rgba = WebPDecodeRGBA(encoded_part(file).data, encoded_part(file).size, NULL, NULL);
    assert_non_null(rgba);
    for (int32_t at = 0; at < width * height; at++) {
        if (rgba[4 * at + 3] != image_row(&alpha, 0, at / width)[at % width])
            fail_msg("picture %d, %dx%d: alpha differs at %d", picture, width, height, at);
    }
    WebPFree(rgba);
    free_model(&step);
    g_free(alpha.data);
}

static void alpha_is_exact(void **state G_GNUC_UNUSED) {
    for (Picture picture = 0; picture < PICTURE_COUNT; picture++) {
        check_alpha(300, 200, picture);
        for (int32_t batch = rig_batches(12); batch > 0; batch--)
            check_alpha(between(1, batch % 2 ? 4 : 70), between(1, 70), picture);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_quality_is_reconstructed),
        cmocka_unit_test(every_count_of_partitions_and_runs_is_reconstructed),
        cmocka_unit_test(the_longest_sides_are_reconstructed),
        cmocka_unit_test(a_stream_that_overflows_names_a_capacity_that_fits),
        cmocka_unit_test(modes_keep_to_their_allowance),
        cmocka_unit_test(alpha_is_exact),
    };
    return ENCODER_RIG_RUN(&ENCODER, tests);
}
