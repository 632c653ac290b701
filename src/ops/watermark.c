#include "ops/watermark.h"

#include "base/suggest.h"
#include "ops/second.h"

#include <string.h>

enum { IMAGE, GRAVITY, OPACITY, SCALE, PLACEMENT, ARGUMENT_COUNT = PLACEMENT + PLACEMENT_COUNT };

static const Argument WATERMARK_ARGUMENTS[ARGUMENT_COUNT] = {
    [IMAGE] = {"image", ARGUMENT_IMAGE,
               .summary = "A name from `[watermarks]` in the settings, or of a second image"},
    [GRAVITY] = {"gravity", ARGUMENT_POINT, .keywords = COMPASS_NAMES, .fallback = "southeast",
                 .summary = "Where the mark goes"},
    [OPACITY] = {"opacity", ARGUMENT_NUMBER, 0, 1, .fallback = "1",
                 .summary = "Multiplies the mark's alpha"},
    [SCALE] = {"scale", ARGUMENT_NUMBER, 0.001, 10, .optional = true,
               .summary = "The mark's width as a share of the image's; its own if left out"},
    PLACEMENT_ARGUMENTS(PLACEMENT, "mark"),
};

typedef struct {
    Image pixels;
    int32_t orientation;
    char *digest;
    GBytes *device_planes[MAX_DEVICES]; /* where there is none, each job uploads the mark */
} Mark;

typedef struct {
    Operation operation;
    Argument arguments[ARGUMENT_COUNT];
    GArray *names; /* ends with NULL */
    GArray *marks; /* in the same order */
} Watermark;

static bool check_watermark(const Value *values, GError **error) {
    return placement_check(&values[PLACEMENT], error);
}

static Image as_planes(const Image *pixels, const void *data) {
    Image planes = image_planar(pixels->width, pixels->height, pixels->channels, pixels->type);
    planes.data = (uint8_t *)data;
    return planes;
}

static Canvas start_mark(const Mark *mark, const Canvas *picture) {
    GBytes *kept = picture->on_device ? mark->device_planes[picture->device] : NULL;
    Canvas canvas = overlay_borrow(
        picture, kept ? as_planes(&mark->pixels, g_bytes_get_data(kept, NULL)) : mark->pixels);
    canvas_orient(&canvas, mark->orientation);
    return canvas;
}

static const Mark *mark_at(const Operation *operation, int32_t index) {
    return &g_array_index(((const Watermark *)operation)->marks, Mark, index);
}

const char *watermark_digest(const Operation *operation, const Value *values) {
    const int32_t index = values[IMAGE].keyword;
    return index == NO_KEYWORD ? "" : mark_at(operation, index)->digest;
}

const char *const *watermark_names(const Operation *operation) {
    return operation->arguments.items[IMAGE].keywords;
}

int32_t watermark_find(const Operation *operation, const char *name) {
    return find_word(watermark_names(operation), name);
}

Size watermark_size(const Operation *operation, int32_t index) {
    const Mark *mark = mark_at(operation, index);
    return orientation_transposes(mark->orientation)
               ? (Size){mark->pixels.height, mark->pixels.width}
               : (Size){mark->pixels.width, mark->pixels.height};
}

void watermark_lay(const Operation *operation, int32_t index, Canvas *canvas, MarkAxis across,
                   MarkAxis down, double opacity) {
    Canvas mark = start_mark(mark_at(operation, index), canvas);
    overlay_lay(canvas, &mark, (MarkArea){across, down}, opacity, NULL);
}

static bool lower_watermark(const Operation *self, Canvas *canvas, const Value *values,
                            GError **error) {
    Canvas mark = values[IMAGE].keyword == NO_KEYWORD
                      ? *canvas_second(canvas, values[IMAGE].name)
                      : start_mark(mark_at(self, values[IMAGE].keyword), canvas);
    canvas_to_integers(&mark);
    const int32_t width = values[SCALE].given
                              ? MAX((int32_t)lround(values[SCALE].number * canvas->width), 1)
                              : mark.width;
    /* Only what shows is computed, so a side need only suit a MarkAxis. */
    const Size size = {width, scale_side(mark.height, width, mark.width)};
    if (size.height > INT32_MAX / 2)
        return canvas_check_size(canvas, "the mark would be", size.width, size.height, error);
    overlay_lay(canvas, &mark,
                placement_find(canvas, size, gravity_of(&values[GRAVITY]), &values[PLACEMENT]),
                values[OPACITY].number, NULL);
    return true;
}

