/* What stands between a file and a video decoder, and the arithmetic that follows it. */
#include "config.h"

#include "codec/video/hevc.h"
#include "codec/video/known_frames.h"
#include "codec/video/nal_reader.h"
#include "codec/video/vp8.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#if HAVE_WEBP
#include <webp/decode.h>

static bool libwebp_decodes(const uint8_t *frame, size_t bytes) {
    uint8_t *pixels = WebPDecodeRGB(frame, bytes, NULL, NULL);
    WebPFree(pixels);
    return pixels != NULL;
}

/* Noise for a header gives any probabilities, and the partitions then hold almost nothing. */
static void padded_frames_never_run_out_of_data(void **state G_GNUC_UNUSED) {
    enum { FIRST_BYTES = 600, TOKEN_BYTES = 1, CASES = 100 };
    /* Mostly ones here would hardly ever pass the checks. */
    enum { FLAG_BYTES = VP8_START_BYTES + 4 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint8_t frame[VP8_START_BYTES + FIRST_BYTES + TOKEN_BYTES] = {
        0x10 | (FIRST_BYTES << 5 & 0xff), FIRST_BYTES >> 3, 0, 0x9d, 1, 0x2a, 0, 1, 0, 1};
    for (int32_t regular = 0; regular < CASES;) {
        for (size_t index = VP8_START_BYTES; index < sizeof frame; index++)
            frame[index] = (uint8_t)(g_rand_int(random) |
                                     (regular % 2 && index > FLAG_BYTES ? g_rand_int(random) : 0));
        g_autoptr(Video) video = vp8_read_video((Encoded){frame, sizeof frame});
        if (!video)
            continue;
        regular++;
        g_autoptr(GByteArray) padded = g_byte_array_new();
        vp8_write_padded(video, padded);
        assert_false(libwebp_decodes(frame, sizeof frame));
        assert_true(libwebp_decodes(padded->data, padded->len));
    }
}
#else
static void padded_frames_never_run_out_of_data(void **state G_GNUC_UNUSED) {
    skip();
}
#endif

static void the_reset_frame_gives_all_state_its_default(void **state G_GNUC_UNUSED) {
    const int32_t values = 1 + 4 + 4 + 3 + 8; /* RFC 6386, section 19.2 */
    g_autoptr(Video) video = known_vp8_reset();
    assert_int_equal(video->vp8.state_given, (1 << values) - 1);
    assert_int_equal(video->vp8.state_left, 0);
}

static void a_set_that_is_cut_off_or_has_more_is_refused(void **state G_GNUC_UNUSED) {
    g_autoptr(Video) video = known_picture(VIDEO_HEVC, 8).video;
    HevcSets sets = video->hevc.sets;
    HevcStream stream;
    Encoded *const units[] = {&sets.vps, &sets.sps, &sets.pps};
    for (size_t index = 0; index < G_N_ELEMENTS(units); index++) {
        const Encoded whole = *units[index];
        uint8_t longer[256];
        memset(longer, 0x80, sizeof longer);
        memcpy(longer, whole.data, whole.size);
        for (size_t size = 0; size < whole.size + 3; size++) {
            *units[index] = (Encoded){longer, size};
            assert_int_equal(hevc_read_sets(&sets, &stream), size == whole.size);
        }
        *units[index] = whole;
    }
}

static void a_slice_cannot_hide_another_unit(void **state G_GNUC_UNUSED) {
    g_autoptr(Video) video = known_picture(VIDEO_HEVC, 8).video;
    const Encoded slice = video_frame(video, 0).bytes;
    HevcStream stream;
    assert_true(hevc_read_sets(&video->hevc.sets, &stream));
    g_autofree uint8_t *copy = g_memdup2(slice.data, slice.size);
    for (uint8_t third = 0; third <= 3; third++) {
        memcpy(copy + slice.size - 4, (uint8_t[]){0, 0, third}, 3);
        assert_int_equal(hevc_check_slice(&stream, (Encoded){copy, slice.size}), third == 3);
    }
}

static void escapes_and_codes_are_read(void **state G_GNUC_UNUSED) {
    static const uint8_t UNIT[] = {0x40, 1, 0, 0, 3, 1, 0x28, 0xa4};
    NalReader reader = nal_open((Encoded){UNIT, sizeof UNIT});
    assert_int_equal(nal_bits(&reader, 24), 1);
    assert_int_equal(nal_unsigned(&reader, 4), 4);
    NalReader narrow = reader;
    assert_int_equal(nal_signed(&reader, -9, 9), 5);
    nal_signed(&narrow, -9, 4);
    assert_true(narrow.failed);
    assert_false(nal_flag(&reader));
    assert_true(nal_finish(&reader));
}

/* ITU-T H.273, section 8.3, for BT.709. */
static void colours_follow_the_standard(void **state G_GNUC_UNUSED) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int32_t index = 0; index < 4000; index++) {
        const int32_t depth = index % 2 ? 10 : 8, top = index % 2 ? UINT16_MAX : UINT8_MAX;
        const bool is_full = index / 2 % 2;
        const double unit = 1 << (depth - 8), levels = 256 * unit - 1;
        YuvMatrix matrix;
        assert_true(yuv_matrix((YuvCoding){1, is_full}, depth, &matrix));
        uint32_t samples[3];
        for (int32_t part = 0; part < 3; part++)
            samples[part] = (uint32_t)clamp32(g_rand_int_range(random, -50, (int32_t)levels + 50),
                                              0, (int32_t)levels);
        const double luma = is_full ? samples[0] / levels : (samples[0] / unit - 16) / 219;
        const double cb = (samples[1] - 128 * unit) / (is_full ? levels : 224 * unit);
        const double cr = (samples[2] - 128 * unit) / (is_full ? levels : 224 * unit);
        const double exact[] = {luma + 1.5748 * cr, luma - 0.187324 * cb - 0.468124 * cr,
                                luma + 1.8556 * cb};
        const Rgb rgb = yuv_to_rgb(&matrix, samples[0], samples[1], samples[2], top);
        for (int32_t channel = 0; channel < 3; channel++)
            assert_true(fabs(rgb.channels[channel] - CLAMP(exact[channel], 0, 1) * top) < 0.6);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(padded_frames_never_run_out_of_data),
        cmocka_unit_test(the_reset_frame_gives_all_state_its_default),
        cmocka_unit_test(a_set_that_is_cut_off_or_has_more_is_refused),
        cmocka_unit_test(a_slice_cannot_hide_another_unit),
        cmocka_unit_test(escapes_and_codes_are_read),
        cmocka_unit_test(colours_follow_the_standard),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
