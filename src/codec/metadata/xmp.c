/* Parses the packet and writes back what stays, so that the result is well-formed however the
 * properties nest. A property is an attribute or an element, and is known by its usual prefix. */
#include "codec/metadata/xmp.h"

#include "base/file.h"

static const char ORIENTATION[] = "tiff:Orientation";

/* Each stands for every name that starts with it. */
static const char *const STALE_NAMES[] = {
    /* Previews */
    "xmp:Thumbnails",
    "xap:Thumbnails",
    /* Dimensions */
    "tiff:ImageWidth",
    "tiff:ImageLength",
    "tiff:ImageHeight",
    "exif:PixelXDimension",
    "exif:PixelYDimension",
    "exif:SubjectArea",
    "exif:SubjectLocation",
    "tiff:XResolution",
    "tiff:YResolution",
    "tiff:ResolutionUnit",
    /* How the input stored its samples. Only the result's profile describes its colours. */
    "dc:format",
    "photoshop:ICCProfile",
    "photoshop:ColorMode",
    "exif:ColorSpace",
    "exif:Gamma",
    "exifEX:Gamma",
    "exifEX:InteroperabilityIndex",
    "tiff:BitsPerSample",
    "tiff:Compression",
    "tiff:PhotometricInterpretation",
    "tiff:SamplesPerPixel",
    "tiff:PlanarConfiguration",
    "tiff:YCbCr",
    "tiff:ReferenceBlackWhite",
    "tiff:TransferFunction",
    "tiff:WhitePoint",
    "tiff:PrimaryChromaticities",
    /* Gain maps, videos and other attachments, which are not carried over */
    "hdrgm:",
    "HDRGainMap:",
    "Container:Directory",
    "GContainer:Directory",
    "GCamera:MotionPhoto",
    "GCamera:MicroVideo",
    "Camera:MotionPhoto",
    "Camera:MicroVideo",
    "GAudio:",
    "GImage:",
    "GDepth:",
    "Device:",
    /* Maker notes */
    "GCamera:HdrPlusMakernote",
    "GCamera:hdrp_makernote",
    /* The extension has been merged into the packet */
    "xmpNote:HasExtendedXMP",
};

typedef struct {
    GString *xml;
    size_t skipped_depth; /* open elements that are being left out */
    size_t start_tag_end; /* the length of `xml` after the latest start tag */
} XmpWriter;

static bool is_stale(const char *name) {
    for (size_t index = 0; index < G_N_ELEMENTS(STALE_NAMES); index++) {
        if (g_str_has_prefix(name, STALE_NAMES[index]))
            return true;
    }
    return false;
}

/* g_markup_escape_text would leave line ends in attributes, which a reader turns into spaces. */
static void append_escaped(GString *xml, const char *text, size_t length, const char *special) {
    for (size_t index = 0; index < length; index++) {
        if (strchr(special, text[index]))
            g_string_append_printf(xml, "&#%d;", text[index]);
        else
            g_string_append_c(xml, text[index]);
    }
}

void xmp_append_text(GString *xml, const char *text, size_t length) {
    append_escaped(xml, text, length, "&<>\r");
}

void xmp_append_attribute(GString *xml, const char *name, const char *value) {
    g_string_append_printf(xml, " %s=\"", name);
    append_escaped(xml, value, strlen(value), "&<\"\t\n\r");
    g_string_append_c(xml, '"');
}

static void start_element(GMarkupParseContext *context G_GNUC_UNUSED, const char *name,
                          const char **attributes, const char **values, void *data,
                          GError **error G_GNUC_UNUSED) {
    XmpWriter *writer = data;
    if (writer->skipped_depth > 0 || is_stale(name)) {
        writer->skipped_depth++;
        return;
    }
    g_string_append_printf(writer->xml, "<%s", name);
    for (size_t index = 0; attributes[index]; index++) {
        const char *value = g_str_equal(attributes[index], ORIENTATION) ? "1" : values[index];
        if (!is_stale(attributes[index]))
            xmp_append_attribute(writer->xml, attributes[index], value);
    }
    g_string_append_c(writer->xml, '>');
    writer->start_tag_end = writer->xml->len;
    if (g_str_equal(name, ORIENTATION)) {
        g_string_append_printf(writer->xml, "1</%s>", name);
        writer->skipped_depth = 1;
    }
}

static void end_element(GMarkupParseContext *context G_GNUC_UNUSED, const char *name, void *data,
                        GError **error G_GNUC_UNUSED) {
    XmpWriter *writer = data;
    if (writer->skipped_depth > 0)
        writer->skipped_depth--;
    else if (writer->xml->len == writer->start_tag_end)
        g_string_insert_c(writer->xml, (gssize)writer->xml->len - 1, '/');
    else
        g_string_append_printf(writer->xml, "</%s>", name);
}

static void copy_text(GMarkupParseContext *context G_GNUC_UNUSED, const char *text, size_t length,
                      void *data, GError **error G_GNUC_UNUSED) {
    XmpWriter *writer = data;
    if (writer->skipped_depth == 0)
        xmp_append_text(writer->xml, text, length);
}

/* Comments, CDATA and the packet's wrapper. */
static void copy_verbatim(GMarkupParseContext *context G_GNUC_UNUSED, const char *text,
                          size_t length, void *data, GError **error G_GNUC_UNUSED) {
    XmpWriter *writer = data;
    if (writer->skipped_depth == 0)
        g_string_append_len(writer->xml, text, (gssize)length);
}

bool xmp_parse(Encoded xmp, const GMarkupParser *parser, GMarkupParseFlags flags, void *data) {
    if (encoded_has(xmp, 0, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
        xmp = encoded_after(xmp, strlen(BYTE_ORDER_MARK));
    /* Some writers end the packet with zeros. */
    const char *text = (const char *)xmp.data;
    const size_t length = strnlen(text, xmp.size);
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(parser, flags, data, NULL);
    return g_markup_parse_context_parse(context, text, (gssize)length, NULL) &&
           g_markup_parse_context_end_parse(context, NULL);
}

GBytes *xmp_without_stale(Encoded xmp) {
    static const GMarkupParser parser = {.start_element = start_element,
                                         .end_element = end_element,
                                         .text = copy_text,
                                         .passthrough = copy_verbatim};
    if (xmp.size == 0)
        return NULL;
    g_autoptr(GString) xml = g_string_sized_new(xmp.size);
    XmpWriter writer = {.xml = xml};
    if (!xmp_parse(xmp, &parser, 0, &writer) || writer.start_tag_end == 0)
        return NULL;
    return g_string_free_to_bytes(g_steal_pointer(&xml));
}
