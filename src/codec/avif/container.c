#include "codec/avif/container.h"

#include "codec/avif/av1_frame.h"
#include "codec/metadata/metadata.h"

/* The picture is the first item, and any alpha the second. The others describe the picture. */
typedef struct {
    const char *type;
    const char *content_type; /* of the type "mime" */
    guint prefix_bytes;       /* zeros before its data */
    GBytes *data;
    guint extent; /* where the file has its offset and length */
} Item;

enum { MAX_ITEMS = 4, PICTURE = 1, ROOM_FOR_BOXES = 1024 };

static void set_number(GByteArray *file, guint at, uint32_t value, guint bytes) {
    while (bytes-- > 0)
        file->data[at++] = (uint8_t)(value >> 8 * bytes);
}

static void put(GByteArray *file, uint32_t value, guint bytes) {
    g_byte_array_set_size(file, file->len + bytes);
    set_number(file, file->len - bytes, value, bytes);
}

static void put_text(GByteArray *file, const char *text) {
    g_byte_array_append(file, (const uint8_t *)text, (guint)strlen(text));
}

static void put_bytes(GByteArray *file, GBytes *bytes) {
    g_byte_array_append(file, encoded_part(bytes).data, (guint)encoded_part(bytes).size);
}

/* Returns where it starts, for close_box. */
static guint open_box(GByteArray *file, const char *type) {
    put(file, 0, 4);
    put_text(file, type);
    return file->len - 8;
}

static guint open_full_box(GByteArray *file, const char *type, uint32_t version) {
    const guint start = open_box(file, type);
    put(file, version << 24, 4);
    return start;
}

static void close_box(GByteArray *file, guint start) {
    set_number(file, start, file->len - start, 4);
}

/* AVIF's baseline profile ends at level 5.1, and its advanced one at 6.0. */
static void put_brands(GByteArray *file, const Av1Encoding *encoding) {
    const guint box = open_box(file, "ftyp");
    const uint8_t level = av1_level(encoding);
    put_text(file, "avif");
    put(file, 0, 4);
    put_text(file, "avifmif1miaf");
    put_text(file, level <= 13 && av1_profile(encoding) == 0 ? "MA1B" : level <= 16 ? "MA1A" : "");
    close_box(file, box);
}

static void put_handler(GByteArray *file) {
    guint box = open_full_box(file, "hdlr", 0);
    put(file, 0, 4);
    put_text(file, "pict");
    g_byte_array_append(file, (const uint8_t[13]){0}, 13); /* reserved, and an empty name */
    close_box(file, box);
    box = open_full_box(file, "pitm", 0);
    put(file, PICTURE, 2);
    close_box(file, box);
}

static void put_locations(GByteArray *file, Item *items, guint count) {
    const guint box = open_full_box(file, "iloc", 0);
    put(file, 0x4400, 2); /* offsets and lengths of four bytes */
    put(file, count, 2);
    for (guint index = 0; index < count; index++) {
        put(file, PICTURE + index, 2);
        put(file, 1, 4); /* one extent, in this file */
        items[index].extent = file->len;
        g_byte_array_set_size(file, file->len + 8);
    }
    close_box(file, box);
}

static void put_types(GByteArray *file, const Item *items, guint count) {
    const guint list = open_full_box(file, "iinf", 0);
    put(file, count, 2);
    for (guint index = 0; index < count; index++) {
        const guint box = open_full_box(file, "infe", 2);
        put(file, PICTURE + index, 2);
        put(file, 0, 2); /* unprotected */
        put_text(file, items[index].type);
        put(file, 0, 1); /* an empty name */
        if (items[index].content_type) {
            put_text(file, items[index].content_type);
            put(file, 0, 1);
        }
        close_box(file, box);
    }
    close_box(file, list);
}

static void put_references(GByteArray *file, guint frames, guint count) {
    const guint list = open_full_box(file, "iref", 0);
    for (guint index = 1; index < count; index++) {
        const guint box = open_box(file, index < frames ? "auxl" : "cdsc");
        put(file, PICTURE + index, 2);
        put(file, 1, 2);
        put(file, PICTURE, 2);
        close_box(file, box);
    }
    close_box(file, list);
}

