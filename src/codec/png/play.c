/* Each frame is made into a still file, and decoded as one. */
#include "codec/png/animation.h"
#include "codec/png/chunks.h"
#include "codec/png/png.h"

typedef struct {
    PngChunk chunk; /* the last that has been read */
    GByteArray *still;
    guint opening_bytes; /* with which every frame's file starts */
    int32_t channels;
} Player;

static bool is_control(const PngChunk *chunk) {
    return png_chunk_is(chunk, "fcTL") && chunk->body.size == FCTL_BYTES;
}

void png_count_frames(Encoded input, ImageHeader *header) {
    const uint8_t *declared = png_chunk_find(input, "acTL", ACTL_BYTES);
    if (!declared)
        return;
    int64_t frames = 0;
    PngChunk chunk = {0};
    while (png_chunk_next(input, &chunk))
        frames += is_control(&chunk);
    /* A file that is cut off must not pass for a shorter animation. */
    const bool ends = chunk.name && png_chunk_is(&chunk, "IEND");
    header->frames = (int32_t)clamp64(png_get_uint_32(declared), 1, MAX(frames + !ends, 1));
    const bool ends_in_data =
        chunk.name &&
        (size_t)(png_chunk_start(&chunk) - input.data) + chunk.body.size + PNG_CHUNK_FRAME_BYTES >
            input.size &&
        (png_chunk_is(&chunk, "fdAT") || png_chunk_is(&chunk, "IDAT"));
    header->cut_frames =
        (int32_t)clamp64(header->frames - frames + ends_in_data, 0, header->frames - 1);
    header->plays = (int32_t)MIN(png_get_uint_32(declared + 4), INT32_MAX);
}

static Disposal disposal_of(const uint8_t *control) {
    return (Disposal)MIN(control[FCTL_DISPOSAL], DISPOSAL_RESTORE);
}

static bool bares_canvas(Encoded input, const ImageHeader *header) {
    int32_t number = 0;
    for (PngChunk chunk = {0}; number < header->frames - 1 && png_chunk_next(input, &chunk);) {
        if (!is_control(&chunk))
            continue;
        const uint8_t *control = chunk.body.data;
        const bool fills = png_get_uint_32(control + FCTL_WIDTH) == (uint32_t)header->width &&
                           png_get_uint_32(control + FCTL_HEIGHT) == (uint32_t)header->height;
        if (number++ == 0 ? !fills || disposal_of(control) != DISPOSAL_KEEP
                          : disposal_of(control) == DISPOSAL_CLEAR)
            return true;
    }
    return false;
}

bool png_format_read_page(Encoded input, int32_t page, ImageHeader *header,
                          GError **error G_GNUC_UNUSED) {
    header->page = MAX(page, 0);
    header->channels += header->channels % 2 == 1 && bares_canvas(input, header);
    const Image canvas = header_shape(header, 1);
    /* The frame, what lies beneath it, and its file as that grows. */
    header->decoder_bytes += 2 * image_bytes(&canvas) + 2 * input.size;
    return true;
}

static void free_player(void *player) {
    g_byte_array_unref(((Player *)player)->still);
    g_free(player);
}

static bool open_player(Playback *playback, GError **error) {
    ImageHeader stored;
    if (!png_format_read_header(playback->file, &stored, error))
        return false;
    Player *player = playback->decoder = g_new0(Player, 1);
    playback->free_decoder = free_player;
    player->channels = stored.channels;
    player->still = g_byte_array_new();
    g_byte_array_append(player->still, playback->file.data, PNG_SIGNATURE_BYTES);
    for (PngChunk chunk = {0}; png_chunk_next(playback->file, &chunk);) {
        if (png_chunk_is(&chunk, "IDAT"))
            break;
        if (png_chunk_is(&chunk, "IHDR") || png_chunk_is(&chunk, "PLTE") ||
            png_chunk_is(&chunk, "tRNS"))
            g_byte_array_append(player->still, png_chunk_start(&chunk),
                                (guint)chunk.body.size + PNG_CHUNK_FRAME_BYTES);
    }
    player->opening_bytes = player->still->len;
    return true;
}