static void free_watermark(Operation *self) {
    Watermark *watermark = (Watermark *)self;
    for (guint index = 0; index < watermark->marks->len; index++) {
        g_free(g_array_index(watermark->names, char *, index));
        const Mark *mark = &g_array_index(watermark->marks, Mark, index);
        g_aligned_free(mark->pixels.data);
        g_free(mark->digest);
        for (int32_t device = 0; device < MAX_DEVICES; device++)
            g_bytes_unref(mark->device_planes[device]);
    }
    g_array_unref(watermark->names);
    g_array_unref(watermark->marks);
    g_free(watermark);
}

/* The list moves as it grows. */
static void point_at_names(Watermark *watermark) {
    watermark->arguments[IMAGE].keywords = &g_array_index(watermark->names, const char *, 0);
}

Operation *watermark_operation_new(void) {
    Watermark *watermark = g_new(Watermark, 1);
    watermark->operation = (Operation){
        .name = "watermark",
        .summary = "Lays a picture from the settings or the request over the image",
        .details = "A name that the settings lack stands for a [second "
                   "image](pipelines.md#second-images). "
                   "The mark is composited with \"over\", scaled as `resize` would scale it, and "
                   "clipped at the image's edges. With `tile`, one copy sits where `gravity` says "
                   "and the rest spread from it. The image keeps its depth, and gains no alpha. A "
                   "grey one becomes RGB under an RGB mark.",
        .example = "watermark:logo:southeast:0.8:0.4:8:8",
        .arguments = ARGUMENTS(watermark->arguments),
        .check = check_watermark,
        .lower_own = lower_watermark,
        .free = free_watermark,
    };
    memcpy(watermark->arguments, WATERMARK_ARGUMENTS, sizeof WATERMARK_ARGUMENTS);
    watermark->names = g_array_new(true, false, sizeof(char *));
    watermark->marks = g_array_new(false, false, sizeof(Mark));
    point_at_names(watermark);
    return &watermark->operation;
}

static char *digest_mark(const Image *pixels, int32_t orientation) {
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    const gssize row_bytes = (gssize)pixels->width * pixels->channels * bytes_of_type(pixels->type);
    for (int32_t y = 0; y < pixels->height; y++)
        g_checksum_update(digest, image_row(pixels, 0, y), row_bytes);
    return g_strdup_printf("%dx%dx%d %d %s", pixels->width, pixels->height, pixels->channels,
                           orientation, g_checksum_get_string(digest));
}

void watermark_add(Operation *operation, const char *name, Image pixels, int32_t orientation) {
    Watermark *watermark = (Watermark *)operation;
    g_array_append_vals(watermark->names, &(char *){g_strdup(name)}, 1);
    const Mark mark = {pixels, orientation, digest_mark(&pixels, orientation), {NULL}};
    g_array_append_val(watermark->marks, mark);
    point_at_names(watermark);
}

static GBytes *keep_planes(const Image *pixels, const Backend *backend, GError **error) {
    Image planes = as_planes(pixels, NULL);
    g_autofree uint8_t *memory = planes.data = g_malloc0(image_bytes(&planes));
    const size_t sample_bytes = (size_t)bytes_of_type(pixels->type);
    for (int32_t y = 0; y < pixels->height; y++) {
        const uint8_t *sample = image_row(pixels, 0, y);
        for (size_t x = 0; x < (size_t)pixels->width; x++) {
            for (int32_t plane = 0; plane < pixels->channels; plane++, sample += sample_bytes)
                memcpy(image_row(&planes, plane, y) + x * sample_bytes, sample, sample_bytes);
        }
    }
    return backend->keep(backend, memory, image_bytes(&planes), error);
}

bool watermark_keep_on_device(Operation *operation, const Backend *backend, GError **error) {
    const GArray *marks = ((Watermark *)operation)->marks;
    for (guint index = 0; backend->keep && index < marks->len; index++) {
        Mark *mark = &g_array_index(marks, Mark, index);
        if (!(mark->device_planes[backend->index] = keep_planes(&mark->pixels, backend, error)))
            return false;
    }
    return true;
}
