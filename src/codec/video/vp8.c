/* RFC 6386, sections 9 and 19.2. */
#include "codec/video/vp8.h"

#include "codec/video/vp8_tokens.h"

enum { WIDTH_OFFSET = 6, HEIGHT_OFFSET = 8, MAX_SIDE = 0x3fff, MACROBLOCK_SIDE = 16 };
enum { SEGMENTS = 4, FILTER_DELTAS = 8, LUMA_DELTAS = 3, CHROMA_DELTAS = 2 };
enum { MAX_QUANTISER = 127, MAX_FILTER_LEVEL = 63, EVEN_ODDS = 128 };

/* The first bit of each kind of state, in Vp8Frame's masks. */
enum {
    STATE_ABSOLUTE,
    STATE_QUANTISERS,
    STATE_FILTER_LEVELS = STATE_QUANTISERS + SEGMENTS,
    STATE_TREE = STATE_FILTER_LEVELS + SEGMENTS,
    STATE_FILTER_DELTAS = STATE_TREE + SEGMENTS - 1,
};

/* A macroblock has under 2^59 choices of segment and modes, which bounds the noise that they read
 * as vp8_tokens.c does. The rest is for rounding. */
enum { MODE_PADDING_PER_MACROBLOCK = 8, MODE_PADDING = 256 };
/* What the sizes' fields hold. */
enum { MAX_FIRST_PARTITION = (1 << 19) - 1, MAX_PADDED_BYTES = (1 << 24) - 1 };

/* BT.601 in video's range, as libwebp rounds it. */
static const YuvMatrix MATRIX = {19077, 26149, 6419, 13320, 33050, {-14234, 8708, -17685}};

/* The boolean decoder of section 7. */
typedef struct {
    Encoded bytes;
    size_t position; /* in bits */
    uint32_t value, range;
} Reader;

static void shift_in(Reader *reader) {
    const size_t index = reader->position / 8;
    const uint32_t byte = index < reader->bytes.size ? reader->bytes.data[index] : 0;
    reader->value = reader->value << 1 | (byte >> (7 - reader->position++ % 8) & 1);
}

static Reader open_reader(Encoded bytes) {
    Reader reader = {.bytes = bytes, .range = UINT8_MAX};
    while (reader.position < 8)
        shift_in(&reader);
    return reader;
}

static bool read_decision(Reader *reader, uint32_t of_zero) {
    const uint32_t split = 1 + (reader->range - 1) * of_zero / 256;
    const bool is_set = reader->value >= split;
    reader->value -= is_set ? split : 0;
    reader->range = is_set ? reader->range - split : split;
    for (; reader->range < 128; reader->range *= 2)
        shift_in(reader);
    return is_set;
}

static bool read_flag(Reader *reader) {
    return read_decision(reader, EVEN_ODDS);
}

static int32_t read_bits(Reader *reader, int32_t count) {
    int32_t value = 0;
    while (count-- > 0)
        value = value << 1 | read_flag(reader);
    return value;
}

static int32_t read_signed(Reader *reader, int32_t bits) {
    const int32_t magnitude = read_bits(reader, bits);
    return read_flag(reader) ? -magnitude : magnitude;
}

static void note_state(Vp8Frame *frame, int32_t state, bool is_default) {
    frame->state_given |= 1u << state;
    frame->state_left |= (uint32_t)!is_default << state;
}

static int32_t read_state(Reader *reader, int32_t bits, Vp8Frame *frame, int32_t state) {
    if (!read_flag(reader))
        return 0;
    const int32_t value = read_signed(reader, bits);
    note_state(frame, state, value == 0);
    return value;
}

typedef struct {
    bool is_absolute;
    int32_t quantisers[SEGMENTS], filter_levels[SEGMENTS];
} Segments;

/* Without both updates, a decoder may keep the map or the values of the frame before. */
static bool read_segments(Reader *reader, Segments *segments, Vp8Frame *frame) {
    if (read_bits(reader, 2) != 3)
        return false;
    frame->has_segments = true;
    segments->is_absolute = read_flag(reader);
    note_state(frame, STATE_ABSOLUTE, !segments->is_absolute);
    for (int32_t index = 0; index < SEGMENTS; index++)
        segments->quantisers[index] = read_state(reader, 7, frame, STATE_QUANTISERS + index);
    for (int32_t index = 0; index < SEGMENTS; index++)
        segments->filter_levels[index] = read_state(reader, 6, frame, STATE_FILTER_LEVELS + index);
    for (int32_t node = 0; node < SEGMENTS - 1; node++) {
        if (read_flag(reader))
            note_state(frame, STATE_TREE + node, read_bits(reader, 8) == UINT8_MAX);
    }
    return true;
}

/* Decoders clamp at different points. */
static bool are_in_range(const Segments *segments, const int32_t *values, int32_t base,
                         int32_t most) {
    for (int32_t index = 0; index < SEGMENTS; index++) {
        const int32_t value = values[index] + (segments->is_absolute ? 0 : base);
        if (value < 0 || value > most)
            return false;
    }
    return true;
}

static void read_probabilities(Reader *reader, Vp8Probabilities *probabilities) {
    *probabilities = VP8_DEFAULT_PROBABILITIES;
    const uint8_t *update = (const uint8_t *)&VP8_UPDATE_PROBABILITIES;
    for (size_t index = 0; index < sizeof *probabilities; index++) {
        if (read_decision(reader, update[index]))
            ((uint8_t *)probabilities)[index] = (uint8_t)read_bits(reader, 8);
    }
}