static void append_data(GByteArray *still, const char *name, Encoded data) {
    const guint start = still->len;
    g_byte_array_set_size(still, start + (guint)data.size + PNG_CHUNK_FRAME_BYTES);
    memcpy(still->data + start + PNG_CHUNK_HEAD_BYTES, data.data, data.size);
    png_chunk_frame(still->data + start, name, data.size);
}

/* Reads up to the next frame's control. */
static Encoded gather_still(Player *player, Encoded file, const uint8_t *control) {
    GByteArray *still = g_byte_array_set_size(player->still, player->opening_bytes);
    memcpy(still->data + PNG_SIDES, control + FCTL_WIDTH, FCTL_LEFT - FCTL_WIDTH);
    png_chunk_frame(still->data + PNG_SIGNATURE_BYTES, "IHDR", PNG_IHDR_BYTES);
    for (PngChunk chunk = player->chunk; png_chunk_next(file, &chunk) && !is_control(&chunk);) {
        player->chunk = chunk;
        if (png_chunk_is(&chunk, "IDAT"))
            append_data(still, "IDAT", chunk.body);
        else if (png_chunk_is(&chunk, "fdAT") && chunk.body.size > FDAT_DATA)
            append_data(still, "IDAT", encoded_after(chunk.body, FDAT_DATA));
    }
    append_data(still, "IEND", (Encoded){file.data, 0});
    return (Encoded){still->data, still->len};
}

static bool read_area(const uint8_t *control, const Image *canvas, Area *area) {
    const uint64_t left = png_get_uint_32(control + FCTL_LEFT);
    const uint64_t top = png_get_uint_32(control + FCTL_TOP);
    const uint64_t width = png_get_uint_32(control + FCTL_WIDTH);
    const uint64_t height = png_get_uint_32(control + FCTL_HEIGHT);
    *area = (Area){(int32_t)left, (int32_t)top, (int32_t)width, (int32_t)height};
    return width > 0 && height > 0 && left + width <= (uint64_t)canvas->width &&
           top + height <= (uint64_t)canvas->height;
}

static bool draw_frame(Playback *playback, const uint8_t *control, GError **error) {
    Player *player = playback->decoder;
    Image sprite = image_interleaved(playback->area.width, playback->area.height, player->channels,
                                     playback->canvas.type);
    g_autofree uint8_t *pixels = sprite.data = g_try_malloc(image_bytes(&sprite));
    if (!pixels)
        return refuse_for_memory(FORMAT_PNG, error);
    if (!png_format_decode(gather_still(player, playback->file, control), &(ImageHeader){0}, 1,
                           &sprite, error))
        return false;
    playback_draw(playback, &sprite, control[FCTL_BLENDS]);
    return true;
}

bool png_format_play(Playback *playback, GError **error) {
    if (!playback->decoder && !open_player(playback, error))
        return false;
    PngChunk *chunk = &((Player *)playback->decoder)->chunk;
    do {
        if (!png_chunk_next(playback->file, chunk))
            return refuse_damaged(FORMAT_PNG, "cut off before the end of its animation", error);
    } while (!is_control(chunk));
    const uint8_t *control = chunk->body.data;
    Area area;
    if (!read_area(control, &playback->canvas, &area))
        return refuse_damaged(FORMAT_PNG, "a frame reaches beyond its canvas", error);
    const uint32_t ticks_per_second = png_get_uint_16(control + FCTL_TICKS_PER_SECOND);
    playback->header.delay =
        (Delay){png_get_uint_16(control + FCTL_TICKS), ticks_per_second ? ticks_per_second : 100};
    return playback_begin_frame(playback, area, disposal_of(control), error) &&
           draw_frame(playback, control, error);
}
