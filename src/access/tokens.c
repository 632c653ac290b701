#include "access/tokens.h"

#include "base/file.h"

#include <gnutls/crypto.h>
#include <string.h>

#define SCHEME "Bearer "

enum { MOST_MEBIBYTES = 1 };

/* Comparing digests hides a token's length too. */
typedef struct {
    unsigned char bytes[32];
} Digest;

static bool make_digest(const char *text, size_t length, Digest *digest) {
    return gnutls_hash_fast(GNUTLS_DIG_SHA256, text, length, digest->bytes) == 0;
}

static bool add_line(Tokens *tokens, const char *line, GError **error) {
    if (!*line || *line == '#' || *line == ';')
        return true;
    if (g_str_has_prefix(line, "//"))
        return fail(error, ERROR_BAD_SETTING,
                    "a token cannot start with //; for a comment, write #");
    size_t length = 0;
    while (g_ascii_isgraph(line[length]) && !strchr("\"'", line[length]))
        length++;
    size_t gap = strspn(line + length, " \t");
    bool stands_alone = !line[length] || (gap > 0 && strchr("#;", line[length + gap]));
    Digest digest;
    if (!stands_alone || !make_digest(line, length, &digest))
        return fail(error, ERROR_BAD_SETTING,
                    "write the token alone, in ASCII, without spaces or quotes");
    g_array_append_val(tokens, digest);
    return true;
}

static bool add_lines(Tokens *tokens, GBytes *file, GError **error) {
    size_t size = 0;
    const char *text = g_bytes_get_data(file, &size);
    g_auto(GStrv) lines = text_split_lines(size ? text : "", size, error);
    if (!lines)
        return false;
    for (int index = 0; lines[index]; index++) {
        if (!add_line(tokens, g_strstrip(lines[index]), error)) {
            g_prefix_error(error, "line %d: ", index + 1);
            return false;
        }
    }
    return tokens->len > 0 ||
           fail(error, ERROR_BAD_SETTING,
                "the file holds no token; add one, as from \"openssl rand -hex 32\"");
}

Tokens *tokens_load(const char *path, GError **error) {
    g_autoptr(GBytes) file = file_read_within(path, MOST_MEBIBYTES, error);
    if (!file) {
        g_prefix_error(error, "token-file: ");
        return NULL;
    }
    g_autoptr(GArray) tokens = g_array_new(false, false, sizeof(Digest));
    if (add_lines(tokens, file, error))
        return g_steal_pointer(&tokens);
    g_prefix_error(error, "token-file: %s, ", path);
    return NULL;
}

static bool holds(const Tokens *tokens, const char *token) {
    Digest given;
    if (!make_digest(token, strcspn(token, " \t"), &given))
        return false;
    bool found = false;
    for (guint index = 0; index < tokens->len; index++)
        found |= gnutls_memcmp(&given, &g_array_index(tokens, Digest, index), sizeof given) == 0;
    return found;
}

bool tokens_check(const Tokens *tokens, const char *authorization, GError **error) {
    if (!authorization || g_ascii_strncasecmp(authorization, SCHEME, strlen(SCHEME)) != 0)
        return fail(error, ERROR_NO_TOKEN,
                    "this server needs a token; send the header \"Authorization: Bearer TOKEN\"");
    return tokens_check_bare(tokens, authorization + strlen(SCHEME), error);
}

bool tokens_check_bare(const Tokens *tokens, const char *token, GError **error) {
    return holds(tokens, token + strspn(token, " \t")) ||
           fail(error, ERROR_BAD_TOKEN,
                "the token is not in this server's token-file; ask its operator for one");
}
