/* Writes the extended container (RFC 9649, section 2.7): alpha and metadata around the picture that
 * the GPU wrote, or an animation from still files. */
#include "codec/metadata/metadata.h"
#include "codec/webp/container.h"
#include "codec/webp/webp.h"

#include <webp/mux_types.h>

enum { FILE_HEADER_BYTES = 12, LONGEST_MILLISECONDS = (1 << 24) - 1 };

#define THREE_BYTES(value) (uint8_t)(value), (uint8_t)((value) >> 8), (uint8_t)((value) >> 16)

static void set_length(uint8_t *chunk, size_t length) {
    const uint32_t stored = GUINT32_TO_LE((uint32_t)length);
    memcpy(chunk + NAME_BYTES, &stored, sizeof stored);
}

static void append_chunk(GByteArray *file, const char *name, Encoded data) {
    if (data.size == 0)
        return;
    uint8_t head[CHUNK_DATA];
    memcpy(head, name, NAME_BYTES);
    set_length(head, data.size);
    g_byte_array_append(file, head, sizeof head);
    g_byte_array_append(file, data.data, (guint)data.size);
    g_byte_array_append(file, (const uint8_t *)"", data.size % 2);
}

/* All that comes before the pictures, from a container's sides and metadata. */
static void append_opening(GByteArray *file, const WebpContainer *parts, int flags) {
    flags |= (parts->profile.size ? ICCP_FLAG : 0) | (parts->exif.size ? EXIF_FLAG : 0) |
             (parts->xmp.size ? XMP_FLAG : 0);
    const uint8_t extension[VP8X_BYTES] = {
        (uint8_t)flags, [VP8X_WIDTH] = THREE_BYTES(parts->width - 1),
        THREE_BYTES(parts->height - 1)};
    g_byte_array_append(file, (const uint8_t *)"RIFF\0\0\0\0WEBP", FILE_HEADER_BYTES);
    append_chunk(file, "VP8X", (Encoded){extension, sizeof extension});
    append_chunk(file, "ICCP", parts->profile);
}

static void append_closing(GByteArray *file, const WebpContainer *parts) {
    append_chunk(file, "EXIF", parts->exif);
    append_chunk(file, "XMP ", parts->xmp);
}

GBytes *webp_format_complete(Encoded stream, GBytes *alpha_part, const Metadata *metadata) {
    const Encoded alpha = encoded_part(alpha_part);
    const size_t added = alpha.size + metadata_bytes(metadata);
    WebpContainer parts;
    if (added == 0 || !webp_container_open(stream, &parts, NULL))
        return g_bytes_new(stream.data, stream.size);
    parts.profile = encoded_part(metadata->profile);
    parts.exif = encoded_part(metadata->exif);
    parts.xmp = encoded_part(metadata->xmp);
    GByteArray *file = g_byte_array_sized_new(
        (guint)(stream.size + added + VP8X_BYTES + (size_t)5 * (CHUNK_DATA + 1)));
    append_opening(file, &parts, alpha.size ? ALPHA_FLAG : 0);
    append_chunk(file, "ALPH", alpha);
    g_byte_array_append(file, stream.data + FILE_HEADER_BYTES,
                        (guint)(stream.size - FILE_HEADER_BYTES));
    append_closing(file, &parts);
    set_length(file->data, file->len - CHUNK_DATA);
    return g_byte_array_free_to_bytes(file);
}

static bool open_animation(Muxing *muxing, const WebpContainer *first, GError **error) {
    const int32_t plays = MIN(muxing->plays, UINT16_MAX);
    const uint8_t animation[ANIM_BYTES] = {[ANIM_PLAYS] = (uint8_t)plays, (uint8_t)(plays >> 8)};
    g_autoptr(GByteArray) opening = g_byte_array_new();
    append_opening(opening, first, ANIMATION_FLAG);
    append_chunk(opening, "ANIM", (Encoded){animation, sizeof animation});
    append_closing(muxing->tail = g_byte_array_new(), first);
    return muxing_append(muxing, (Encoded){opening->data, opening->len}, error);
}

static bool add_frame(Muxing *muxing, Encoded still, const Placement *placement, GError **error) {
    const Area *area = &placement->area;
    WebpContainer container;
    WebpFrame frame;
    if (!webp_container_open(still, &container, NULL) ||
        !webp_container_next_frame(&container, &frame, NULL) || frame.picture.size % 2 == 1)
        return refuse_still(FORMAT_WEBP, error);
    if (muxing->frames == 0 && !open_animation(muxing, &container, error))
        return false;
    if (frame.has_alpha)
        muxing->file.data[FILE_HEADER_BYTES + CHUNK_DATA + VP8X_FLAGS] |= ALPHA_FLAG;
    const uint32_t milliseconds =
        muxing_count_ticks(muxing, placement->delay, 1000, LONGEST_MILLISECONDS);
    uint8_t head[CHUNK_DATA + ANMF_BYTES] = {'A',
                                             'N',
                                             'M',
                                             'F',
                                             [CHUNK_DATA] = THREE_BYTES(area->left / 2),
                                             THREE_BYTES(area->top / 2),
                                             THREE_BYTES(area->width - 1),
                                             THREE_BYTES(area->height - 1),
                                             THREE_BYTES(milliseconds),
                                             (uint8_t)(placement->blends ? 0 : FRAME_REPLACES)};
    set_length(head, ANMF_BYTES + frame.picture.size);
    return muxing_append(muxing, (Encoded){head, sizeof head}, error) &&
           muxing_append(muxing, frame.picture, error);
}

static bool finish(Muxing *muxing, GError **error) {
    if (!muxing_append(muxing, (Encoded){muxing->tail->data, muxing->tail->len}, error))
        return false;
    set_length(muxing->file.data, muxing->file.size - CHUNK_DATA);
    return muxing->file.size <= UINT32_MAX || refuse_past_4_gib(FORMAT_WEBP, error);
}

const Muxer webp_muxer = {
    .is_animated = true, .rules.has_even_corners = true, .add = add_frame, .finish = finish};