static bool read_header(Vp8Frame *frame, Vp8Probabilities *probabilities) {
    Reader reader = open_reader(frame->partitions[0].bytes);
    Segments segments = {0};
    /* libwebp ignores the colour space, and clamps even when told that it need not. */
    if (read_bits(&reader, 2) != 0 ||
        (read_flag(&reader) && !read_segments(&reader, &segments, frame)))
        return false;
    const bool has_simple_filter = read_flag(&reader);
    const int32_t level = read_bits(&reader, 6);
    read_bits(&reader, 3); /* sharpness */
    const bool has_deltas = read_flag(&reader);
    if (has_deltas && read_flag(&reader)) {
        for (int32_t index = 0; index < FILTER_DELTAS; index++)
            read_state(&reader, 6, frame, STATE_FILTER_DELTAS + index);
    }
    frame->partition_count = 1 + (1 << read_bits(&reader, 2));
    const int32_t quantiser = read_bits(&reader, 7);
    /* NVDEC has been seen to get these wrong, and libwebp never writes them. */
    if (read_bits(&reader, LUMA_DELTAS) != 0)
        return false;
    for (int32_t index = 0; index < CHROMA_DELTAS; index++) {
        if (read_flag(&reader))
            read_signed(&reader, 4);
    }
    read_flag(&reader); /* refresh_entropy_probs */
    read_probabilities(&reader, probabilities);
    /* The version names the filter too, and decoders believe either. */
    return (level == 0 || has_simple_filter == (frame->version % 2 == 1)) &&
           reader.position <= 8 * reader.bytes.size &&
           are_in_range(&segments, segments.quantisers, quantiser, MAX_QUANTISER) &&
           are_in_range(&segments, segments.filter_levels, level, level ? MAX_FILTER_LEVEL : 0);
}

static size_t read_size(const uint8_t *bytes) {
    return (size_t)(bytes[0] | bytes[1] << 8 | bytes[2] << 16);
}

/* No encoder starts with 255, which is outside the decoder's range. */
static bool take_partition(Encoded *unread, size_t bytes, Vp8Partition *partition) {
    if (bytes == 0 || bytes > unread->size || unread->data[0] == UINT8_MAX)
        return false;
    partition->bytes = (Encoded){unread->data, bytes};
    *unread = encoded_after(*unread, bytes);
    return true;
}

static bool take_token_partitions(Encoded unread, Vp8Frame *frame) {
    const uint8_t *sizes = unread.data;
    const size_t table_bytes = VP8_SIZE_BYTES * (size_t)(frame->partition_count - 2);
    if (table_bytes > unread.size)
        return false;
    unread = encoded_after(unread, table_bytes);
    for (int32_t index = 1; index < frame->partition_count; index++, sizes += VP8_SIZE_BYTES) {
        const bool is_last = index == frame->partition_count - 1;
        if (!take_partition(&unread, is_last ? unread.size : read_size(sizes),
                            &frame->partitions[index]))
            return false;
    }
    return true;
}

static bool choose_padding(Video *video, const Vp8Probabilities *probabilities) {
    Vp8Frame *frame = &video->vp8;
    const int32_t columns = video->format.width / MACROBLOCK_SIDE;
    const int32_t rows = video->format.height / MACROBLOCK_SIDE;
    frame->partitions[0].padding =
        MODE_PADDING + MODE_PADDING_PER_MACROBLOCK * (size_t)(columns * rows);
    const size_t padding =
        vp8_token_padding(probabilities, columns * divide_up(rows, frame->partition_count - 1));
    size_t total = 0;
    for (int32_t index = 1; index < frame->partition_count; index++) {
        frame->partitions[index].padding = padding;
        total += vp8_padded_bytes(&frame->partitions[index]);
    }
    return vp8_padded_bytes(frame->partitions) <= MAX_FIRST_PARTITION && total <= MAX_PADDED_BYTES;
}

Video *vp8_read_video(Encoded frame) {
    const int32_t width = frame.data[WIDTH_OFFSET] | frame.data[WIDTH_OFFSET + 1] << 8;
    const int32_t height = frame.data[HEIGHT_OFFSET] | frame.data[HEIGHT_OFFSET + 1] << 8;
    if (MAX(width, height) > MAX_SIDE) /* it asks for scaling */
        return NULL;
    g_autoptr(Video) video = video_new();
    video->format = (VideoFormat){VIDEO_VP8, 8, divide_up(width, MACROBLOCK_SIDE) * MACROBLOCK_SIDE,
                                  divide_up(height, MACROBLOCK_SIDE) * MACROBLOCK_SIDE};
    video->width = video->tile_width = width;
    video->height = video->tile_height = height;
    video->yuv = (Yuv){.matrix = MATRIX, .depth = 8, .interpolates = true};
    video->vp8.version = frame.data[0] >> 1 & 7;
    g_array_append_val(video->frames, frame);
    Encoded unread = encoded_after(frame, VP8_START_BYTES);
    Vp8Probabilities probabilities;
    const bool is_regular = take_partition(&unread, read_size(frame.data) >> VP8_TAG_FLAG_BITS,
                                           video->vp8.partitions) &&
                            read_header(&video->vp8, &probabilities) &&
                            take_token_partitions(unread, &video->vp8) &&
                            choose_padding(video, &probabilities);
    return is_regular ? g_steal_pointer(&video) : NULL;
}
