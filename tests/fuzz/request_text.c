/* A libFuzzer target for the small readers of a request's text: the censor, queries, signed URLs,
 * Host, and the sniffing of raw sources. */
#include "access/hosts.h"
#include "base/censor.h"
#include "base/query.h"
#include "routes/media_type.h"
#include "signing/signed_url.h"
#include "tests/fuzz/text.h"

#define SECRET "kY3secret"

/* Whatever comes before and after it, and however often it is encoded. */
static void check_password_is_hidden(const char *text, size_t size) {
    if (strstr(text, SECRET))
        return;
    const char *url =
        size % 2 ? "&u=https://a:" SECRET "@b/" : "&u=https%3A%2F%2Fa%3A" SECRET "%40b";
    g_autofree char *line = g_strconcat(text, url, text, NULL);
    g_autofree char *shown = censor_urls(line);
    g_assert(!strstr(shown, SECRET));
}

static void check_pairs_decode_as_in_glib(const char *query) {
    for (QueryPair pair; query_next(&query, &pair);) {
        g_autofree char *raw =
            g_strndup(pair.value.start, (size_t)(pair.value.end - pair.value.start));
        g_autofree char *expected = g_uri_unescape_string(g_strdelimit(raw, "+", ' '), NULL);
        g_autofree char *value = query_decode_new(pair.value, ERROR_BAD_REQUEST, NULL);
        g_assert_cmpstr(value, ==, expected ? g_strstrip(expected) : NULL);
    }
}

/* As it stands the query is never signed. Once it is, it opens or is refused with a reason, and
 * nothing can be added to it. */
static void check_signing(const char *query) {
    static Signer signer;
    if (!signer.keys)
        signer_load(&signer, &(Settings){.sign_key = "00", .sign_salt = "01", .sign_size = 32},
                    NULL);
    g_autofree char *target = g_strconcat("/v1/info?", query, NULL);
    g_autofree char *whole = signed_url_new(&signer, target);
    g_autofree char *longer = g_strconcat(whole, "&", query, NULL);
    SignedUrl url;
    g_assert(!signed_url_open(&signer, target, 1000, &url, NULL));
    g_assert(!signed_url_open(&signer, longer, 1000, &url, NULL));
    g_autoptr(GError) error = NULL;
    const bool opened = signed_url_open(&signer, whole, 1000, &url, &error);
    check_verdict(opened, error);
    g_assert(!opened ||
             (!signed_url_is_meant(url.query) && (!url.expires_at || url.expires_at >= 1000)));
    g_free(url.query);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autofree char *shown = censor_urls(text);
    g_assert(strpbrk(text, "@?%") || g_str_equal(shown, text));
    check_password_is_hidden(text, size);
    check_pairs_decode_as_in_glib(text);
    check_signing(text);

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) hosts = hosts_parse(text, text, &error);
    check_verdict(hosts != NULL, error);
    g_autofree char *foreign = g_strconcat(text, ".example", NULL);
    g_assert(!hosts_allow((char *[]){NULL}, foreign));

    g_autofree char *type = media_type_find((Encoded){data, size}, text);
    g_assert(!type || g_str_has_prefix(type, "image/") || g_str_has_prefix(type, "video/") ||
             g_str_has_prefix(type, "audio/"));
    return 0;
}
