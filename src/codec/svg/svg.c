#include "codec/svg/svg.h"

#include "format/xml.h"
#include "image/cairo_pixels.h"

#include <librsvg/rsvg.h>
#include <math.h>

/* Only some versions of librsvg declare a cleanup under its own name. */
typedef RsvgHandle Drawing;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Drawing, g_object_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cairo_t, cairo_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cairo_surface_t, cairo_surface_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cairo_font_options_t, cairo_font_options_destroy)

enum { CSS_PIXELS_PER_INCH = 96 };
/* For fonts and their threads, for each element of the tree, and for paths. */
enum { FIXED_BYTES = 64 << 20, BYTES_PER_TAG = 4096, BYTES_PER_BYTE = 64 };
/* An embedded picture may be far larger than its bytes suggest. */
enum { PICTURE_BYTES = 128 << 20 };
/* The most whose tree fits in the memory that is given to reading a header. */
enum { MAX_MEASURED_TAGS = 2000 };

void svg_format_load_plugins(void) {
    static const char *const NAMES[] = {"png", "jpeg", "gif"};
    for (size_t index = 0; index < G_N_ELEMENTS(NAMES); index++) {
        g_autoptr(GdkPixbufLoader) loader = gdk_pixbuf_loader_new_with_type(NAMES[index], NULL);
        if (loader)
            gdk_pixbuf_loader_close(loader, NULL);
    }
}

static bool mentions(Encoded text, const char *word) {
    return memmem(text.data, text.size, word, strlen(word)) != NULL;
}

static bool refuse(const GError *cause, GError **error) {
    g_autofree char *text = g_strchomp(g_strdup(cause->message));
    return refuse_damaged(FORMAT_SVG, text, error);
}

/* With no address of its own, a drawing may refer to nothing but data: URLs. */
static Drawing *parse(Encoded text, GError **error) {
    /* Filters would start a thread for each processor, with stacks that no one has booked. */
    g_setenv("RAYON_NUM_THREADS", "1", true);
    g_autoptr(GInputStream) stream =
        g_memory_input_stream_new_from_data(text.data, (gssize)text.size, NULL);
    g_autoptr(GError) cause = NULL;
    /* libxml2's limits would refuse a large embedded picture, but they keep entities from
     * multiplying. */
    const RsvgHandleFlags flags =
        mentions(text, "<!ENTITY") ? RSVG_HANDLE_FLAGS_NONE : RSVG_HANDLE_FLAG_UNLIMITED;
    Drawing *drawing = rsvg_handle_new_from_stream_sync(stream, NULL, flags, NULL, &cause);
    if (drawing)
        rsvg_handle_set_dpi(drawing, CSS_PIXELS_PER_INCH);
    else
        refuse(cause, error);
    return drawing;
}

/* The root's attributes give the size, so the rest need not be parsed for it. */
static Drawing *parse_root(Encoded input, GError **error) {
    const size_t end = xml_root_tag_end(input, FORMATS[FORMAT_SVG].tag);
    if (end == 0 || input.data[end - 1] == '/')
        return parse(input, error);
    g_autoptr(GString) root = g_string_new_len((const char *)input.data, (gssize)end);
    g_string_append(root, "/>");
    return parse((Encoded){(const uint8_t *)root->str, root->len}, error);
}

/* In pixels; 0 for a percentage, which is also what a missing side is. */
static double to_pixels(RsvgLength side) {
    static const double PER_INCH[] = {[RSVG_UNIT_PX] = CSS_PIXELS_PER_INCH,
                                      [RSVG_UNIT_EM] = 6,
                                      [RSVG_UNIT_EX] = 12,
                                      [RSVG_UNIT_IN] = 1,
                                      [RSVG_UNIT_CM] = 2.54,
                                      [RSVG_UNIT_MM] = 25.4,
                                      [RSVG_UNIT_PT] = 72,
                                      [RSVG_UNIT_PC] = 6};
    return side.unit != RSVG_UNIT_PERCENT && side.unit < G_N_ELEMENTS(PER_INCH)
               ? side.length * CSS_PIXELS_PER_INCH / PER_INCH[side.unit]
               : 0;
}

/* Whether the root gives a size: by its sides, or else by its viewBox. */
static bool declared_size(Drawing *drawing, RsvgRectangle *size) {
    if (rsvg_handle_get_intrinsic_size_in_pixels(drawing, &size->width, &size->height))
        return true;
    RsvgLength width = {0}, height = {0};
    RsvgRectangle box;
    gboolean has_box;
    rsvg_handle_get_intrinsic_dimensions(drawing, NULL, &width, NULL, &height, &has_box, &box);
    if (!has_box || box.width <= 0 || box.height <= 0)
        return false;
    const double scale = to_pixels(width) > 0    ? to_pixels(width) / box.width
                         : to_pixels(height) > 0 ? to_pixels(height) / box.height
                                                 : 1;
    *size = (RsvgRectangle){0, 0, box.width * scale, box.height * scale};
    return true;
}

