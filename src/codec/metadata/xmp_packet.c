#include "codec/metadata/xmp_packet.h"

#include "base/file.h"
#include "codec/metadata/xmp.h"

/* Several times what photo editors write. They bound the searches, which are linear. */
enum { MAX_PROPERTIES = 2048, MAX_NAMESPACES = 128, MAX_TEXTS = 1024 };
/* Counted from rdf:RDF. */
enum { DESCRIPTION_DEPTH = 2, PROPERTY_DEPTH = 3 };

static const char DECLARATION[] = "xmlns:";

static void property_free(void *data) {
    XmpProperty *property = data;
    g_free(property->name);
    g_string_free(property->xml, true);
    g_free(property);
}

XmpPacket *xmp_packet_new(void) {
    const XmpPacket packet = {g_ptr_array_new_with_free_func(property_free),
                              g_ptr_array_new_with_free_func(g_free),
                              g_ptr_array_new_with_free_func(g_free)};
    return g_memdup2(&packet, sizeof packet);
}

void xmp_packet_free(XmpPacket *packet) {
    g_ptr_array_unref(packet->properties);
    g_ptr_array_unref(packet->prefixes);
    g_ptr_array_unref(packet->addresses);
    g_free(packet);
}

XmpProperty *xmp_packet_find(const XmpPacket *packet, const char *name) {
    for (guint index = 0; index < packet->properties->len; index++) {
        XmpProperty *property = packet->properties->pdata[index];
        if (g_str_equal(property->name, name))
            return property;
    }
    return NULL;
}

static GString *add_property(XmpPacket *packet, const char *name) {
    XmpProperty *property = g_new(XmpProperty, 1);
    *property = (XmpProperty){g_strdup(name), g_string_new(NULL)};
    g_ptr_array_add(packet->properties, property);
    return property->xml;
}

/* False if the prefix has another meaning already. */
static bool declare(XmpPacket *packet, const char *prefix, const char *address) {
    guint index;
    if (g_str_equal(prefix, "x") || g_str_equal(prefix, "rdf"))
        return true;
    if (g_ptr_array_find_with_equal_func(packet->prefixes, prefix, g_str_equal, &index))
        return g_str_equal(packet->addresses->pdata[index], address);
    g_ptr_array_add(packet->prefixes, g_strdup(prefix));
    g_ptr_array_add(packet->addresses, g_strdup(address));
    return true;
}

void xmp_packet_set(XmpPacket *packet, const char *name, const char *address, const char *content) {
    g_autofree char *prefix = g_strndup(name, strcspn(name, ":"));
    declare(packet, prefix, address);
    const XmpProperty *old = xmp_packet_find(packet, name);
    g_string_printf(old ? old->xml : add_property(packet, name), "<%s>%s</%s>", name, content,
                    name);
}

/* Reading */

typedef struct {
    XmpPacket *packet;
    size_t depth; /* 0 outside rdf:RDF */
    size_t seen;  /* properties, with those that are left out */
    GString *xml; /* of the property that is being copied; or NULL */
} PacketReader;

static void give_up(GError **error) {
    if (!*error)
        g_set_error_literal(error, G_MARKUP_ERROR, G_MARKUP_ERROR_INVALID_CONTENT, "unusual XMP");
}

/* NULL for one that is left out. */
static GString *start_property(PacketReader *reader, const char *name, GError **error) {
    if (++reader->seen > MAX_PROPERTIES)
        give_up(error);
    return *error || xmp_packet_find(reader->packet, name) ? NULL
                                                           : add_property(reader->packet, name);
}

static void take_attribute(PacketReader *reader, const char *name, const char *value,
                           GError **error) {
    if (g_str_has_prefix(name, DECLARATION)) {
        if (reader->packet->prefixes->len >= MAX_NAMESPACES ||
            !declare(reader->packet, name + strlen(DECLARATION), value))
            give_up(error);
        return;
    }
    if (reader->depth != DESCRIPTION_DEPTH || !strchr(name, ':') ||
        g_str_has_prefix(name, "rdf:") || g_str_has_prefix(name, "xml:"))
        return;
    GString *xml = start_property(reader, name, error);
    if (!xml)
        return;
    g_string_append_printf(xml, "<%s>", name);
    xmp_append_text(xml, value, strlen(value));
    g_string_append_printf(xml, "</%s>", name);
}

