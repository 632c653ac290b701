#include "imaginary/signature.h"

#include "base/query.h"
#include "signing/signer.h"

#include <string.h>

typedef struct {
    char *key, *value;
} DecodedPair;

static void clear_pair(void *element) {
    DecodedPair *pair = element;
    g_free(pair->key);
    g_free(pair->value);
}

static int compare_keys(const void *left, const void *right) {
    return strcmp(((const DecodedPair *)left)->key, ((const DecodedPair *)right)->key);
}

/* Unlike query_decode, it keeps the spaces at the ends, which are signed too. */
static char *decode(Span span) {
    g_autofree char *raw = g_strndup(span.start, (size_t)(span.end - span.start));
    return g_uri_unescape_string(g_strdelimit(raw, "+", ' '), NULL);
}

/* As Go does. */
static void append_escaped(GString *text, const char *word) {
    const size_t start = text->len;
    g_string_append_uri_escaped(text, word, " ", false);
    g_strdelimit(text->str + start, " ", '+');
}

static bool append_sorted(GString *text, const char *query) {
    g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(DecodedPair));
    g_array_set_clear_func(pairs, clear_pair);
    for (QueryPair raw; query_next(&query, &raw);) {
        if (query_key_is(&raw, "sign"))
            continue;
        const DecodedPair pair = {decode(raw.key), decode(raw.value)};
        g_array_append_val(pairs, pair);
        if (!pair.key || !pair.value)
            return false;
    }
    g_array_sort(pairs, compare_keys);
    for (guint index = 0; index < pairs->len; index++) {
        const DecodedPair *pair = &g_array_index(pairs, DecodedPair, index);
        append_escaped(g_string_append(text, index > 0 ? "&" : ""), pair->key);
        append_escaped(g_string_append_c(text, '='), pair->value);
    }
    return true;
}

bool imaginary_signature_check(GBytes *key, const char *path, const char *query,
                               const char *signature, GError **error) {
    g_autoptr(GString) text = g_string_new(path);
    g_autofree char *right = append_sorted(text, query)
                                 ? signature_new(key, NULL, text->str, SIGNATURE_MAX_BYTES)
                                 : NULL;
    return (right && signature_matches(right, signature)) ||
           fail(error, ERROR_FORBIDDEN_URL,
                "sign does not match; sign the whole path and then the sorted query with this "
                "server's imaginary-sign-key");
}
