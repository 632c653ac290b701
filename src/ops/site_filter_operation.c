#include "ops/site_filter_operation.h"

#include "base/file.h"
#include "ops/site_filter_declaration.h"

#include <string.h>

G_STATIC_ASSERT((int)SITE_FILTER_MAX_ARGUMENTS < (int)ARGUMENTS_MAX);

Step site_filter_operation_step(const SiteFilterOperation *operation, int32_t device,
                                const float *numbers) {
    SiteFilter filter = operation->settled;
    filter.variant = operation->loaded[device].variant;
    filter.worst_unit_work = operation->loaded[device].worst_unit_work;
    memcpy(filter.arguments, numbers, sizeof filter.arguments);
    if (operation->radius_argument != RADIUS_IS_FIXED)
        filter.radius = (int32_t)numbers[operation->radius_argument];
    return (Step){.primitive = PRIMITIVE_SITE_FILTER, .site_filter = filter};
}

/* With a GPU, a job is planned for the CPU only if the GPU is lost or too small for it. */
static bool check_is_on_gpu(const SiteFilterOperation *operation, const Canvas *canvas,
                            GError **error) {
    if (!operation->loaded[0].backend)
        return fail(error, ERROR_NOT_IMPLEMENTED,
                    "site filters run only on a GPU, and this daemon uses the CPU back end; "
                    "prismd --check says why");
    if (canvas->on_device)
        return true;
    if (*operation->device_lost)
        return fail(error, ERROR_DEVICE,
                    "site filters run only on the GPU, which has failed; try again shortly");
    return fail(error, ERROR_IMAGE_TOO_LARGE,
                "site filters run only on the GPU, and this job does not fit in its memory; send "
                "a smaller image, or raise device-memory");
}

static bool lower(const Operation *self, Canvas *canvas, const Value *values, GError **error) {
    const SiteFilterOperation *operation = (const SiteFilterOperation *)self;
    if (!check_is_on_gpu(operation, canvas, error))
        return false;
    float numbers[SITE_FILTER_MAX_ARGUMENTS] = {0};
    for (int32_t i = 0; i < operation->argument_count; i++) {
        bool whole = operation->arguments[i].type == ARGUMENT_INTEGER;
        numbers[i] = (float)(whole ? values[i].integer : values[i].number);
    }
    PreparedStep filter = {site_filter_operation_step(operation, canvas->device, numbers), NULL};
    if (self->arguments.count > operation->argument_count)
        filter.step.site_filter.border = (Border)values[operation->argument_count].keyword;
    if (operation->settled.premultiplied)
        canvas_premultiply(canvas);
    else
        canvas_straighten(canvas);
    canvas_run_step(canvas, &filter, canvas->width, canvas->height);
    return true;
}

static void list_arguments(SiteFilterOperation *operation) {
    int32_t count = operation->argument_count;
    if (operation->radius_argument != RADIUS_IS_FIXED || operation->settled.radius > 0)
        operation->arguments[count++] = (Argument)BORDER_ARGUMENT;
    operation->operation.arguments = (Arguments){operation->arguments, count};
}

/* Puts the struct of arguments before the file's lines, and the kernel after them. All of it is
 * given a line of the file, so that the compiler's complaints are too. */
static void write_code(SiteFilterOperation *operation, char **lines,
                       const int32_t *argument_lines) {
    g_autoptr(GString) code =
        g_string_new("#include \"kernels/site_filter/run.cuh\"\nstruct Arguments {\n");
    g_autoptr(GString) values = g_string_new(NULL);
    for (int32_t i = 0; i < operation->argument_count; i++) {
        const Argument *argument = &operation->arguments[i];
        const char *type = argument->type == ARGUMENT_INTEGER ? "int" : "float";
        g_string_append_printf(code, "#line %d \"" SITE_FILE_NAME "\"\n%s %s;\n", argument_lines[i],
                               type, argument->name);
        g_string_append_printf(values, "%s(numbers[%d]), ", type, i);
    }
    g_autofree char *text = g_strchomp(g_strjoinv("\n", lines));
    guint last_line = g_strv_length(lines);
    while (last_line > 1 && !*lines[last_line - 1])
        last_line--;
    g_string_append_printf(code,
                           "};\n#line 1 \"" SITE_FILE_NAME "\"\n%s\n\n#line %u \"" SITE_WRAPPER_NAME
                           "\"\nPRISMD_KERNEL(%s)\n",
                           text, last_line, values->str);
    operation->code = g_string_chunk_insert(operation->strings, code->str);
}

static bool read_file(SiteFilterOperation *operation, GError **error) {
    size_t length = 0;
    const char *text = g_bytes_get_data(operation->file, &length);
    g_auto(GStrv) lines = text_split_lines(length ? text : "", length, error);
    int32_t argument_lines[SITE_FILTER_MAX_ARGUMENTS];
    if (!lines || !site_filter_read_declarations(operation, lines, argument_lines, error))
        return false;
    list_arguments(operation);
    write_code(operation, lines, argument_lines);
    return true;
}

SiteFilterOperation *site_filter_operation_new(const char *name, const char *path, GBytes *file,
                                               GError **error) {
    g_autoptr(SiteFilterOperation) operation = g_atomic_rc_box_new0(SiteFilterOperation);
    operation->strings = g_string_chunk_new(g_bytes_get_size(file) + 1);
    operation->operation =
        (Operation){.name = g_string_chunk_insert(operation->strings, name), .lower_own = lower};
    operation->path = g_string_chunk_insert(operation->strings, path);
    operation->file = g_bytes_ref(file);
    if (read_file(operation, error))
        return g_steal_pointer(&operation);
    g_prefix_error(error, "%s, ", path);
    return NULL;
}

SiteFilterOperation *site_filter_operation_ref(SiteFilterOperation *operation) {
    return g_atomic_rc_box_acquire(operation);
}

static void clear(void *box) {
    SiteFilterOperation *operation = box;
    for (int32_t device = 0; device < MAX_DEVICES; device++) {
        const LoadedFilter *loaded = &operation->loaded[device];
        if (loaded->backend)
            loaded->backend->unload_filter(loaded->backend, loaded->variant);
    }
    g_string_chunk_free(operation->strings);
    g_bytes_unref(operation->file);
}

void site_filter_operation_unref(SiteFilterOperation *operation) {
    if (operation)
        g_atomic_rc_box_release_full(operation, clear);
}
