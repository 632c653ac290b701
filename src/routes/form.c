#include "routes/form.h"

#include "pipeline/seconds.h"

#include <limits.h>
#include <string.h>

static bool is_named(const Part *part, const char *name) {
    return g_ascii_strcasecmp(part->name, name) == 0;
}

/* What curl sends for -F image=photo.jpg. */
static bool holds_a_path(const Part *part) {
    return !part->has_filename && part->size > 0 && part->size < PATH_MAX &&
           g_utf8_validate_len(part->data, part->size, NULL) &&
           !memchr(part->data, '\n', part->size);
}

static void add_file(Form *form, const char *name, Encoded bytes) {
    FormFile *file = &form->files[form->file_count++];
    g_strlcpy(file->name, name, sizeof file->name);
    file->bytes = bytes;
}

static bool refuse_extra_file(const char *name, GError **error) {
    return fail(
        error, ERROR_BAD_REQUEST,
        "the form has a second file, \"%s\", that no operation names; send one image in each "
        "request",
        name);
}

static bool take_part(Form *form, const Part *part, GError **error) {
    if (is_named(part, "pipeline")) {
        if (form->pipeline)
            return fail(error, ERROR_BAD_REQUEST, "the form has two pipeline parts; send one");
        form->pipeline = part->data;
        form->pipeline_length = part->size;
        return true;
    }

    Encoded bytes = {(const uint8_t *)part->data, part->size};
    if (!part->has_filename && !is_named(part, "image") && !is_named(part, "file") &&
        !format_recognises(bytes))
        return fail(
            error, ERROR_BAD_REQUEST,
            "the form has an unknown field \"%s\"; send one file, as with curl -F "
            "image=@photo.jpg, and put options in the query or in a part named \"pipeline\"",
            part->name);
    if (holds_a_path(part))
        return fail(error, ERROR_UNKNOWN_FORMAT,
                    "the field \"%s\" holds text, not an image; curl needs an @ before the file's "
                    "name, as in -F %s=@photo.jpg",
                    part->name, part->name);
    if (form->file_count == G_N_ELEMENTS(form->files))
        return refuse_extra_file(part->name, error);
    add_file(form, part->name, bytes);
    return true;
}

static bool read_parts(const char *content_type, Encoded body, Form *form, GError **error) {
    Multipart reader;
    if (!multipart_open(&reader, content_type, (const char *)body.data, body.size, error))
        return false;
    while (reader.next) {
        Part part;
        if (!multipart_read(&reader, &part, error) || !take_part(form, &part, error))
            return false;
    }
    /* A browser sends an untouched text field as an empty part. */
    if (form->pipeline_length == 0)
        form->pipeline = NULL;
    return true;
}

static bool is_form(const char *content_type, Encoded body) {
    return multipart_is_declared(content_type) && !format_recognises(body);
}

bool form_read(const char *content_type, Encoded body, Form *form, GError **error) {
    *form = (Form){0};
    if (body.size == 0)
        return fail(error, ERROR_EMPTY_BODY,
                    "the body is empty; send the image, as with curl --data-binary @photo.jpg");
    if (is_form(content_type, body))
        return read_parts(content_type, body, form, error);
    add_file(form, "", body);
    return true;
}

bool form_read_beside_source(const char *content_type, Encoded body, Form *form, GError **error) {
    *form = (Form){0};
    if (body.size == 0)
        return true;
    if (is_form(content_type, body))
        return read_parts(content_type, body, form, error);
    if (format_recognises(body)) {
        add_file(form, "", body);
    } else {
        form->pipeline = (const char *)body.data;
        form->pipeline_length = body.size;
    }
    return true;
}

bool form_hand_out(const Form *form, Pipeline *pipeline, Encoded *image, GError **error) {
    const FormFile *first = NULL, *extra = NULL;
    for (const FormFile *file = form->files; file < form->files + form->file_count; file++) {
        Second *second = pipeline_find_second(pipeline, file->name);
        if (second &&
            !second_give(second, g_bytes_new_static(file->bytes.data, file->bytes.size), error))
            return false;
        if (!second)
            *(first ? &extra : &first) = file;
    }
    if (!pipeline_check_seconds(pipeline, error))
        return false;
    const bool is_one_too_many = image ? extra != NULL : first && first->bytes.size > 0;
    if (is_one_too_many && (!pipeline_check_not_watermark(pipeline, first->name, error) ||
                            (extra && !pipeline_check_not_watermark(pipeline, extra->name, error))))
        return false;
    if (!image)
        return !is_one_too_many ||
               fail(error, ERROR_BAD_REQUEST,
                    "the request has both a source and an image in its body; send one of them");
    /* Either may be the one that was meant for an operation. */
    if (extra)
        return fail(error, ERROR_BAD_REQUEST,
                    "the form has two files, \"%s\" and \"%s\", that no operation names; send one "
                    "image in each request, or name the other in an operation",
                    first->name, extra->name);
    *image = first ? first->bytes : (Encoded){0};
    return image->size > 0 ||
           fail(error, ERROR_EMPTY_BODY,
                "the form has no file part%s, or an empty one; attach the image, as with curl -F "
                "image=@photo.jpg",
                pipeline_second(pipeline, 0) ? " beside the second image" : "");
}
