#include "codec/webp/container.h"

#include <webp/mux_types.h>

enum { VP8_START_CODE = 3, VP8_WIDTH = 6, VP8_HEIGHT = 8, VP8_BYTES = 10, VP8_LAST_VERSION = 3 };
enum { VP8L_SIGNATURE = 0x2f, VP8L_BYTES = 5, SIDE_MASK = 0x3fff };
/* In a frame of an animation, nothing but alpha should come before the picture. */
enum { MAX_LEADING_CHUNKS = 16 };

static const char CUT_OFF[] = "cut off before the end of its picture";

typedef struct {
    const uint8_t *start;
    Encoded data; /* as much of it as there is */
    bool whole;
} Chunk;

static int32_t read_24_bits(const uint8_t *bytes) {
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16;
}

static uint32_t read_32_bits(const uint8_t *bytes) {
    return (uint32_t)read_24_bits(bytes) | (uint32_t)bytes[3] << 24;
}

static Encoded after(Encoded bytes, size_t count) {
    count = MIN(count, bytes.size);
    return (Encoded){bytes.data + count, bytes.size - count};
}

static bool take_chunk(Encoded *unread, Chunk *chunk) {
    if (unread->size < CHUNK_DATA)
        return false;
    size_t size = read_32_bits(unread->data + NAME_BYTES);
    Encoded rest = after(*unread, CHUNK_DATA);
    *chunk = (Chunk){unread->data, {rest.data, MIN(size, rest.size)}, size <= rest.size};
    *unread = after(rest, size + size % 2);
    return true;
}

static bool is_named(const Chunk *chunk, const char *name) {
    return memcmp(chunk->start, name, NAME_BYTES) == 0;
}

/* RFC 6386, section 9.1: a key frame that is shown, and whose first partition is there. */
static bool read_lossy_header(Encoded data, WebpFrame *frame) {
    if (data.size < VP8_BYTES || !encoded_has(data, VP8_START_CODE, "\x9d\x01\x2a", 3))
        return false;
    const uint32_t tag = (uint32_t)read_24_bits(data.data);
    frame->width = (data.data[VP8_WIDTH] | data.data[VP8_WIDTH + 1] << 8) & SIDE_MASK;
    frame->height = (data.data[VP8_HEIGHT] | data.data[VP8_HEIGHT + 1] << 8) & SIDE_MASK;
    return !(tag & 1) && (tag >> 1 & 7) <= VP8_LAST_VERSION && (tag >> 4 & 1) &&
           tag >> 5 < data.size && frame->width > 0 && frame->height > 0;
}

/* RFC 9649, section 3.4: two sides of 14 bits, a hint of alpha, and a version of 0. */
static bool read_lossless_header(Encoded data, WebpFrame *frame) {
    if (data.size < VP8L_BYTES || data.data[0] != VP8L_SIGNATURE)
        return false;
    const uint32_t fields = read_32_bits(data.data + 1);
    frame->width = (int32_t)(fields & SIDE_MASK) + 1;
    frame->height = (int32_t)(fields >> 14 & SIDE_MASK) + 1;
    frame->has_alpha = fields >> 28 & 1;
    return fields >> 29 == 0;
}

/* A picture is a lossless chunk, or a lossy one that may follow a chunk of alpha. */
static bool read_picture(Encoded chunks, size_t max_chunks, WebpFrame *frame, GError **error) {
    const uint8_t *alpha = NULL;
    Chunk chunk;
    for (; max_chunks > 0 && take_chunk(&chunks, &chunk) && chunk.whole; max_chunks--) {
        if (is_named(&chunk, "ALPH") && !alpha)
            alpha = chunk.start;
        if (!is_named(&chunk, "VP8 ") && !is_named(&chunk, "VP8L"))
            continue;
        const uint8_t *start = alpha && is_named(&chunk, "VP8 ") ? alpha : chunk.start;
        frame->picture = (Encoded){start, (size_t)(chunks.data - start)};
        frame->stream = chunk.data;
        frame->lossless = is_named(&chunk, "VP8L");
        frame->has_alpha = alpha != NULL;
        return (frame->lossless ? read_lossless_header : read_lossy_header)(chunk.data, frame) ||
               refuse_damaged(FORMAT_WEBP, "the header of its picture is invalid", error);
    }
    return refuse_damaged(FORMAT_WEBP, max_chunks ? CUT_OFF : "a frame has no picture", error);
}

static void skip_to_animation_frame(Encoded *unread) {
    Chunk skipped;
    while (!encoded_has(*unread, 0, "ANMF", NAME_BYTES)) {
        if (!take_chunk(unread, &skipped)) {
            unread->size = 0;
            return;
        }
    }
}

