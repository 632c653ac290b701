#include "ctl/results.h"

#include "base/file.h"
#include "base/multipart.h"
#include "ctl/errors.h"
#include "ctl/losses.h"
#include "ctl/publish.h"
#include "ctl/resolved.h"
#include "format/format.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define SHARD_SUFFIX ".tar"

/* A GIF stays one only if it is animated, and an animated AVIF or JPEG XL becomes WebP. */
static void add_likely_suffixes(const json_t *resolved, Format input, GPtrArray *suffixes) {
    resolved_add_suffixes(resolved, FORMATS[format_written_as(input)].name, suffixes);
    if (input == FORMAT_GIF)
        resolved_add_suffixes(resolved, FORMATS[FORMAT_GIF].name, suffixes);
    else if (input == FORMAT_AVIF || input == FORMAT_JXL)
        resolved_add_suffixes(resolved, FORMATS[FORMAT_WEBP].name, suffixes);
}

GPtrArray *results_guess_names(const json_t *resolved, const Item *item) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    if (item->is_copy) {
        g_ptr_array_add(names, g_strdup(item->name));
        return names;
    }
    g_autoptr(GPtrArray) suffixes = g_ptr_array_new_with_free_func(g_free);
    if (item->is_shard) {
        g_ptr_array_add(suffixes, g_strdup(SHARD_SUFFIX));
    } else if (item->kind && item->kind->format) {
        add_likely_suffixes(resolved, format_by_name(item->kind->format), suffixes);
    } else {
        resolved_add_suffixes(resolved, "jpeg", suffixes);
        resolved_add_suffixes(resolved, "png", suffixes);
    }
    for (guint index = 0; index < suffixes->len; index++)
        g_ptr_array_add(names, item_output_name(item, suffixes->pdata[index]));
    return names;
}

/* NULL if the bytes are of no format that prismd writes. */
static const char *extension_of_bytes(const char *bytes, size_t size) {
    const Format format = format_by_content((Encoded){(const uint8_t *)bytes, size});
    return format != FORMAT_NONE && FORMATS[format].is_written ? FORMATS[format].extensions[0]
                                                               : NULL;
}

static bool open_temp(const Run *run, const Item *item, const char *name, TempFile *temp,
                      GError **error) {
    return (run->single ? single_check_output(run->single, item->folder, name, error)
                        : publish_claim(run, item, name, error)) &&
           temp_file_open(temp, item->folder, name, run->single ? NULL : item->status, error);
}

static bool write_output(const Run *run, const Item *item, const char *suffix, TempFile *temp,
                         const char *bytes, size_t size, GError **error) {
    const Single *single = run->single;
    bool is_rendition = strchr(suffix + 1, '.');
    if (single && single->stream >= 0) {
        if (is_rendition)
            return fail(error, ERROR_BAD_SETTING,
                        "renditions are several files; name a file or a folder as the output");
        return write_all(single->stream, bytes, size) || fail_on_file(error, "the output");
    }
    if (!temp->name) {
        g_autofree char *name = single && single->name && !is_rendition
                                    ? g_strdup(single->name)
                                    : item_output_name(item, suffix);
        if (!open_temp(run, item, name, temp, error))
            return false;
    }
    return temp_file_write(temp, bytes, size, error);
}

bool results_stream(const Run *run, const Item *item, TempFile *temp, const char *bytes,
                    size_t size, GError **error) {
    return write_output(run, item, SHARD_SUFFIX, temp, bytes, size, error);
}

bool results_begin(const Run *run, const Item *item, TempFile *temp, const char *bytes, size_t size,
                   GError **error) {
    const char *extension = run->record ? extension_of_bytes(bytes, size) : NULL;
    return !extension || write_output(run, item, extension, temp, bytes, size, error);
}

bool results_finish(Run *run, Item *item, TempFile *temp, GError **error) {
    return temp_file_close(temp, error) && publish_temps(run, item, temp, 1, error);
}

/* `rendition` is empty for a plain result. */
static bool save_part(const Run *run, const Item *item, const char *rendition, const char *bytes,
                      size_t size, GArray *temps, GError **error) {
    const char *extension = extension_of_bytes(bytes, size);
    if (!extension || strpbrk(rendition, "/."))
        return fail(error, ERROR_NOT_FOUND, "%s did not answer with an image; is that prismd?",
                    run->template->client->address);
    g_autofree char *suffix = g_strconcat(*rendition ? "." : "", rendition, extension, NULL);
    TempFile temp = {0};
    const bool is_saved = write_output(run, item, suffix, &temp, bytes, size, error) &&
                          (!temp.name || temp_file_close(&temp, error));
    if (temp.name)
        g_array_append_val(temps, temp);
    return is_saved;
}

bool results_save(Run *run, Item *item, const char *type, const GString *reply, GError **error) {
    g_autoptr(GArray) temps = g_array_new(false, false, sizeof(TempFile));
    g_array_set_clear_func(temps, (GDestroyNotify)temp_file_clear);
    Multipart form = {0};
    if (!multipart_is_declared(type)) {
        if (!save_part(run, item, "", reply->str, reply->len, temps, error))
            return false;
    } else if (!multipart_open(&form, type, reply->str, reply->len, error)) {
        return false;
    } else if (!form.next) {
        return fail(error, ERROR_BAD_REQUEST, "the reply holds no rendition");
    }
    g_autoptr(GArray) losses = g_array_new(false, false, sizeof(Dropped));
    while (form.next) {
        const char *headers = form.next;
        Part part;
        if (!multipart_read(&form, &part, error) ||
            !save_part(run, item, part.name, part.data, part.size, temps, error))
            return false;
        const Dropped dropped = losses_in_headers(headers, (size_t)(part.data - headers));
        g_array_append_val(losses, dropped);
    }
    if (!publish_temps(run, item, (TempFile *)(void *)temps->data, temps->len, error))
        return false;
    for (guint index = 0; index < losses->len; index++)
        losses_count(run, item, g_array_index(losses, Dropped, index));
    return true;
}

static bool copy_bytes(const Run *run, int input, TempFile *temp, GError **error) {
    char block[1 << 16];
    while (!run_is_stopped(run)) {
        const ssize_t count = read(input, block, sizeof block);
        if (count <= 0)
            return count == 0 || fail(error, ERROR_BAD_REQUEST, "%s", g_strerror(errno));
        if (!temp_file_write(temp, block, (size_t)count, error))
            return false;
    }
    return false;
}

bool results_copy(Run *run, Item *item, GError **error) {
    if (run_is_stopped(run) || !folder_open(item->folder, run->record, error))
        return false;
    const int input = item_open(item, error);
    if (input < 0)
        return false;
    g_auto(TempFile) temp = {0};
    const bool is_written =
        open_temp(run, item, item->name, &temp, error) && copy_bytes(run, input, &temp, error);
    close(input);
    return is_written && results_finish(run, item, &temp, error);
}
