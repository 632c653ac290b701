#include "signing/signer.h"

#include "base/base64url.h"
#include "base/file.h"

#include <gnutls/gnutls.h>
#include <string.h>

enum { MOST_MEBIBYTES = 1 };

/* NULL unless the text is pairs of hex digits. */
static GBytes *decode_hex(const char *text) {
    const size_t length = strlen(text);
    if (length % 2 == 1 || strspn(text, G_CSET_DIGITS "abcdefABCDEF") != length)
        return NULL;
    uint8_t *bytes = g_malloc(length / 2);
    for (size_t index = 0; index < length / 2; index++)
        bytes[index] = (uint8_t)(g_ascii_xdigit_value(text[2 * index]) * 16 +
                                 g_ascii_xdigit_value(text[2 * index + 1]));
    return g_bytes_new_take(bytes, length / 2);
}

/* Quotes come along from a shell script or an env file, and are no part of any secret. */
static char **split_list(const char *list) {
    return g_strsplit_set(list ? list : "", ", \t\r\n\"'", -1);
}

static bool add_secrets(GPtrArray *secrets, const char *list, GError **error) {
    g_auto(GStrv) words = split_list(list);
    for (char **word = words; *word && **word != '#'; word++) {
        if (!**word)
            continue;
        GBytes *secret = decode_hex(*word);
        if (!secret)
            return fail(error, ERROR_BAD_SETTING,
                        "entry %u is not pairs of hex digits, as from \"openssl rand -hex 32\"",
                        secrets->len + 1);
        g_ptr_array_add(secrets, secret);
    }
    return true;
}

static bool add_file(GPtrArray *secrets, const char *path, GError **error) {
    g_autoptr(GBytes) file = file_read_within(path, MOST_MEBIBYTES, error);
    if (!file)
        return false;
    size_t size = 0;
    const char *text = g_bytes_get_data(file, &size);
    g_auto(GStrv) lines = text_split_lines(size ? text : "", size, error);
    for (char **line = lines; line && *line; line++) {
        if (!add_secrets(secrets, *line, error))
            return false;
    }
    return lines != NULL;
}

/* A setting that holds nothing is refused, since it would turn signatures off unnoticed. */
static bool load_secrets(GPtrArray *secrets, const char *name, const char *list, const char *path,
                         GError **error) {
    if (list && path)
        return fail(error, ERROR_BAD_SETTING, "%s and %s-file are both set; keep one", name, name);
    if (!list && !path)
        return true;
    if ((list ? add_secrets(secrets, list, error) : add_file(secrets, path, error)) &&
        (secrets->len > 0 ||
         fail(error, ERROR_BAD_SETTING, "it is empty; add what \"openssl rand -hex 32\" prints")))
        return true;
    g_prefix_error(error, "%s%s: ", name, path ? "-file" : "");
    return false;
}

bool signer_load(Signer *signer, const Settings *settings, GError **error) {
    *signer = (Signer){.keys = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
                       .salts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
                       .trusted = split_list(settings->sign_trusted),
                       .size = (size_t)settings->sign_size};
    if (!load_secrets(signer->keys, "sign-key", settings->sign_key, settings->sign_key_file,
                      error) ||
        !load_secrets(signer->salts, "sign-salt", settings->sign_salt, settings->sign_salt_file,
                      error))
        return false;
    if (signer->keys->len != signer->salts->len)
        return fail(error, ERROR_BAD_SETTING,
                    "sign-key has %u and sign-salt has %u; give a salt for each key",
                    signer->keys->len, signer->salts->len);
    return signer_has_keys(signer) || !settings->sign_trusted ||
           fail(error, ERROR_BAD_SETTING,
                "sign-trusted guards nothing while any signature passes; set sign-key too");
}

void signer_clear(Signer *signer) {
    g_clear_pointer(&signer->keys, g_ptr_array_unref);
    g_clear_pointer(&signer->salts, g_ptr_array_unref);
    g_clear_pointer(&signer->trusted, g_strfreev);
}

char *signature_new(GBytes *key, GBytes *salt, const char *text, size_t size) {
    g_autoptr(GHmac) hmac =
        g_hmac_new(G_CHECKSUM_SHA256, g_bytes_get_data(key, NULL), g_bytes_get_size(key));
    if (salt)
        g_hmac_update(hmac, g_bytes_get_data(salt, NULL), (gssize)g_bytes_get_size(salt));
    g_hmac_update(hmac, (const guchar *)text, -1);
    uint8_t digest[SIGNATURE_MAX_BYTES];
    g_hmac_get_digest(hmac, digest, &(size_t){sizeof digest});
    return base64url_encode(digest, size);
}

bool signature_matches(const char *right, const char *given) {
    const size_t length = strlen(right);
    return length > 0 && strlen(given) == length && gnutls_memcmp(right, given, length) == 0;
}

char *signer_sign(const Signer *signer, guint index, const char *text) {
    return signature_new(signer->keys->pdata[index], signer->salts->pdata[index], text,
                         signer->size);
}

bool signer_verifies(const Signer *signer, const char *signature, const char *text) {
    bool passes = false;
    for (guint index = 0; index < signer->keys->len; index++) {
        g_autofree char *right = signer_sign(signer, index, text);
        passes |= signature_matches(right, signature);
    }
    return passes;
}

bool signer_trusts(const Signer *signer, const char *signature) {
    bool passes = false;
    for (char **trusted = signer->trusted; *trusted; trusted++)
        passes |= signature_matches(*trusted, signature);
    return passes;
}
