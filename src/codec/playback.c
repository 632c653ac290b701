#include "codec/playback.h"

#include "base/interruption.h"

void playback_clear(Playback *playback) {
    if (playback->decoder)
        playback->free_decoder(g_steal_pointer(&playback->decoder));
    g_clear_pointer(&playback->beneath, g_free);
}

static bool play_next(Playback *playback, FramePlayer *play, GError **error) {
    playback->header.page = playback->played++;
    return !interrupted(error) && play(playback, error);
}

static bool turn_page(Playback *playback, const Library *library, GError **error) {
    ImageHeader *header = &playback->header;
    const ImageHeader before = *header;
    if (!library->read_page(playback->file, playback->played++, header, error))
        return false;
    header_pick_band(header, before.picked_band);
    header->allows_partial = before.allows_partial;
    uint8_t *data = playback->canvas.data;
    playback->canvas = header_shape(header, 1);
    playback->canvas.data = data;
    return library->decode(playback->file, header, 1, &playback->canvas, error);
}

bool playback_advance(Playback *playback, const Library *library, ProbeDepth depth,
                      Metadata *metadata, GError **error) {
    if (library->play)
        return play_next(playback, library->play, error);
    if (!turn_page(playback, library, error))
        return false;
    if (playback->header.sequence == SEQUENCE_DOCUMENT)
        library_read_metadata(library, playback->file, &playback->header, depth, metadata);
    return true;
}

bool play_to_page(FramePlayer *play, Encoded input, const ImageHeader *header, const Image *target,
                  GError **error) {
    g_auto(Playback) playback = {input, *header, .canvas = *target};
    while (playback.played <= header->page) {
        if (!play_next(&playback, play, error))
            return false;
    }
    return true;
}

static size_t pixel_bytes(const Image *image) {
    return (size_t)image->channels * (size_t)bytes_of_type(image->type);
}

uint8_t *playback_row(const Playback *playback, int32_t y) {
    const Image *canvas = &playback->canvas;
    return image_row(canvas, 0, playback->area.top + y) +
           (size_t)playback->area.left * pixel_bytes(canvas);
}

static size_t area_row_bytes(const Playback *playback) {
    return (size_t)playback->area.width * pixel_bytes(&playback->canvas);
}

/* Browsers ignore a file's background colour, and show what is behind the image. */
static void dispose(const Playback *playback) {
    const size_t bytes = area_row_bytes(playback);
    for (int32_t y = 0; playback->disposal != DISPOSAL_KEEP && y < playback->area.height; y++) {
        if (playback->disposal == DISPOSAL_CLEAR)
            memset(playback_row(playback, y), 0, bytes);
        else
            memcpy(playback_row(playback, y), playback->beneath + (size_t)y * bytes, bytes);
    }
}

static bool save_beneath(Playback *playback, GError **error) {
    if (!playback->beneath && !(playback->beneath = g_try_malloc(image_bytes(&playback->canvas))))
        return refuse_for_memory(playback->header.format, error);
    const size_t bytes = area_row_bytes(playback);
    for (int32_t y = 0; y < playback->area.height; y++)
        memcpy(playback->beneath + (size_t)y * bytes, playback_row(playback, y), bytes);
    return true;
}

bool playback_begin_frame(Playback *playback, Area area, Disposal disposal, GError **error) {
    const Image *canvas = &playback->canvas;
    if (playback->header.page == 0)
        memset(canvas->data, 0, image_bytes(canvas));
    dispose(playback);
    area.width = MIN(area.width, canvas->width - area.left);
    area.height = MIN(area.height, canvas->height - area.top);
    playback->area = area.width > 0 && area.height > 0 ? area : (Area){0};
    playback->disposal = disposal;
    return disposal != DISPOSAL_RESTORE || save_beneath(playback, error);
}

static uint64_t sample_at(const uint8_t *pixel, int32_t channel, SampleType type) {
    return type == SAMPLE_U8 ? pixel[channel] : ((const uint16_t *)pixel)[channel];
}

static void set_sample(uint8_t *pixel, int32_t channel, SampleType type, uint64_t value) {
    if (type == SAMPLE_U8)
        pixel[channel] = (uint8_t)value;
    else
        ((uint16_t *)pixel)[channel] = (uint16_t)value;
}

/* Neither row is premultiplied. */
static void blend_row(uint8_t *below, const uint8_t *above, const Image *sprite) {
    const SampleType type = sprite->type;
    const int32_t last = sprite->channels - 1;
    const uint64_t opaque = (uint64_t)image_max_sample(sprite);
    const size_t step = pixel_bytes(sprite);
    for (int32_t x = 0; x < sprite->width; x++, below += step, above += step) {
        const uint64_t alpha = sample_at(above, last, type), under = sample_at(below, last, type);
        if (alpha == opaque || under == 0) {
            memcpy(below, above, step);
        } else if (alpha > 0) {
            const uint64_t upper = alpha * opaque, lower = under * (opaque - alpha);
            const uint64_t total = upper + lower;
            for (int32_t channel = 0; channel < last; channel++)
                set_sample(below, channel, type,
                           (sample_at(above, channel, type) * upper +
                            sample_at(below, channel, type) * lower + total / 2) /
                               total);
            set_sample(below, last, type, (total + opaque / 2) / opaque);
        }
    }
}

static void add_alpha(uint8_t *row, const uint8_t *colours, const Image *sprite) {
    const size_t step = pixel_bytes(sprite), alpha_bytes = (size_t)bytes_of_type(sprite->type);
    for (int32_t x = 0; x < sprite->width; x++, row += step + alpha_bytes, colours += step) {
        memcpy(row, colours, step);
        memset(row + step, UINT8_MAX, alpha_bytes);
    }
}

void playback_draw(const Playback *playback, const Image *sprite, bool blends) {
    for (int32_t y = 0; y < playback->area.height; y++) {
        uint8_t *row = playback_row(playback, y);
        if (sprite->channels < playback->canvas.channels)
            add_alpha(row, image_row(sprite, 0, y), sprite);
        else if (blends && image_has_alpha(sprite))
            blend_row(row, image_row(sprite, 0, y), sprite);
        else
            memcpy(row, image_row(sprite, 0, y), area_row_bytes(playback));
    }
}
