#include "imgproxy/markup.h"

#include "base/file.h"

static const char MALFORMED[] = "it is not well-formed XML";

static bool skip(Encoded *unread, const char *text) {
    if (!encoded_has(*unread, 0, text, strlen(text)))
        return false;
    *unread = encoded_after(*unread, strlen(text));
    return true;
}

static bool skip_past(Encoded *unread, const char *text) {
    const uint8_t *found = memmem(unread->data, unread->size, text, strlen(text));
    if (found)
        *unread = encoded_after(*unread, (size_t)(found - unread->data) + strlen(text));
    return found != NULL;
}

static Encoded take(Encoded *unread, size_t count) {
    const Encoded taken = {unread->data, count};
    *unread = encoded_after(*unread, count);
    return taken;
}

static bool skip_space(Encoded *unread) {
    size_t count = 0;
    while (count < unread->size && g_ascii_isspace(unread->data[count]))
        count++;
    return take(unread, count).size > 0;
}

static bool is_in_names(uint8_t letter) {
    return g_ascii_isalnum(letter) || letter >= 0x80 || (letter && strchr("-_.:", letter));
}

static bool take_name(Encoded *unread, Encoded *name) {
    size_t count = 0;
    while (count < unread->size && is_in_names(unread->data[count]))
        count++;
    *name = take(unread, count);
    return count > 0;
}

static bool take_quoted(Encoded *unread, Encoded *value) {
    const char *quote = skip(unread, "\"") ? "\"" : skip(unread, "'") ? "'" : NULL;
    const uint8_t *start = unread->data;
    if (!quote || !skip_past(unread, quote))
        return false;
    *value = (Encoded){start, (size_t)(unread->data - start) - 1};
    return true;
}

bool markup_next_attribute(Encoded *attributes, MarkupAttribute *attribute) {
    Encoded unread = *attributes;
    if (!skip_space(&unread) || !take_name(&unread, &attribute->name))
        return false;
    skip_space(&unread);
    if (!skip(&unread, "="))
        return false;
    skip_space(&unread);
    if (!take_quoted(&unread, &attribute->value) ||
        memchr(attribute->value.data, '<', attribute->value.size))
        return false;
    attribute->whole = take(attributes, attributes->size - unread.size);
    return true;
}

static bool refuse(Markup *markup, const char *flaw) {
    markup->flaw = markup->flaw ? markup->flaw : flaw;
    return false;
}

/* In other encodings, and in XML 1.1, some bytes do not mean what they do in ASCII. */
static bool read_declaration(Markup *markup) {
    for (MarkupAttribute field; markup_next_attribute(&markup->unread, &field);) {
        g_autofree char *value = g_strndup((const char *)field.value.data, field.value.size);
        if (!g_regex_match_simple(
                "^(1\\.0|yes|no|utf-?8|(us-)?ascii|iso-8859-\\d+|windows-125\\d)$", value,
                G_REGEX_CASELESS | G_REGEX_RAW, 0))
            return refuse(markup, "it is not XML 1.0 in UTF-8 or an encoding of single bytes");
    }
    skip_space(&markup->unread);
    return skip(&markup->unread, "?>");
}

/* Only one that stands for plain text, as Illustrator's do. The first of a name counts. */
static bool read_entity(Markup *markup) {
    Encoded *unread = &markup->unread, name, value;
    if (!skip(unread, "<!ENTITY") || !skip_space(unread) || !take_name(unread, &name) ||
        !skip_space(unread) || !take_quoted(unread, &value))
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t index = 0; index < value.size; index++) {
        if (strchr("<&%", value.data[index]))
            return false;
        if (value.data[index] > ' ')
            g_string_append_c(text, (char)value.data[index]);
    }
    g_autofree char *key = g_strndup((const char *)name.data, name.size);
    if (!g_hash_table_contains(markup->entities, key))
        g_hash_table_insert(markup->entities, g_steal_pointer(&key), g_strdup(text->str));
    skip_space(unread);
    return skip(unread, ">");
}

/* Any other declaration could add tags or attributes. */
static bool read_document_type(Markup *markup) {
    enum { MAX_ENTITIES = 4096 };
    Encoded *unread = &markup->unread, word;
    while (skip_space(unread) || take_name(unread, &word) || take_quoted(unread, &word))
        continue;
    if (skip(unread, "[")) {
        for (skip_space(unread); !skip(unread, "]"); skip_space(unread)) {
            if (g_hash_table_size(markup->entities) >= MAX_ENTITIES ||
                !(skip(unread, "<!--") ? skip_past(unread, "-->") : read_entity(markup)))
                return refuse(markup, "its DOCTYPE declares more than entities of plain text");
        }
        skip_space(unread);
    }
    return skip(unread, ">");
}

