/* Writes a still GIF from indices, and joins such files into an animation. */
#include "codec/gif/frames.h"
#include "codec/gif/gif.h"
#include "codec/gif/lzw.h"
#include "codec/shared_palette.h"

enum { CONTROL_BYTES = 8, DESCRIPTOR_BYTES = 10, EIGHT_BIT_COLOURS = 0x70 };
enum { KEEPS = 1 << 2, CLEARS = 2 << 2 };
enum {
    FRAMING_BYTES =
        GIF_SCREEN_BYTES + 3 * PALETTE_MAX_COLOURS + CONTROL_BYTES + DESCRIPTOR_BYTES + 2
};

#define WORD(value) (uint8_t)(value), (uint8_t)((value) >> 8)

/* The caller has made room. */
static void put(FileBuffer *file, const void *bytes, size_t count) {
    memcpy(file->data + file->size, bytes, count);
    file->size += count;
}

static uint8_t palette_flags(Encoded palette) {
    return (uint8_t)(GIF_HAS_PALETTE | (palette_bits((uint32_t)palette.size / 3) - 1));
}

static void put_screen(FileBuffer *file, Area area, Encoded palette) {
    const uint8_t screen[] = {WORD(area.width), WORD(area.height),
                              palette_flags(palette) | EIGHT_BIT_COLOURS, 0, 0};
    put(file, "GIF89a", GIF_SCREEN_BYTES - sizeof screen);
    put(file, screen, sizeof screen);
    put(file, palette.data, palette.size);
}

/* All that comes before the frame's blocks. An empty palette stands for the screen's. */
static void put_frame(FileBuffer *file, const GifFrame *frame) {
    const bool is_transparent = frame->transparent_index >= 0;
    const uint8_t flags =
        (uint8_t)((frame->disposal == DISPOSAL_CLEAR ? CLEARS : KEEPS) | is_transparent);
    const uint8_t control[CONTROL_BYTES] = {
        GIF_EXTENSION, GIF_CONTROL,        4,
        flags,         WORD(frame->ticks), (uint8_t)MAX(frame->transparent_index, 0)};
    const Area *area = &frame->area;
    const uint8_t descriptor[DESCRIPTOR_BYTES] = {
        GIF_FRAME,          WORD(area->left),
        WORD(area->top),    WORD(area->width),
        WORD(area->height), (uint8_t)(frame->palette.size ? palette_flags(frame->palette) : 0)};
    put(file, control, sizeof control);
    put(file, descriptor, sizeof descriptor);
    if (frame->palette.size > 0)
        put(file, frame->palette.data, frame->palette.size);
    put(file, &(uint8_t){(uint8_t)frame->root_bits}, 1);
}

/* The palette that is written, and what each of the image's indices becomes in it. */
typedef struct {
    const Palette *palette;
    uint32_t entries;
    int32_t transparent_index;
    uint8_t indices[PALETTE_MAX_COLOURS];
} Table;

static Table own_table(const EncodeOptions *options) {
    const Palette *palette = options->palette;
    Table table = {palette, palette->count, .transparent_index = palette->colours[0] == 0 ? 0 : -1};
    if (options->names_transparent && table.transparent_index < 0 &&
        table.entries < PALETTE_MAX_COLOURS)
        table.transparent_index = (int32_t)table.entries++;
    for (uint32_t index = 0; index < PALETTE_MAX_COLOURS; index++)
        table.indices[index] = (uint8_t)index;
    return table;
}

