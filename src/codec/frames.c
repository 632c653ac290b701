#include "codec/frames.h"

#include "codec/codec.h"
#include "codec/isolated/client.h"
#include "codec/playback.h"

struct FrameReader {
    IsolatedPlayback *isolated; /* NULL if the daemon decodes the format itself */
    Playback playback;
    ProbeDepth depth;
};

FrameReader *frame_reader_new(Encoded file, const ImageHeader *all, ProbeDepth depth,
                              GError **error) {
    g_autofree FrameReader *reader = g_new(FrameReader, 1);
    *reader =
        (FrameReader){.playback = {file, *all, .canvas = header_shape(all, 1)}, .depth = depth};
    if (codec_decodes_in_sandbox(all->format))
        reader->isolated = isolated_play(file, all, depth, error);
    else if (!(reader->playback.canvas.data = g_try_malloc(all->largest_frame_bytes)))
        refuse_for_memory(all->format, error);
    return reader->isolated || reader->playback.canvas.data ? g_steal_pointer(&reader) : NULL;
}

size_t frame_reader_bytes(Encoded file, const ImageHeader *all) {
    return codec_decode_bytes(file, all) + all->largest_frame_bytes;
}

void frame_reader_free(FrameReader *reader) {
    if (!reader)
        return;
    g_clear_pointer(&reader->isolated, isolated_playback_free);
    playback_clear(&reader->playback);
    g_free(reader->playback.canvas.data);
    g_free(reader);
}

bool frame_reader_next(FrameReader *reader, ImageHeader *header, Metadata *metadata,
                       GError **error) {
    if (reader->isolated)
        return isolated_next_frame(reader->isolated, header, metadata, error);
    Playback *playback = &reader->playback;
    const bool played = playback_advance(playback, &codec_for(playback->header.format)->library,
                                         reader->depth, metadata, error);
    *header = playback->header;
    return played;
}

bool frame_reader_copy(FrameReader *reader, const Image *target, GError **error) {
    if (reader->isolated)
        return isolated_copy_frame(reader->isolated, target, error);
    memcpy(target->data, reader->playback.canvas.data, image_bytes(target));
    return true;
}
