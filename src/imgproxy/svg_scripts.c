#include "imgproxy/svg_scripts.h"

#include "base/error.h"
#include "imgproxy/markup.h"

/* HTML's may stand in a foreignObject, which stays because diagrams keep their text there. */
static const char *const ACTIVE_ELEMENTS[] = {"script", "handler", "listener", "iframe", "frame",
                                              "embed",  "object",  "applet",   "form",   "meta",
                                              "base",   "link",    NULL};
static const char *const ADDRESS_ATTRIBUTES[] = {"href",       "src",  "action",
                                                 "formaction", "base", NULL};
static const char *const SAFE_SCHEMES[] = {"http", "https", "mailto", "tel", NULL};
/* What these load runs nothing, even if it is an SVG. */
static const char *const PICTURE_ELEMENTS[] = {"image", "feImage", "img", NULL};

/* With any prefix, and in any case. */
static bool is_one_of(Encoded name, const char *const *names) {
    const uint8_t *colon = memrchr(name.data, ':', name.size);
    if (colon)
        name = encoded_after(name, (size_t)(colon + 1 - name.data));
    for (; *names; names++) {
        if (strlen(*names) == name.size &&
            g_ascii_strncasecmp(*names, (const char *)name.data, name.size) == 0)
            return true;
    }
    return false;
}

static bool is_event(Encoded name) {
    return name.size > 2 && g_ascii_strncasecmp((const char *)name.data, "on", 2) == 0;
}

static bool is_safe_address(const Markup *markup, Encoded element, Encoded value) {
    char start[MARKUP_START_BYTES + 1];
    if (!markup_value_start(markup, value, start))
        return false;
    char *end = start + strspn(start, G_CSET_a_2_z G_CSET_DIGITS "+-.");
    if (*end != ':')
        return true;
    *end = '\0';
    return g_strv_contains(SAFE_SCHEMES, start) ||
           (g_str_equal(start, "data") && is_one_of(element, PICTURE_ELEMENTS));
}

/* An animation could put back what is taken out here. */
static bool animates_active_attribute(const Markup *markup, const MarkupAttribute *attribute) {
    if (!is_one_of(attribute->name, (const char *const[]){"attributeName", NULL}))
        return false;
    char start[MARKUP_START_BYTES + 1];
    if (!markup_value_start(markup, attribute->value, start))
        return true;
    const Encoded target = {(const uint8_t *)start, strlen(start)};
    return target.size == MARKUP_START_BYTES || is_event(target) ||
           is_one_of(target, ADDRESS_ATTRIBUTES);
}

static bool is_active_attribute(const Markup *markup, Encoded element,
                                const MarkupAttribute *attribute) {
    return is_event(attribute->name) || animates_active_attribute(markup, attribute) ||
           (is_one_of(attribute->name, ADDRESS_ATTRIBUTES) &&
            !is_safe_address(markup, element, attribute->value));
}

typedef struct {
    Encoded rest;  /* of the file, after the latest cut */
    GString *kept; /* what lies before that; NULL until the first */
} Cutter;

static void cut(Cutter *cutter, Encoded part) {
    const size_t before = (size_t)(part.data - cutter->rest.data);
    if (!cutter->kept)
        cutter->kept = g_string_sized_new(cutter->rest.size);
    g_string_append_len(cutter->kept, (const char *)cutter->rest.data, (gssize)before);
    cutter->rest = encoded_after(cutter->rest, before + part.size);
}

/* Whether the elements end as often as they start. */
static bool cut_scripts(Markup *markup, Cutter *cutter) {
    size_t depth = 0, cut_depth = 0; /* of the element that is being cut out, or 0 */
    for (MarkupToken token; markup_next(markup, &token);) {
        const bool starts = token.kind == TOKEN_START || token.kind == TOKEN_EMPTY;
        depth += starts;
        if (starts && cut_depth == 0 && is_one_of(token.name, ACTIVE_ELEMENTS))
            cut_depth = depth;
        /* An instruction may name a style sheet in XSLT, which can write a script. */
        if (cut_depth > 0 || token.kind == TOKEN_INSTRUCTION) {
            cut(cutter, token.whole);
        } else if (starts) {
            for (MarkupAttribute attribute; markup_next_attribute(&token.attributes, &attribute);) {
                if (is_active_attribute(markup, token.name, &attribute))
                    cut(cutter, attribute.whole);
            }
        }
        if (token.kind != TOKEN_END && token.kind != TOKEN_EMPTY)
            continue;
        if (depth == 0)
            return false;
        if (depth-- == cut_depth)
            cut_depth = 0;
    }
    return depth == 0;
}

GBytes *svg_without_scripts(Encoded file, GError **error) {
    g_auto(Markup) markup;
    markup_open(&markup, file);
    Cutter cutter = {file, NULL};
    const bool is_balanced = cut_scripts(&markup, &cutter);
    g_autoptr(GString) kept = cutter.kept;
    if (markup.flaw || !is_balanced) {
        fail(error, ERROR_UNSUPPORTED_FORMAT,
             "the SVG cannot be cleared of scripts, since %s; save it as plain SVG, or ask for png",
             markup.flaw ? markup.flaw : "it is cut off or its tags do not match");
        return NULL;
    }
    if (!kept)
        return g_bytes_new_static(file.data, file.size);
    g_string_append_len(kept, (const char *)cutter.rest.data, (gssize)cutter.rest.size);
    return g_string_free_to_bytes(g_steal_pointer(&kept));
}
