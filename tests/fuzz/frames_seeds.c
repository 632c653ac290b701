/* Writes small files of several frames into the current folder, for the fuzzer to start from. */
#include "tests/fuzz/seed.h"
#include "tests/support/sample_animation.h"

int main(void) {
    for (Format format = 0; format < FORMAT_COUNT; format++) {
        for (int32_t frames = 1;
             FORMATS[format].has_frames && codec_for(format)->muxer && frames < 5; frames++) {
            g_autoptr(GBytes) file = sample_animation(format, frames, 1 + frames * frames);
            save_seed_bytes(g_bytes_get_data(file, NULL), g_bytes_get_size(file));
        }
    }
    return 0;
}
