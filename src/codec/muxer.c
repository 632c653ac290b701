#include "codec/muxer.h"

#include <math.h>

void muxing_clear(Muxing *muxing) {
    g_free(muxing->file.data);
    if (muxing->tail)
        g_byte_array_unref(muxing->tail);
    *muxing = (Muxing){0};
}

bool muxing_append(Muxing *muxing, Encoded bytes, GError **error) {
    FileBuffer *file = &muxing->file;
    if (bytes.size == 0)
        return true;
    if (!file_buffer_reserve(file, bytes.size, error))
        return false;
    memcpy(file->data + file->size, bytes.data, bytes.size);
    file->size += bytes.size;
    return true;
}

uint32_t muxing_count_ticks(Muxing *muxing, Delay delay, uint32_t ticks_per_second, uint32_t most) {
    /* Browsers show a frame of up to 10 ms for 100, so a quick one must not be rounded to that. */
    const double too_quick = 0.01;
    if (delay.ticks == 0 || delay.ticks_per_second == 0)
        return 0;
    const double seconds =
        MIN((double)delay.ticks / delay.ticks_per_second, (double)most / ticks_per_second);
    muxing->seconds += seconds;
    const int64_t least = seconds > too_quick ? ticks_per_second / 100 + 1 : 0;
    const int64_t ticks =
        clamp64(llround(muxing->seconds * ticks_per_second) - (int64_t)muxing->ticks, least, most);
    muxing->ticks += (uint64_t)ticks;
    return (uint32_t)ticks;
}

bool refuse_still(Format format, GError **error) {
    return fail(error, ERROR_UNENCODABLE,
                "the %s encoder wrote a frame that cannot be used; ask for another format",
                FORMATS[format].title);
}

bool refuse_past_4_gib(Format format, GError **error) {
    return fail(
        error, ERROR_UNENCODABLE,
        "the frames come to more than the 4 GiB that a %s holds; ask for a smaller image, or "
        "take one page at a time",
        FORMATS[format].title);
}
