/* Writes small WebP and HEIC files into the current folder, for the fuzzer to start from. */
#include "codec/video/known_frames.h"
#include "tests/fuzz/seed.h"

#define ADD(file, text) g_string_append_len(file, text, sizeof(text) - 1)

static void add_number(GString *file, size_t number, size_t bytes) {
    while (bytes-- > 0)
        g_string_append_c(file, (char)(number >> 8 * bytes));
}

static void add_unit(GString *file, Encoded unit, size_t length_bytes) {
    add_number(file, unit.size, length_bytes);
    g_string_append_len(file, (const char *)unit.data, (gssize)unit.size);
}

static void save(GString *file) {
    save_seed_bytes(file->str, file->len);
    g_string_free(file, true);
}

static void save_webp(Video *taken) {
    g_autoptr(Video) video = taken;
    const Encoded frame = video_frame(video, 0).bytes;
    GString *file = g_string_new(NULL);
    ADD(file, "RIFF\0\0\1\0WEBPVP8 ");
    add_number(file, GUINT32_SWAP_LE_BE((uint32_t)frame.size), 4);
    save(g_string_append_len(file, (const char *)frame.data, (gssize)frame.size));
}

/* Item 1 is a grid that has item 2 twice. A size of 0 makes a box the last in its parent. */
static void save_heic(int32_t depth, size_t primary) {
    g_autoptr(Video) video = known_picture(VIDEO_HEVC, depth).video;
    const Encoded slice = video_frame(video, 0).bytes;
    GString *file = g_string_new(NULL);
    ADD(file, "\0\0\0\x10"
              "ftypheic\0\0\0\0\0\0\0\0meta\0\0\0\0\0\0\0\x0epitm\0\0\0\0");
    add_number(file, primary, 2);
    ADD(file, "\0\0\0\x38iinf\0\0\0\0\0\2\0\0\0\x15infe\2\0\0\0\0\1\0\0grid\0"
              "\0\0\0\x15infe\2\0\0\0\0\2\0\0hvc1\0"
              "\0\0\0\x1ciref\0\0\0\0\0\0\0\x10"
              "dimg\0\1\0\2\0\2\0\2"
              "\0\0\0\x28iloc\1\0\0\0\x22\0\0\2\0\1\0\1\0\0\0\1\0\0\0\x08\0\2\0\1\0\0\0\1\0\x08");
    add_number(file, 4 + slice.size, 2);
    add_number(file, 20 + slice.size, 4);
    ADD(file, "idat\0\0\0\1\1\x21\0\x8f");
    add_unit(file, slice, 4);
    ADD(file, "\0\0\0\0iprp\0\0\0\x19ipma\0\0\0\0\0\0\0\2\0\1\1\1\0\2\2\2\3"
              "\0\0\0\0ipco\0\0\0\x14ispe\0\0\0\0\0\0\1\x21\0\0\0\x8f"
              "\0\0\0\x14ispe\0\0\0\0\0\0\0\xa0\0\0\0\x90"
              "\0\0\0\0hvcC\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0\0\3\1\0\0\3");
    add_unit(file, video->hevc.sets.vps, 2);
    add_unit(file, video->hevc.sets.sps, 2);
    add_unit(file, video->hevc.sets.pps, 2);
    save(file);
}

int main(void) {
    save_webp(known_vp8_reset());
    save_webp(known_picture(VIDEO_VP8, 8).video);
    save_heic(8, 1);
    save_heic(10, 2);
    return 0;
}
