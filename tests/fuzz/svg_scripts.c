/* A libFuzzer target for taking scripts out of an SVG. Nothing is left for a second pass, or for
 * another parser to find. */
#include "imgproxy/svg_scripts.h"
#include "tests/fuzz/text.h"

static void check_element(GMarkupParseContext *context G_GNUC_UNUSED, const char *name,
                          const char **attributes, const char **values, void *data G_GNUC_UNUSED,
                          GError **error G_GNUC_UNUSED) {
    g_assert(!g_str_equal(name, "script") && !g_str_has_suffix(name, ":script"));
    for (size_t index = 0; attributes[index]; index++) {
        g_assert(!g_str_equal(attributes[index], "onload"));
        g_assert(!g_str_equal(attributes[index], "href") ||
                 !g_str_has_prefix(values[index], "javascript:"));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) once = svg_without_scripts((Encoded){data, size}, &error);
    check_verdict(once != NULL, error);
    const Encoded clean = encoded_part(once);
    if (clean.size == 0)
        return 0;
    g_autoptr(GBytes) twice = svg_without_scripts(clean, NULL);
    g_assert(twice && g_bytes_equal(once, twice));
    /* GLib ends comments and document types by rules of its own. */
    if (memmem(clean.data, clean.size, "<!", 2))
        return 0;
    static const GMarkupParser parser = {.start_element = check_element};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, NULL, NULL);
    g_markup_parse_context_parse(context, (const char *)clean.data, (gssize)clean.size, NULL);
    return 0;
}