static void start_element(GMarkupParseContext *context G_GNUC_UNUSED, const char *name,
                          const char **attributes, const char **values, void *data,
                          GError **error) {
    PacketReader *reader = data;
    reader->depth += reader->depth > 0 || g_str_equal(name, "rdf:RDF");
    for (size_t index = 0; reader->depth < PROPERTY_DEPTH && attributes[index]; index++)
        take_attribute(reader, attributes[index], values[index], error);
    if (reader->depth == PROPERTY_DEPTH)
        reader->xml = start_property(reader, name, error);
    if (!reader->xml)
        return;
    g_string_append_printf(reader->xml, "<%s", name);
    for (size_t index = 0; attributes[index]; index++)
        xmp_append_attribute(reader->xml, attributes[index], values[index]);
    g_string_append_c(reader->xml, '>');
}

static void end_element(GMarkupParseContext *context G_GNUC_UNUSED, const char *name, void *data,
                        GError **error G_GNUC_UNUSED) {
    PacketReader *reader = data;
    if (reader->xml)
        g_string_append_printf(reader->xml, "</%s>", name);
    if (reader->depth == PROPERTY_DEPTH)
        reader->xml = NULL;
    reader->depth -= reader->depth > 0;
}

static void copy_text(GMarkupParseContext *context G_GNUC_UNUSED, const char *text, size_t length,
                      void *data, GError **error G_GNUC_UNUSED) {
    const PacketReader *reader = data;
    if (reader->xml)
        xmp_append_text(reader->xml, text, length);
}

bool xmp_packet_read(XmpPacket *packet, Encoded xmp) {
    static const GMarkupParser parser = {
        .start_element = start_element, .end_element = end_element, .text = copy_text};
    if (xmp.size > XMP_PACKET_MAX_BYTES)
        return false;
    return xmp.size == 0 ||
           xmp_parse(xmp, &parser, G_MARKUP_TREAT_CDATA_AS_TEXT, &(PacketReader){.packet = packet});
}

static void collect_text(GMarkupParseContext *context G_GNUC_UNUSED, const char *text,
                         size_t length, void *data, GError **error G_GNUC_UNUSED) {
    GPtrArray *texts = data;
    if (length > 0 && texts->len < MAX_TEXTS)
        g_ptr_array_add(texts, g_strndup(text, length));
}

GPtrArray *xmp_property_texts(const XmpProperty *property) {
    static const GMarkupParser parser = {.text = collect_text};
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    xmp_parse((Encoded){(const uint8_t *)property->xml->str, property->xml->len}, &parser, 0,
              texts);
    return texts;
}

/* Writing */

GBytes *xmp_packet_write_some(const XmpPacket *packet, const GPtrArray *properties) {
    if (properties->len == 0)
        return NULL;
    g_autoptr(GString) body = g_string_new(NULL);
    for (guint index = 0; index < properties->len; index++)
        g_string_append(body, ((const XmpProperty *)properties->pdata[index])->xml->str);
    GString *xml =
        g_string_new("<?xpacket begin=\"" BYTE_ORDER_MARK "\" id=\"W5M0MpCehiHzreSzNTczkc9d\"?>"
                     "<x:xmpmeta xmlns:x=\"adobe:ns:meta/\">"
                     "<rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\">"
                     "<rdf:Description rdf:about=\"\"");
    for (guint index = 0; index < packet->prefixes->len; index++) {
        g_autofree char *use = g_strconcat(packet->prefixes->pdata[index], ":", NULL);
        g_autofree char *name = g_strconcat(DECLARATION, packet->prefixes->pdata[index], NULL);
        if (strstr(body->str, use))
            xmp_append_attribute(xml, name, packet->addresses->pdata[index]);
    }
    g_string_append_c(xml, '>');
    g_string_append(xml, body->str);
    g_string_append(xml, "</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end=\"w\"?>");
    return g_string_free_to_bytes(xml);
}

GBytes *xmp_packet_write(const XmpPacket *packet) {
    return xmp_packet_write_some(packet, packet->properties);
}
