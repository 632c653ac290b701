#include "signing/signed_url.h"

#include "base/query.h"

#include <inttypes.h>
#include <string.h>

#define MARK "&signature="

/* The year 5138. Read as milliseconds, it is long past. */
static const int64_t LATEST_EXPIRY = INT64_C(100000000000);

/* The second is what is left of a URL that was escaped for HTML once too often. */
static bool is_signature(const QueryPair *pair) {
    return query_key_is(pair, "signature") || query_key_is(pair, "amp;signature");
}

bool signed_url_is_meant(const char *query) {
    for (QueryPair pair; query_next(&query, &pair);) {
        if (is_signature(&pair))
            return true;
    }
    return false;
}

static bool read_expiry(Span value, int64_t now, int64_t *expires_at, GError **error) {
    if (*expires_at)
        return fail(error, ERROR_BAD_REQUEST, "expires is given twice; keep one");
    g_autofree char *text = query_decode_new(value, ERROR_BAD_REQUEST, error);
    if (!text)
        return false;
    if (!g_ascii_string_to_signed(text, 10, 0, LATEST_EXPIRY, expires_at, NULL))
        return fail(error, ERROR_BAD_REQUEST,
                    "expires takes whole seconds since 1970, not milliseconds or a date, and it is "
                    "\"%.40s\"",
                    text);
    return *expires_at >= now ||
           fail(error, ERROR_FORBIDDEN_URL, "the URL expired %" PRId64 " s ago; get a new one",
                now - *expires_at);
}

static bool read_query(const char *query, int64_t now, SignedUrl *url, GError **error) {
    g_autoptr(GString) rest = g_string_new(NULL);
    for (QueryPair pair; query_next(&query, &pair);) {
        if (is_signature(&pair))
            return fail(error, ERROR_FORBIDDEN_URL, "signature is given twice; sign the URL once");
        if (!query_key_is(&pair, "expires"))
            query_append(rest, &pair);
        else if (!read_expiry(pair.value, now, &url->expires_at, error))
            return false;
    }
    url->query = g_string_free(g_steal_pointer(&rest), false);
    return true;
}

bool signed_url_open(const Signer *signer, const char *target, int64_t now, SignedUrl *url,
                     GError **error) {
    *url = (SignedUrl){0};
    if (!signer_has_keys(signer))
        return fail(error, ERROR_FORBIDDEN_URL,
                    "the URL has a signature, but this server has no sign-key to check it with");
    const char *query = strchr(target, '?'), *mark = query ? strrchr(query, '&') : NULL;
    if (!mark || !g_str_has_prefix(mark, MARK))
        return fail(error, ERROR_FORBIDDEN_URL,
                    strstr(target, "&amp;")
                        ? "the URL has &amp; in place of &; escape it for HTML only once"
                        : "a signed URL ends with " MARK "SIGNATURE, and nothing may follow that");
    g_autofree char *text = g_strndup(target, (size_t)(mark - target));
    if (!signer_verifies(signer, mark + strlen(MARK), text))
        return fail(error, ERROR_FORBIDDEN_URL,
                    "the signature does not match; sign the path and the query before &signature, "
                    "exactly as they are sent, with this server's key and salt");
    return read_query(text + (query - target) + 1, now, url, error);
}

char *signed_url_new(const Signer *signer, const char *target) {
    g_autofree char *signature = signer_sign(signer, 0, target);
    return g_strconcat(target, MARK, signature, NULL);
}