static bool read_tag(Encoded *unread, MarkupToken *token) {
    token->kind = skip(unread, "/") ? TOKEN_END : TOKEN_START;
    if (!take_name(unread, &token->name))
        return false;
    token->attributes = *unread;
    MarkupAttribute attribute;
    while (token->kind == TOKEN_START && markup_next_attribute(unread, &attribute))
        continue;
    token->attributes.size -= unread->size;
    skip_space(unread);
    if (token->kind == TOKEN_START && skip(unread, "/"))
        token->kind = TOKEN_EMPTY;
    return skip(unread, ">");
}

static bool read_token(Markup *markup, MarkupToken *token) {
    Encoded *unread = &markup->unread;
    const bool is_first = unread->data == markup->file.data;
    if (!skip(unread, "<")) {
        const uint8_t *tag = memchr(unread->data, '<', unread->size);
        take(unread, tag ? (size_t)(tag - unread->data) : unread->size);
        return true;
    }
    if (skip(unread, "!--"))
        return skip_past(unread, "-->");
    if (skip(unread, "![CDATA["))
        return skip_past(unread, "]]>");
    if (skip(unread, "!DOCTYPE"))
        return read_document_type(markup);
    if (!skip(unread, "?"))
        return read_tag(unread, token);
    Encoded target;
    if (is_first && take_name(unread, &target) && target.size == 3 &&
        encoded_has(target, 0, "xml", 3))
        return read_declaration(markup);
    token->kind = TOKEN_INSTRUCTION;
    return skip_past(unread, "?>");
}

void markup_open(Markup *markup, Encoded file) {
    skip(&file, BYTE_ORDER_MARK);
    *markup =
        (Markup){file, file, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free), NULL};
    /* Zeros and escapes would betray another encoding. */
    for (size_t index = 0; index < file.size; index++) {
        const uint8_t letter = file.data[index];
        if (letter < ' ' && letter != '\t' && letter != '\n' && letter != '\r')
            markup->flaw = "it has control characters";
    }
}

void markup_clear(Markup *markup) {
    g_clear_pointer(&markup->entities, g_hash_table_unref);
}

bool markup_next(Markup *markup, MarkupToken *token) {
    if (markup->flaw || markup->unread.size == 0)
        return false;
    *token = (MarkupToken){.kind = TOKEN_INERT, .whole = markup->unread};
    if (!read_token(markup, token))
        return refuse(markup, MALFORMED);
    token->whole.size -= markup->unread.size;
    return true;
}

/* `unread` follows the ampersand. The result may lie in `letter`, and is NULL if it is unknown. */
static const char *resolve(const Markup *markup, Encoded *unread, char letter[2]) {
    const bool is_number = skip(unread, "#"), is_hexadecimal = is_number && skip(unread, "x");
    Encoded word;
    if (!take_name(unread, &word) || !skip(unread, ";"))
        return NULL;
    g_autofree char *name = g_strndup((const char *)word.data, word.size);
    if (is_number) {
        const guint64 code = g_ascii_strtoull(name, NULL, is_hexadecimal ? 16 : 10);
        letter[0] = (char)(code <= ' ' ? 0 : MIN(code, '~'));
        return letter;
    }
    /* No scheme or name holds what these stand for. */
    if (g_strv_contains((const char *const[]){"amp", "lt", "gt", "quot", "apos", NULL}, name))
        return "&";
    return g_hash_table_lookup(markup->entities, name);
}

bool markup_value_start(const Markup *markup, Encoded value, char start[MARKUP_START_BYTES + 1]) {
    size_t length = 0;
    while (value.size > 0 && length < MARKUP_START_BYTES) {
        char letter[2] = {(char)*take(&value, 1).data, 0};
        const char *text = *letter == '&' ? resolve(markup, &value, letter) : letter;
        if (!text)
            return false;
        for (; *text && length < MARKUP_START_BYTES; text++) {
            if (!g_ascii_isspace(*text))
                start[length++] = g_ascii_tolower(*text);
        }
    }
    start[length] = '\0';
    return true;
}