/* A drawing that declares none reaches as far as its ink, in the viewport that CSS would give it.
 */
static RsvgRectangle size_of(Drawing *drawing) {
    RsvgRectangle size = {0}, ink = {0};
    if (declared_size(drawing, &size))
        return size;
    rsvg_handle_get_geometry_for_layer(drawing, NULL, &(RsvgRectangle){0, 0, 300, 150}, &ink, NULL,
                                       NULL);
    return (RsvgRectangle){0, 0, ink.x + ink.width, ink.y + ink.height};
}

static size_t count_tags(Encoded input) {
    size_t tags = 0;
    for (size_t index = 0; index < input.size; index++)
        tags += input.data[index] == '<';
    return tags;
}

static size_t decoder_bytes(Encoded input) {
    return FIXED_BYTES + count_tags(input) * BYTES_PER_TAG + input.size * BYTES_PER_BYTE +
           (mentions(input, "data:image/") ? PICTURE_BYTES : 0);
}

static bool read_header(Encoded input, ImageHeader *header, GError **error) {
    g_autoptr(Drawing) root = parse_root(input, error);
    RsvgRectangle size = {0};
    if (!root)
        return false;
    if (!declared_size(root, &size)) {
        if (count_tags(input) > MAX_MEASURED_TAGS)
            return fail(error, ERROR_IMAGE_TOO_LARGE,
                        "the SVG names no size, and has too many elements to be measured; give it "
                        "a viewBox, or a width and a height");
        g_autoptr(Drawing) drawing = parse(input, error);
        if (!drawing)
            return false;
        size = size_of(drawing);
    }
    if (!(size.width > 0 && size.height > 0))
        return refuse_damaged(FORMAT_SVG, "it has no size", error);
    if (MAX(size.width, size.height) > IMAGE_MAX_SIDE)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the SVG is %.0fx%.0f, over the limit of %d pixels a side; give it a smaller "
                    "width and height",
                    size.width, size.height, IMAGE_MAX_SIDE);
    *header = (ImageHeader){
        .format = FORMAT_SVG,
        .width = MAX((int32_t)lround(size.width), 1),
        .height = MAX((int32_t)lround(size.height), 1),
        .channels = 4,
        .type = SAMPLE_U8,
        .orientation = 1,
        .frames = 1,
        .decoder_bytes = decoder_bytes(input),
    };
    return true;
}

static bool draw(Encoded input, const ImageHeader *header G_GNUC_UNUSED,
                 int32_t reduction G_GNUC_UNUSED, const Image *target, GError **error) {
    if (MAX(target->width, target->height) > FORMATS[FORMAT_SVG].max_side)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the SVG is %dx%d, but it can be drawn at no more than %d pixels a side; start "
                    "with resize or thumbnail",
                    target->width, target->height, FORMATS[FORMAT_SVG].max_side);
    g_autoptr(Drawing) drawing = parse(input, error);
    if (!drawing)
        return false;
    const RsvgRectangle size = size_of(drawing);
    memset(target->data, 0, image_bytes(target));
    g_autoptr(cairo_surface_t) surface = cairo_image_surface_create_for_data(
        target->data, CAIRO_FORMAT_ARGB32, target->width, target->height, (int)target->row_bytes);
    g_autoptr(cairo_t) pen = cairo_create(surface);
    /* The system's settings may ask for the coloured fringes that suit one kind of screen. */
    g_autoptr(cairo_font_options_t) smoothing = cairo_font_options_create();
    cairo_font_options_set_antialias(smoothing, CAIRO_ANTIALIAS_GRAY);
    cairo_set_font_options(pen, smoothing);
    cairo_scale(pen, target->width / size.width, target->height / size.height);
    g_autoptr(GError) cause = NULL;
    if (!rsvg_handle_render_document(drawing, pen, &size, &cause))
        return strstr(cause->message, "NoMemory") || strstr(cause->message, "out of memory")
                   ? refuse_for_memory(FORMAT_SVG, error)
                   : refuse(cause, error);
    cairo_surface_flush(surface);
    cairo_pixels_straighten(target);
    return true;
}

const Library svg_library = {.read_header = read_header, .decode = draw};