/* Three properties, of which the first is essential. */
static void put_shape(GByteArray *file, const Av1Encoding *encoding) {
    guint box = open_box(file, "av1C");
    put(file, 0x81, 1); /* a marker, and version 1 */
    put(file, (uint32_t)av1_profile(encoding) << 5 | av1_level(encoding), 1);
    put(file, (encoding->planes == 1 ? 0x10 : 0) | (av1_profile(encoding) == 0 ? 0x0c : 0), 1);
    put(file, 0, 1);
    close_box(file, box);
    box = open_full_box(file, "ispe", 0);
    put(file, (uint32_t)encoding->width, 4);
    put(file, (uint32_t)encoding->height, 4);
    close_box(file, box);
    box = open_full_box(file, "pixi", 0);
    put(file, (uint32_t)encoding->planes, 1);
    put(file, 0x080808, (guint)encoding->planes);
    close_box(file, box);
}

static void put_colour(GByteArray *file, Av1Colour colour, GBytes *profile) {
    guint box = open_box(file, "colr");
    put_text(file, "nclx");
    put(file, colour.primaries, 2);
    put(file, colour.transfer, 2);
    put(file, colour.matrix, 2);
    put(file, 0x80, 1); /* full range */
    close_box(file, box);
    if (profile) {
        box = open_box(file, "colr");
        put_text(file, "prof");
        put_bytes(file, profile);
        close_box(file, box);
    }
}

static void put_alpha_properties(GByteArray *file, const Av1Encoding *encoding) {
    const Av1Encoding alpha = av1_encoding_of_frame(encoding, AV1_ALPHA);
    put_shape(file, &alpha);
    const guint box = open_full_box(file, "auxC", 0);
    put_text(file, "urn:mpeg:mpegB:cicp:systems:auxiliary:alpha");
    put(file, 0, 1);
    close_box(file, box);
}

static void put_properties(GByteArray *file, const Av1Encoding *encoding, Av1Colour colour,
                           GBytes *profile) {
    enum { ESSENTIAL = 0x80 };
    const guint counts[AV1_FRAMES] = {profile ? 5 : 4, 4};
    const guint whole = open_box(file, "iprp");
    guint box = open_box(file, "ipco");
    put_shape(file, encoding);
    put_colour(file, colour, profile);
    if (encoding->frames > 1)
        put_alpha_properties(file, encoding);
    close_box(file, box);
    box = open_full_box(file, "ipma", 0);
    put(file, (guint)encoding->frames, 4);
    for (guint frame = 0, property = 1; frame < (guint)encoding->frames; frame++) {
        put(file, PICTURE + frame, 2);
        put(file, counts[frame], 1);
        for (guint own = 0; own < counts[frame]; own++)
            put(file, property++ | (own == 0 ? ESSENTIAL : 0), 1);
    }
    close_box(file, box);
    close_box(file, whole);
}

/* Left unspecified, primaries and transfer cannot contradict a profile. */
static const Av1Colour SRGB = {1, 13, 6}, UNSPECIFIED = {2, 2, 6}, NO_COLOUR = {2, 2, 2};

GBytes *avif_format_complete(Encoded stream, GBytes *alpha G_GNUC_UNUSED,
                             const Metadata *metadata) {
    const Av1Encoding *encoding = (const Av1Encoding *)stream.data;
    const Av1Colour colour = metadata->profile ? UNSPECIFIED : SRGB;
    const Av1Settings settings = av1_settings(encoding->quality);
    const guint frames = encoding->frames > 1 ? AV1_FRAMES : 1;
    Item items[MAX_ITEMS] = {{.type = "av01"}, {.type = "av01"}};
    guint count = frames;
    if (metadata->exif)
        items[count++] = (Item){"Exif", .prefix_bytes = 4, .data = metadata->exif};
    if (metadata->xmp)
        items[count++] = (Item){"mime", "application/rdf+xml", .data = metadata->xmp};

    GByteArray *file =
        g_byte_array_sized_new((guint)(ROOM_FOR_BOXES + stream.size + metadata_bytes(metadata)));
    put_brands(file, encoding);
    guint box = open_full_box(file, "meta", 0);
    put_handler(file);
    put_locations(file, items, count);
    put_types(file, items, count);
    if (count > 1)
        put_references(file, frames, count);
    put_properties(file, encoding, colour, metadata->profile);
    close_box(file, box);

    /* The picture is last, so that a reader knows the rest before it. */
    box = open_box(file, "mdat");
    for (guint index = count; index-- > 0;) {
        const guint start = file->len;
        put(file, 0, items[index].prefix_bytes);
        if (index >= frames)
            put_bytes(file, items[index].data);
        else
            av1_append_frame(file, &settings, index == AV1_ALPHA ? NO_COLOUR : colour, stream,
                             (int32_t)index);
        set_number(file, items[index].extent, start, 4);
        set_number(file, items[index].extent + 4, file->len - start, 4);
    }
    close_box(file, box);
    return g_byte_array_free_to_bytes(file);
}
