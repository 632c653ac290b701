/* A libFuzzer target for IPTC and for XMP's properties. What is written must be readable, and what
 * is divided for a JPEG must come together again. */
#include "codec/jpeg/extended_xmp.h"
#include "codec/metadata/iptc.h"
#include "codec/metadata/xmp_packet.h"
#include "tests/fuzz/text.h"

static void check_credits_travel(Encoded input) {
    g_auto(Credits) credits = {0}, found = {0};
    iptc_read(input, &credits);
    iptc_read_resources(input, &credits);
    credits_add(&credits, 0, input);
    g_auto(Metadata) made = {0}, merged = {.xmp = encoded_copy(input)};
    credits_put_in_xmp(&credits, &made.xmp);
    credits_read(&found, &made);
    for (size_t kind = 0; kind < CREDIT_KINDS; kind++) {
        g_autofree char *before = credits_join(&credits, kind), *after = credits_join(&found, kind);
        g_assert(g_strcmp0(before, after) == 0);
    }
    credits_put_in_xmp(&credits, &merged.xmp);
    g_bytes_unref(credits_only_rights(encoded_part(merged.xmp)));
}

/* One byte of the segments is then spoilt, which must do no harm. */
static void check_division(Encoded input) {
    enum { LONG_BYTES = 66000, LABEL_BYTES = 29 };
    g_autoptr(XmpPacket) packet = xmp_packet_new(), joined = xmp_packet_new();
    if (!xmp_packet_read(packet, input) || packet->properties->len == 0)
        return;
    g_autofree char *filler = g_strnfill(LONG_BYTES, 'a');
    xmp_packet_set(packet, "long:text", "long", filler);
    g_autoptr(GBytes) whole = xmp_packet_write(packet);
    g_autoptr(GPtrArray) segments = jpeg_xmp_segments(encoded_part(whole));
    if (!segments)
        return;
    g_autoptr(GByteArray) file = g_byte_array_new();
    for (guint index = 1; index < segments->len; index++) {
        const Encoded body = encoded_part(segments->pdata[index]);
        const uint8_t head[] = {0xff, 0xe1, (uint8_t)((body.size + 2) >> 8),
                                (uint8_t)(body.size + 2)};
        g_byte_array_append(g_byte_array_append(file, head, sizeof head), body.data,
                            (guint)body.size);
    }
    g_autoptr(GBytes) xmp =
        encoded_copy(encoded_after(encoded_part(segments->pdata[0]), LABEL_BYTES));
    g_autoptr(GBytes) spoilt = g_bytes_ref(xmp);
    jpeg_merge_extended_xmp((Encoded){file->data, file->len}, &xmp);
    g_assert(xmp_packet_read(joined, encoded_part(xmp)) && xmp_packet_find(joined, "long:text"));
    file->data[input.size % 80] ^= input.data[input.size / 2];
    jpeg_merge_extended_xmp((Encoded){file->data, file->len}, &spoilt);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    check_credits_travel((Encoded){data, size});
    check_division((Encoded){data, size});
    return 0;
}