/* Any entry that the image does not use can stand for transparency. */
static bool find_shared_table(const EncodeOptions *options, Table *table) {
    const Palette *own = options->palette, *shared = options->shared_palette;
    if (!shared || shared->count > (uint32_t)options->quality)
        return false;
    *table = (Table){shared, shared->count, .transparent_index = -1};
    if (!shared_palette_map(shared, own, table->indices))
        return false;
    bool is_used[PALETTE_MAX_COLOURS] = {false};
    const bool has_hidden = own->colours[0] == 0;
    for (uint32_t index = has_hidden; index < own->count; index++)
        is_used[table->indices[index]] = true;
    if (!has_hidden && !options->names_transparent)
        return true;
    const bool *spare = memchr(is_used, false, shared->count);
    table->transparent_index = spare ? (int32_t)(spare - is_used) : -1;
    if (has_hidden)
        table->indices[0] = (uint8_t)table->transparent_index;
    return spare != NULL;
}

GBytes *gif_format_encode(const Image *source, const EncodeOptions *options, GError **error) {
    Table table;
    if (!find_shared_table(options, &table))
        table = own_table(options);
    uint8_t colours[3 * PALETTE_MAX_COLOURS] = {0};
    for (uint32_t byte = 0; byte < 3 * table.palette->count; byte++)
        colours[byte] = (uint8_t)colour_channel(table.palette->colours[byte / 3], byte % 3);
    const int32_t bits = palette_bits(table.entries);
    const GifFrame frame = {.area = {.width = source->width, .height = source->height},
                            .transparent_index = table.transparent_index,
                            .root_bits = MAX(bits, 2)};
    FileBuffer file = {0};
    if (!file_buffer_reserve(&file, gif_format_encoder_bytes(source, options), error))
        return NULL;
    put_screen(&file, frame.area, (Encoded){colours, (size_t)3 << bits});
    put_frame(&file, &frame);
    if (!lzw_encode(source, table.indices, frame.root_bits, &file, error)) {
        g_free(file.data);
        return NULL;
    }
    put(&file, &(uint8_t){GIF_TRAILER}, 1);
    return file_buffer_steal(&file);
}

size_t gif_format_encoder_bytes(const Image *shape, const EncodeOptions *options G_GNUC_UNUSED) {
    return FRAMING_BYTES + lzw_largest_size(shape);
}

static void put_plays(FileBuffer *file, int32_t plays) {
    static const char NETSCAPE[] = "!\xff" GIF_NETSCAPE;
    const int32_t repeats = clamp32(plays - 1, 0, UINT16_MAX);
    if (plays == 1)
        return;
    put(file, NETSCAPE, sizeof NETSCAPE - 1);
    put(file, (const uint8_t[]){WORD(repeats), 0}, 3);
}

static bool add_frame(Muxing *muxing, Encoded still, const Placement *placement, GError **error) {
    GifFrames frames = gif_frames_start(still);
    GifFrame frame;
    if (!gif_frames_next(&frames, &frame))
        return refuse_still(FORMAT_GIF, error);
    FileBuffer *file = &muxing->file;
    if (!file_buffer_reserve(file, 2 * (size_t)FRAMING_BYTES + frame.blocks.size, error))
        return false;
    if (muxing->frames == 0) {
        put_screen(file, frame.area, frame.palette);
        put_plays(file, muxing->plays);
    }
    const Encoded shared = gif_frames_start((Encoded){file->data, file->size}).palette;
    if (shared.size == frame.palette.size &&
        memcmp(shared.data, frame.palette.data, shared.size) == 0)
        frame.palette.size = 0;
    frame.area = placement->area;
    frame.ticks =
        (int32_t)muxing_count_ticks(muxing, placement->delay, GIF_TICKS_PER_SECOND, UINT16_MAX);
    frame.disposal = placement->clears ? DISPOSAL_CLEAR : DISPOSAL_KEEP;
    put_frame(file, &frame);
    put(file, frame.blocks.data, frame.blocks.size);
    return true;
}

static bool finish(Muxing *muxing, GError **error) {
    return muxing_append(muxing, (Encoded){&(uint8_t){GIF_TRAILER}, 1}, error);
}

const Muxer gif_muxer = {
    .is_animated = true, .rules.always_blends = true, .add = add_frame, .finish = finish};
