/* A libFuzzer target for multipart bodies. The input's first line is the Content-Type, and the rest
 * is the body. Parts lie in order inside the body, and any bytes survive being sent as a file. */
#include "routes/form.h"
#include "base/multipart.h"
#include "tests/fuzz/text.h"

#define BOUNDARY "kY3-boundary"

static void check_inside(const void *data, size_t size, const void *start, const void *end) {
    g_assert(data >= start && (const char *)data + size <= (const char *)end);
}

static void check_parts(const char *content_type, const char *body, size_t size) {
    Multipart reader;
    g_autoptr(GError) error = NULL;
    bool sound = multipart_open(&reader, content_type, body, size, &error);
    for (const char *passed = body; sound && reader.next;) {
        const char *headers = reader.next;
        g_assert(headers >= passed);
        Part part;
        sound = multipart_read(&reader, &part, &error);
        if (sound) {
            check_inside(part.data, part.size, headers + 1, body + size);
            g_assert(memchr(part.name, '\0', sizeof part.name));
            passed = part.data + part.size;
        }
    }
    check_verdict(sound, error);
}

static void check_form(const char *content_type, Encoded body) {
    Form form;
    g_autoptr(GError) error = NULL;
    const bool sound = form_read(content_type, body, &form, &error);
    check_verdict(sound, error);
    if (!sound)
        return;
    if (form.pipeline)
        check_inside(form.pipeline, form.pipeline_length, body.data, body.data + body.size);
    for (int32_t index = 0; index < form.file_count; index++) {
        const Encoded file = form.files[index].bytes;
        check_inside(file.data, file.size, body.data, body.data + body.size);
        g_assert(!form.pipeline || form.pipeline + form.pipeline_length < (const char *)file.data ||
                 form.pipeline > (const char *)file.data + file.size);
    }
    Encoded image;
    const bool has_image = form_hand_out(&form, NULL, &image, &error);
    check_verdict(has_image, error);
    g_assert(!has_image || image.size > 0);
}

static void check_round_trip(Encoded file, const char *line_end) {
    if (file.size == 0 || memmem(file.data, file.size, "--" BOUNDARY, strlen("--" BOUNDARY)))
        return;
    g_autoptr(GString) body = g_string_new(NULL);
    g_string_printf(body, "--" BOUNDARY "%sContent-Disposition: form-data; filename=a%s%s",
                    line_end, line_end, line_end);
    g_string_append_len(body, (const char *)file.data, (gssize)file.size);
    g_string_append_printf(body, "%s--" BOUNDARY "--", line_end);
    Form form;
    if (!form_read("multipart/form-data; boundary=" BOUNDARY,
                   (Encoded){(const uint8_t *)body->str, body->len}, &form, NULL))
        g_error("a sound form is refused");
    g_assert_cmpmem(form.files->bytes.data, form.files->bytes.size, file.data, file.size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    check_round_trip((Encoded){data, size}, size % 2 ? "\r\n" : "\n");
    const uint8_t *feed = memchr(data, '\n', size);
    if (!feed)
        return 0;
    g_autofree char *content_type = g_strndup((const char *)data, (size_t)(feed - data));
    /* In a block of its own, so that the sanitizer sees a read before its start. */
    const size_t body_size = size - (size_t)(feed + 1 - data);
    g_autofree uint8_t *body = g_memdup2(feed + 1, body_size);
    check_form(content_type, (Encoded){body, body_size});
    if (body)
        check_parts(content_type, (const char *)body, body_size);
    return 0;
}
