#include "codec/metadata/credits.h"

#include "codec/metadata/exif.h"
#include "codec/metadata/xmp.h"
#include "codec/metadata/xmp_packet.h"

enum { MAX_ITEMS = 512 };

#define DC(name) "dc:" name, "http://purl.org/dc/elements/1.1/"
#define PHOTOSHOP(name) "photoshop:" name, "http://ns.adobe.com/photoshop/1.0/"

/* IPTC's datasets have the names that its Core schema gives them. */
const CreditKind CREDITS[CREDIT_KINDS] = {
    {DC("rights"), CREDIT_TRANSLATED, 116, 33432, "Copyright"},
    {DC("creator"), CREDIT_SEQUENCE, 80, 315, "Author"},
    {DC("description"), CREDIT_TRANSLATED, 120, 270, "Description"},
    {DC("title"), CREDIT_TRANSLATED, 5, 269, "Title"},
    {DC("subject"), CREDIT_SET, .iptc_dataset = 25},
    {PHOTOSHOP("Instructions"), .iptc_dataset = 40},
    {PHOTOSHOP("AuthorsPosition"), .iptc_dataset = 85},
    {PHOTOSHOP("City"), .iptc_dataset = 90},
    {PHOTOSHOP("State"), .iptc_dataset = 95},
    {PHOTOSHOP("Country"), .iptc_dataset = 101},
    {PHOTOSHOP("TransmissionReference"), .iptc_dataset = 103},
    {PHOTOSHOP("Headline"), .iptc_dataset = 105},
    {PHOTOSHOP("Credit"), .iptc_dataset = 110},
    {PHOTOSHOP("Source"), .iptc_dataset = 115},
    {PHOTOSHOP("CaptionWriter"), .iptc_dataset = 122},
    {"Iptc4xmpCore:Location", "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/", .iptc_dataset = 92},
    {"xmpRights:UsageTerms", "http://ns.adobe.com/xap/1.0/rights/", CREDIT_TRANSLATED,
     .png_keyword = "Disclaimer"},
    {"exif:UserComment", "http://ns.adobe.com/exif/1.0/", CREDIT_TRANSLATED,
     .png_keyword = "Comment"},
};

/* Each stands for every name that starts with it. */
static const char *const RIGHTS[] = {
    "dc:rights",  "dc:creator", "dc:publisher",  "dc:contributor",   "xmpRights:",
    "xapRights:", "cc:",        "plus:Licensor", "photoshop:Credit", "photoshop:AuthorsPosition",
};

void credits_clear(Credits *credits) {
    for (size_t kind = 0; kind < CREDIT_KINDS; kind++)
        g_clear_pointer(&credits->texts[kind], g_ptr_array_unref);
}

/* The sandbox cannot load iconv's tables. */
static gunichar from_windows_1252(uint8_t byte) {
    static const gunichar2 FROM_0X80[] = u"€ ‚ƒ„…†‡ˆ‰Š‹Œ Ž  ‘’“”•–—˜™š›œ žŸ";
    return byte >= 0x80 && byte < 0xa0 ? FROM_0X80[byte - 0x80] : byte;
}

/* What XML cannot hold becomes a space, like the zero between EXIF's two copyright holders. */
static char *clean_text(Encoded text) {
    g_autofree char *plain = g_malloc0(text.size + 1);
    for (size_t index = 0; index < text.size; index++) {
        const char letter = (char)text.data[index];
        plain[index] =
            (char)(g_ascii_iscntrl(letter) && letter != '\n' && letter != '\r' ? ' ' : letter);
    }
    const bool is_utf8 = g_utf8_validate(plain, -1, NULL);
    GString *clean = g_string_sized_new(text.size);
    for (const char *next = plain; *next; next = is_utf8 ? g_utf8_next_char(next) : next + 1) {
        const gunichar letter = is_utf8 ? g_utf8_get_char(next) : from_windows_1252((uint8_t)*next);
        g_string_append_unichar(clean, letter == 0xfffe || letter == 0xffff ? ' ' : letter);
    }
    return g_strstrip(g_string_free(clean, false));
}

void credits_add(Credits *credits, size_t kind, Encoded text) {
    const bool is_list = CREDITS[kind].form == CREDIT_SEQUENCE || CREDITS[kind].form == CREDIT_SET;
    GPtrArray **texts = &credits->texts[kind];
    if (text.size == 0 || text.size > CREDIT_MAX_BYTES ||
        (*texts && (!is_list || (*texts)->len == MAX_ITEMS)))
        return;
    g_autofree char *clean = clean_text(text);
    if (!*clean || (*texts && g_ptr_array_find_with_equal_func(*texts, clean, g_str_equal, NULL)))
        return;
    if (!*texts)
        *texts = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(*texts, g_steal_pointer(&clean));
}

