#include "http/headers.h"

#include <string.h>

/* How the headers say that the body ends. */
typedef struct {
    bool has_length, chunked, invalid;
    guint64 length;
} Framing;

static enum MHD_Result note_framing(void *closure, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                    const char *name, const char *value) {
    Framing *framing = closure;
    if (g_ascii_strcasecmp(name, MHD_HTTP_HEADER_CONTENT_LENGTH) == 0) {
        guint64 length = 0;
        framing->invalid |= !g_ascii_string_to_unsigned(value, 10, 0, G_MAXUINT64, &length, NULL) ||
                            (framing->has_length && length != framing->length);
        framing->has_length = true;
        framing->length = length;
    } else if (g_ascii_strcasecmp(name, MHD_HTTP_HEADER_TRANSFER_ENCODING) == 0) {
        framing->invalid |= framing->chunked || g_ascii_strcasecmp(value, "chunked") != 0;
        framing->chunked = true;
    }
    framing->invalid |= framing->chunked && framing->has_length;
    return MHD_YES;
}

bool headers_read_length(const Request *request, uint64_t *length, GError **error) {
    Framing framing = {0};
    MHD_get_connection_values(request->connection, MHD_HEADER_KIND, note_framing, &framing);
    *length = framing.length;
    return !framing.invalid ||
           fail(error, ERROR_BAD_REQUEST,
                "the body's length is unclear; send either one Content-Length or "
                "Transfer-Encoding: chunked");
}

bool headers_expect_continue(const Request *request) {
    const char *expectation = request_header(request, MHD_HTTP_HEADER_EXPECT);
    return expectation && g_ascii_strcasecmp(expectation, "100-continue") == 0;
}

const char *headers_find_id(const Request *request) {
    const char *id = request_header(request, "X-Request-Id");
    size_t length = id ? strspn(id, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.:") : 0;
    return length > 0 && length <= REQUEST_ID_MAX_LENGTH && !id[length] ? id : NULL;
}
