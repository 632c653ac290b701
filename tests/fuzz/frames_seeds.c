/* Writes small files of several frames into the current folder, for the fuzzer to start from. */
#include "tests/support/sample_animation.h"

int main(void) {
    for (Format format = 0; format < FORMAT_COUNT; format++) {
        for (int32_t frames = 1;
             FORMATS[format].has_frames && codec_for(format)->muxer && frames < 5; frames++) {
            g_autoptr(GBytes) file = sample_animation(format, frames, 1 + frames * frames);
            g_autofree char *name = g_strdup_printf("seed-%d.%s", frames, FORMATS[format].name);
            const Encoded bytes = encoded_part(file);
            if (!g_file_set_contents(name, (const char *)bytes.data, (gssize)bytes.size, NULL))
                g_error("cannot write %s", name);
        }
    }
    return 0;
}