static void read_packet(Credits *credits, const XmpPacket *packet) {
    for (size_t kind = 0; kind < CREDIT_KINDS; kind++) {
        const XmpProperty *property = xmp_packet_find(packet, CREDITS[kind].xmp_name);
        g_autoptr(GPtrArray) texts = property ? xmp_property_texts(property) : NULL;
        for (guint index = 0; texts && index < texts->len; index++)
            credits_add(credits, kind, (Encoded){texts->pdata[index], strlen(texts->pdata[index])});
    }
}

void credits_read(Credits *credits, const Metadata *metadata) {
    g_autoptr(XmpPacket) packet = xmp_packet_new();
    if (xmp_packet_read(packet, encoded_part(metadata->xmp)))
        read_packet(credits, packet);
    for (size_t kind = 0; kind < CREDIT_KINDS; kind++) {
        if (credits->texts[kind] || !CREDITS[kind].tiff_tag)
            continue;
        g_autoptr(GBytes) text = exif_text(encoded_part(metadata->exif), CREDITS[kind].tiff_tag);
        credits_add(credits, kind, encoded_part(text));
    }
}

char *credits_join(const Credits *credits, size_t kind) {
    const GPtrArray *texts = credits->texts[kind];
    if (!texts)
        return NULL;
    GString *joined = g_string_new(texts->pdata[0]);
    for (guint index = 1; index < texts->len; index++)
        g_string_append_printf(joined, "; %s", (const char *)texts->pdata[index]);
    return g_string_free(joined, false);
}

/* A letter of Windows-1252 takes up to three bytes. */
size_t credits_bytes(const Metadata *metadata) {
    return encoded_part(metadata->xmp).size + 3 * encoded_part(metadata->exif).size;
}

static void set_property(XmpPacket *packet, const CreditKind *kind, const GPtrArray *texts) {
    static const char *const ARRAYS[] = {
        [CREDIT_TRANSLATED] = "Alt", [CREDIT_SEQUENCE] = "Seq", [CREDIT_SET] = "Bag"};
    const char *array = ARRAYS[kind->form];
    g_autoptr(GString) xml = g_string_new(NULL);
    if (array)
        g_string_append_printf(xml, "<rdf:%s>", array);
    for (guint index = 0; index < texts->len; index++) {
        if (array)
            g_string_append(xml, kind->form == CREDIT_TRANSLATED ? "<rdf:li xml:lang=\"x-default\">"
                                                                 : "<rdf:li>");
        xmp_append_text(xml, texts->pdata[index], strlen(texts->pdata[index]));
        g_string_append(xml, array ? "</rdf:li>" : "");
    }
    if (array)
        g_string_append_printf(xml, "</rdf:%s>", array);
    xmp_packet_set(packet, kind->xmp_name, kind->xmp_namespace, xml->str);
}

static bool is_empty(const Credits *credits) {
    size_t kind = 0;
    while (kind < CREDIT_KINDS && !credits->texts[kind])
        kind++;
    return kind == CREDIT_KINDS;
}

void credits_put_in_xmp(const Credits *credits, GBytes **xmp) {
    if (is_empty(credits) || encoded_part(*xmp).size > XMP_PACKET_MAX_BYTES)
        return;
    g_autoptr(XmpPacket) packet = xmp_packet_new();
    if (!xmp_packet_read(packet, encoded_part(*xmp))) {
        /* A packet that is only unusual stays as it is, and one that is broken makes way. */
        if (xmp_parse(encoded_part(*xmp), &(GMarkupParser){0}, 0, NULL))
            return;
        g_ptr_array_set_size(packet->properties, 0);
    }
    g_auto(Credits) stated = {0};
    read_packet(&stated, packet);
    bool has_changed = false;
    for (size_t kind = 0; kind < CREDIT_KINDS; kind++) {
        if (credits->texts[kind] && !stated.texts[kind]) {
            set_property(packet, &CREDITS[kind], credits->texts[kind]);
            has_changed = true;
        }
    }
    if (has_changed) {
        g_bytes_unref(*xmp);
        *xmp = xmp_packet_write(packet);
    }
}

static bool is_about_rights(const char *name) {
    for (size_t index = 0; index < G_N_ELEMENTS(RIGHTS); index++) {
        if (g_str_has_prefix(name, RIGHTS[index]))
            return true;
    }
    return false;
}

static bool mentions_rights(Encoded xmp) {
    for (size_t index = 0; xmp.size > 0 && index < G_N_ELEMENTS(RIGHTS); index++) {
        if (memmem(xmp.data, xmp.size, RIGHTS[index], strlen(RIGHTS[index])))
            return true;
    }
    return false;
}

GBytes *credits_only_rights(Encoded xmp) {
    /* Most packets name no one, and are not worth parsing. */
    if (xmp.size > XMP_PACKET_MAX_BYTES || !mentions_rights(xmp))
        return NULL;
    g_autoptr(XmpPacket) packet = xmp_packet_new();
    if (!xmp_packet_read(packet, xmp))
        return NULL;
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    for (guint index = 0; index < packet->properties->len; index++) {
        XmpProperty *property = packet->properties->pdata[index];
        if (is_about_rights(property->name))
            g_ptr_array_add(kept, property);
    }
    return xmp_packet_write_some(packet, kept);
}
