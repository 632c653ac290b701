#include "base/multipart.h"

#include <string.h>

enum { MAX_HEADER_BYTES = 16 << 10, STRIDE_BYTES = 4 << 20 };

static bool starts_with(const char *text, const char *prefix) {
    return g_ascii_strncasecmp(text, prefix, strlen(prefix)) == 0;
}

/* Reads a bare or quoted value into `value`, and returns what follows it. */
static const char *read_value(const char *text, GString *value) {
    g_string_truncate(value, 0);
    text += strspn(text, " \t");
    if (*text != '"') {
        size_t length = strcspn(text, "; \t");
        g_string_append_len(value, text, (gssize)length);
        return text + length;
    }
    for (text++; *text && *text != '"'; text++) {
        if (*text == '\\' && (text[1] == '"' || text[1] == '\\'))
            text++;
        g_string_append_c(value, *text);
    }
    return text;
}

/* The value of a parameter in a header such as `form-data; name="image"`, or NULL. */
static char *header_parameter(const char *header, const char *name) {
    g_autoptr(GString) value = g_string_new(NULL);
    for (const char *next = strchr(header, ';'); next; next = strchr(next, ';')) {
        next += strspn(next, "; \t");
        size_t length = strcspn(next, "=; \t");
        bool wanted = length == strlen(name) && starts_with(next, name);
        next += length;
        next += strspn(next, " \t");
        if (*next != '=')
            continue;
        next = read_value(next + 1, value);
        if (wanted)
            return g_strdup(value->str);
    }
    return NULL;
}

/* `after` follows the text of a boundary. If that makes a whole delimiter, moves past it. */
static bool pass_delimiter(Multipart *reader, const char *after) {
    bool closing = reader->end - after >= 2 && after[0] == '-' && after[1] == '-';
    if (closing)
        after += 2;
    while (after < reader->end && (*after == ' ' || *after == '\t' || *after == '\r'))
        after++;
    if (after < reader->end ? *after != '\n' : !closing)
        return false;
    reader->crlf = after[-1] == '\r';
    reader->next = closing ? NULL : after + 1;
    return true;
}

/* Moves past the next delimiter. Returns the line feed that starts it, or NULL if there is none. */
static const char *find_delimiter(Multipart *reader, const char *from) {
    size_t length = strlen(reader->delimiter);
    for (;;) {
        if (reader->passed)
            reader->passed(reader->context, from);
        const size_t rest = (size_t)(reader->end - from), span = MIN(rest, STRIDE_BYTES + length);
        const char *found = memmem(from, span, reader->delimiter, length);
        if (found ? pass_delimiter(reader, found + length) : span == rest)
            return found;
        from = found ? found + length : from + STRIDE_BYTES;
    }
}

bool multipart_is_declared(const char *content_type) {
    return content_type && starts_with(content_type, "multipart/");
}

bool multipart_open(Multipart *reader, const char *content_type, const char *body, size_t size,
                    GError **error) {
    *reader = (Multipart){0};
    return multipart_start(reader, content_type, body, size, error);
}

bool multipart_start(Multipart *reader, const char *content_type, const char *body, size_t size,
                     GError **error) {
    g_autofree char *boundary = header_parameter(content_type, "boundary");
    if (!boundary || !*boundary || strlen(boundary) > MULTIPART_MAX_BOUNDARY)
        return fail(error, ERROR_BAD_REQUEST,
                    "the multipart Content-Type has no usable boundary; let the HTTP client write "
                    "that header itself");
    reader->end = body + size;
    g_snprintf(reader->delimiter, sizeof reader->delimiter, "\n--%s", boundary);

    /* At the very start, a delimiter needs no line feed before it. */
    size_t length = strlen(reader->delimiter) - 1;
    if (size >= length && memcmp(body, reader->delimiter + 1, length) == 0 &&
        pass_delimiter(reader, body + length))
        return true;
    return find_delimiter(reader, body) ||
           fail(error, ERROR_BAD_REQUEST,
                "the multipart body lacks the boundary \"%s\" that Content-Type names; let the "
                "HTTP client write that header itself",
                boundary);
}

/* `encoded` is RFC 8187's form, as in utf-8''caf%C3%A9.jpg. Either may be NULL. */
static void set_filename(Part *part, const char *plain, const char *encoded) {
    const char *language = encoded ? strchr(encoded, '\'') : NULL;
    const char *text = language ? strchr(language + 1, '\'') : NULL;
    g_autofree char *decoded = text ? g_uri_unescape_string(text + 1, NULL) : NULL;
    g_autoptr(GString) name = g_string_new(decoded ? decoded : plain);
    /* Browsers and curl escape a quote in this way, but not a percent sign. */
    if (!decoded)
        g_string_replace(name, "%22", "\"", 0);
    g_strlcpy(part->filename, name->str, sizeof part->filename);
    part->has_filename = plain || encoded;
}

static bool read_header(const char *header, Part *part, GError **error) {
    if (starts_with(header, "Content-Disposition:")) {
        g_autofree char *name = header_parameter(header, "name");
        g_autofree char *filename = header_parameter(header, "filename");
        g_autofree char *encoded_filename = header_parameter(header, "filename*");
        g_strlcpy(part->name, name ? name : "", sizeof part->name);
        set_filename(part, filename, encoded_filename);
    } else if (starts_with(header, "Content-Transfer-Encoding:") &&
               (strcasestr(header, "base64") || strcasestr(header, "quoted-printable"))) {
        return fail(error, ERROR_BAD_REQUEST, "a part has \"%.80s\"; send its bytes as they are",
                    header);
    }
    return true;
}

/* Returns the line feed of the empty line that ends the headers. */
static const char *read_headers(const Multipart *reader, Part *part, GError **error) {
    const char *limit = reader->next + MIN(reader->end - reader->next, MAX_HEADER_BYTES);
    g_autoptr(GString) header = g_string_new(NULL);
    for (const char *line = reader->next;;) {
        const char *feed = memchr(line, '\n', (size_t)(limit - line));
        if (!feed) {
            fail(error, ERROR_BAD_REQUEST,
                 "a multipart part's headers do not end, or the closing boundary lacks its "
                 "\"--\"; send the whole form");
            return NULL;
        }
        gssize length = feed - line - (feed > line && feed[-1] == '\r');
        bool continues_header = *line == ' ' || *line == '\t';
        if (!continues_header) {
            if (!read_header(header->str, part, error))
                return NULL;
            g_string_truncate(header, 0);
        }
        if (length == 0)
            return feed;
        g_string_append_len(header, line, length);
        line = feed + 1;
    }
}

bool multipart_read(Multipart *reader, Part *part, GError **error) {
    *part = (Part){0};
    bool crlf = reader->crlf;
    const char *empty_line = read_headers(reader, part, error);
    if (!empty_line)
        return false;
    const char *stop = find_delimiter(reader, empty_line);
    if (!stop)
        return fail(error, ERROR_BAD_REQUEST,
                    "the multipart body ends before its closing boundary; send the whole form");
    if (crlf && stop[-1] == '\r')
        stop--;
    part->data = empty_line + 1;
    part->size = stop > part->data ? (size_t)(stop - part->data) : 0;
    return true;
}
