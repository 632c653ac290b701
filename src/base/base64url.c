#include "base/base64url.h"

#include <string.h>

char *base64url_encode(const uint8_t *data, size_t size) {
    char *text = g_base64_encode(data, size);
    text[strcspn(text, "=")] = '\0';
    return g_strdelimit(g_strdelimit(text, "+", '-'), "/", '_');
}

/* GLib skips what is not base64, so the text is checked first. */
char *base64url_decode_text(const char *text) {
    const size_t length = strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_");
    if (length % 4 == 1 || text[length + strspn(text + length, "=")])
        return NULL;
    if (length == 0)
        return g_strdup("");
    g_autofree char *plain =
        g_strdup_printf("%.*s%.*s", (int)length, text, (int)(-length % 4), "==");
    g_strdelimit(g_strdelimit(plain, "-", '+'), "_", '/');
    gsize size = 0;
    g_base64_decode_inplace(plain, &size);
    plain[size] = '\0';
    return strlen(plain) == size ? g_steal_pointer(&plain) : NULL;
}