static bool read_animation_frame(WebpContainer *container, WebpFrame *frame, GError **error) {
    Chunk chunk;
    if (!take_chunk(&container->unread, &chunk) || chunk.data.size < ANMF_BYTES)
        return refuse_damaged(FORMAT_WEBP, CUT_OFF, error);
    skip_to_animation_frame(&container->unread);
    frame->left = 2 * read_24_bits(chunk.data.data + ANMF_LEFT);
    frame->top = 2 * read_24_bits(chunk.data.data + ANMF_TOP);
    frame->milliseconds = read_24_bits(chunk.data.data + ANMF_DURATION);
    frame->blends = !(chunk.data.data[ANMF_FLAGS] & FRAME_REPLACES);
    frame->disposes = chunk.data.data[ANMF_FLAGS] & FRAME_DISPOSES;
    if (!read_picture(after(chunk.data, ANMF_BYTES), MAX_LEADING_CHUNKS, frame, error))
        return false;
    if (frame->left + frame->width > container->width ||
        frame->top + frame->height > container->height)
        return refuse_damaged(FORMAT_WEBP, "a frame reaches beyond its canvas", error);
    return true;
}

bool webp_container_next_frame(WebpContainer *container, WebpFrame *frame, GError **error) {
    *frame = (WebpFrame){0};
    if (container->animated)
        return read_animation_frame(container, frame, error);
    if (!read_picture(container->unread, CODEC_MAX_CHUNKS, frame, error))
        return false;
    container->unread.size = 0;
    return webp_frame_fills(frame, container) ||
           refuse_damaged(FORMAT_WEBP, "its picture is not of the size that it declares", error);
}

/* A file in the simple form is nothing but a picture. */
static bool open_simple(WebpContainer *container, GError **error) {
    WebpFrame frame = {0};
    if (!read_picture(container->unread, CODEC_MAX_CHUNKS, &frame, error))
        return false;
    container->width = frame.width;
    container->height = frame.height;
    return true;
}

/* Returns whether the last chunk is a frame of an animation. */
static bool find_metadata(WebpContainer *container) {
    Encoded unread = container->unread;
    bool ends_in_frame = false;
    Chunk chunk;
    while (take_chunk(&unread, &chunk)) {
        Encoded *part = is_named(&chunk, "ICCP")   ? &container->profile
                        : is_named(&chunk, "EXIF") ? &container->exif
                        : is_named(&chunk, "XMP ") ? &container->xmp
                                                   : NULL;
        if (part && part->size == 0 && chunk.whole)
            *part = chunk.data;
        if (is_named(&chunk, "ANIM") && chunk.data.size >= ANIM_BYTES)
            container->plays = chunk.data.data[ANIM_PLAYS] | chunk.data.data[ANIM_PLAYS + 1] << 8;
        ends_in_frame = is_named(&chunk, "ANMF");
    }
    return ends_in_frame;
}

static bool check_chunk_count(Encoded input, GError **error) {
    Chunk chunk = {0};
    take_chunk(&input, &chunk);
    Encoded unread = after(chunk.data, NAME_BYTES);
    for (int32_t count = 0; take_chunk(&unread, &chunk); count++) {
        if (count == CODEC_MAX_CHUNKS)
            return fail(error, ERROR_IMAGE_TOO_LARGE,
                        "the WebP is over the limit of %d chunks; save it again", CODEC_MAX_CHUNKS);
    }
    return true;
}

bool webp_container_open(Encoded input, WebpContainer *container, GError **error) {
    if (!check_chunk_count(input, error))
        return false;
    Chunk file, extended;
    if (!take_chunk(&input, &file))
        return refuse_damaged(FORMAT_WEBP, CUT_OFF, error);
    *container = (WebpContainer){.unread = after(file.data, NAME_BYTES)};
    if (!encoded_has(container->unread, 0, "VP8X", NAME_BYTES))
        return open_simple(container, error);

    if (!take_chunk(&container->unread, &extended) || extended.data.size < VP8X_BYTES)
        return refuse_damaged(FORMAT_WEBP, CUT_OFF, error);
    container->width = 1 + read_24_bits(extended.data.data + VP8X_WIDTH);
    container->height = 1 + read_24_bits(extended.data.data + VP8X_HEIGHT);
    container->animated = extended.data.data[VP8X_FLAGS] & ANIMATION_FLAG;
    container->declares_alpha = extended.data.data[VP8X_FLAGS] & ALPHA_FLAG;
    if (MAX(container->width, container->height) > IMAGE_MAX_SIDE)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the WebP is %dx%d, over the limit of %d pixels a side; reduce or split it",
                    container->width, container->height, IMAGE_MAX_SIDE);

    /* Nothing declares the number of frames, so only metadata after them shows that none is lost.
     */
    if (find_metadata(container) && !file.whole)
        return refuse_damaged(FORMAT_WEBP, "cut off before the end of its animation", error);
    if (container->animated)
        skip_to_animation_frame(&container->unread);
    return container->unread.size > 0 || refuse_damaged(FORMAT_WEBP, CUT_OFF, error);
}
