#include "codec/jpeg/extended_xmp.h"

#include "codec/jpeg/metadata.h"
#include "codec/jpeg/segments.h"
#include "codec/metadata/xmp_packet.h"

static const char LABEL[] = "http://ns.adobe.com/xmp/extension/";
static const char POINTER[] = "xmpNote:HasExtendedXMP";

/* A piece follows the label, the digest, the size of the whole, and its own place in that. */
enum {
    DIGEST_BYTES = 32,
    SIZE_OFFSET = sizeof LABEL + DIGEST_BYTES,
    PLACE_OFFSET = SIZE_OFFSET + 4,
    HEAD_BYTES = PLACE_OFFSET + 4,
};
/* It is parsed on an HTTP thread. A longer one holds pictures, which would be dropped anyway. */
enum { MAX_READ_BYTES = 4 << 20, MAX_PIECES = 1024 };

static uint32_t number_at(Encoded body, size_t offset) {
    uint32_t number;
    memcpy(&number, body.data + offset, sizeof number);
    return GUINT32_FROM_BE(number);
}

static bool next_piece(Encoded *unread, const char *digest, Encoded *body) {
    while (jpeg_next_segment(unread, JPEG_MARKER_APP1, body)) {
        if (body->size > HEAD_BYTES && encoded_has(*body, 0, LABEL, sizeof LABEL) &&
            (!digest || encoded_has(*body, sizeof LABEL, digest, DIGEST_BYTES)))
            return true;
    }
    return false;
}

/* They may come in any order. NULL unless they make a whole. */
static GBytes *join_pieces(Encoded file, const char *digest) {
    g_autofree uint8_t *whole = NULL;
    size_t size = 0, found = 0;
    Encoded body;
    for (int32_t count = 0; count < MAX_PIECES && next_piece(&file, digest, &body); count++) {
        if (!whole) {
            size = number_at(body, SIZE_OFFSET);
            whole = size <= MIN(MAX_READ_BYTES, body.size + file.size) ? g_malloc0(size) : NULL;
        }
        const size_t place = number_at(body, PLACE_OFFSET), length = body.size - HEAD_BYTES;
        if (!whole || place + length > size)
            return NULL;
        memcpy(whole + place, body.data + HEAD_BYTES, length);
        found += length;
    }
    return whole && found == size ? g_bytes_new_take(g_steal_pointer(&whole), size) : NULL;
}

void jpeg_merge_extended_xmp(Encoded file, GBytes **xmp) {
    Encoded unread = file, body;
    if (!*xmp || !next_piece(&unread, NULL, &body))
        return;
    g_autoptr(XmpPacket) packet = xmp_packet_new();
    const XmpProperty *pointer =
        xmp_packet_read(packet, encoded_part(*xmp)) ? xmp_packet_find(packet, POINTER) : NULL;
    g_autoptr(GPtrArray) digests = pointer ? xmp_property_texts(pointer) : NULL;
    if (!digests || digests->len != 1 || strlen(digests->pdata[0]) != DIGEST_BYTES)
        return;
    g_autoptr(GBytes) extension = join_pieces(file, digests->pdata[0]);
    if (extension && xmp_packet_read(packet, encoded_part(extension))) {
        g_bytes_unref(*xmp);
        *xmp = xmp_packet_write(packet);
    }
}

static void add_segment(GPtrArray *segments, const void *head, size_t head_bytes, Encoded part) {
    uint8_t *body = g_malloc(head_bytes + part.size);
    memcpy(mempcpy(body, head, head_bytes), part.data, part.size);
    g_ptr_array_add(segments, g_bytes_new_take(body, head_bytes + part.size));
}

static void add_pieces(GPtrArray *segments, const char *digest, Encoded whole) {
    enum { MAX_PIECE_BYTES = JPEG_MAX_BODY_BYTES - HEAD_BYTES };
    uint8_t head[HEAD_BYTES];
    memcpy(mempcpy(head, LABEL, sizeof LABEL), digest, DIGEST_BYTES);
    for (size_t place = 0; place < whole.size; place += MAX_PIECE_BYTES) {
        const uint32_t numbers[] = {GUINT32_TO_BE((uint32_t)whole.size),
                                    GUINT32_TO_BE((uint32_t)place)};
        memcpy(head + SIZE_OFFSET, numbers, sizeof numbers);
        add_segment(segments, head, sizeof head,
                    (Encoded){whole.data + place, MIN(whole.size - place, MAX_PIECE_BYTES)});
    }
}

static int shorter_first(const void *left, const void *right) {
    const size_t one = (*(XmpProperty *const *)left)->xml->len;
    const size_t other = (*(XmpProperty *const *)right)->xml->len;
    return (one > other) - (one < other);
}

/* The longest properties move, so that programs which read only the first packet miss fewest. */
static bool divide(GPtrArray *segments, XmpPacket *packet) {
    /* The rest is for the namespaces. */
    enum { ROOM_FOR_PROPERTIES = 56 << 10 };
    g_autoptr(GPtrArray) staying = g_ptr_array_new(), moving = g_ptr_array_new();
    g_ptr_array_remove(packet->properties, xmp_packet_find(packet, POINTER));
    g_ptr_array_sort(packet->properties, shorter_first);
    size_t bytes = 0;
    for (guint index = 0; index < packet->properties->len; index++) {
        XmpProperty *property = packet->properties->pdata[index];
        bytes += property->xml->len;
        g_ptr_array_add(bytes <= ROOM_FOR_PROPERTIES ? staying : moving, property);
    }
    g_autoptr(GBytes) second = xmp_packet_write_some(packet, moving);
    g_autofree char *digest = NULL;
    if (second) {
        g_autofree char *lower = g_compute_checksum_for_bytes(G_CHECKSUM_MD5, second);
        digest = g_ascii_strup(lower, -1);
        xmp_packet_set(packet, POINTER, "http://ns.adobe.com/xmp/note/", digest);
        g_ptr_array_add(staying, xmp_packet_find(packet, POINTER));
    }
    g_autoptr(GBytes) first = xmp_packet_write_some(packet, staying);
    if (!first || g_bytes_get_size(first) > JPEG_MAX_XMP_BYTES)
        return false;
    add_segment(segments, JPEG_XMP_LABEL, sizeof JPEG_XMP_LABEL, encoded_part(first));
    if (second)
        add_pieces(segments, digest, encoded_part(second));
    return true;
}

GPtrArray *jpeg_xmp_segments(Encoded xmp) {
    g_autoptr(GPtrArray) segments = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    if (xmp.size > JPEG_MAX_XMP_BYTES) {
        g_autoptr(XmpPacket) packet = xmp_packet_new();
        if (!xmp_packet_read(packet, xmp) || !divide(segments, packet))
            return NULL;
    } else if (xmp.size > 0) {
        add_segment(segments, JPEG_XMP_LABEL, sizeof JPEG_XMP_LABEL, xmp);
    }
    return g_steal_pointer(&segments);
}
