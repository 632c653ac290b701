#include "ops/site_filter_declaration.h"

#include "base/suggest.h"

#include <string.h>

#define DECLARATION_PATTERN "^\\s*//+\\s*@(\\w+):?\\s*(.*?)\\s*$"
#define ARGUMENT_PATTERN                                                                           \
    "^([A-Za-z]\\w{0,39}),?\\s+(?:from\\s+)?(\\S+)\\s+to\\s+([^\\s,:]+)"                           \
    "(?:[\\s,]+default\\s+([^\\s:]+))?\\s*:\\s*(.+)$"

/* Arguments travel as floats, which hold every whole number up to this. */
enum { LARGEST_BOUND = 1 << 24 };

typedef enum { KEY_SUMMARY, KEY_RADIUS, KEY_ALPHA, KEY_NUMBER, KEY_INTEGER, KEY_COUNT } Key;
static const char *const KEYS[] = {"summary", "radius", "alpha", "number", "integer", NULL};

typedef struct {
    SiteFilterOperation *operation;
    int32_t *argument_lines;
    int32_t line;
    int32_t line_of_key[KEY_COUNT]; /* 0 until it is seen */
    const char *radius;             /* judged last, since it may name an argument further down */
} Reader;

/* The whole match and then the groups, or NULL. They live as long as the operation. */
static GPtrArray *match(const Reader *reader, const char *pattern, const char *text) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) found = NULL;
    if (!g_regex_match(regex, text, 0, &found))
        return NULL;
    g_auto(GStrv) texts = g_match_info_fetch_all(found);
    GPtrArray *groups = g_ptr_array_new();
    for (char **group = texts; *group; group++)
        g_ptr_array_add(groups, g_string_chunk_insert(reader->operation->strings, *group));
    return groups;
}

static bool read_bound(const char *name, ArgumentType type, const char *text, double *bound,
                       GError **error) {
    const Argument any = {name, type, -LARGEST_BOUND, LARGEST_BOUND, .optional = true};
    Value value = {0};
    if (!argument_read_text(&any, text, &value, error))
        return false;
    *bound = type == ARGUMENT_INTEGER ? value.integer : value.number;
    return true;
}

static bool check_argument(const SiteFilterOperation *operation, const Argument *argument,
                           GError **error) {
    static const char *const RESERVED[] = {"op", "border", NULL};
    if (find_word(RESERVED, argument->name) >= 0 ||
        arguments_find((Arguments){operation->arguments, operation->argument_count},
                       argument->name) >= 0)
        return fail(error, ERROR_BAD_SETTING, "the name %s is taken; choose another",
                    argument->name);
    if (operation->argument_count == SITE_FILTER_MAX_ARGUMENTS)
        return fail(error, ERROR_BAD_SETTING, "a filter has at most %d arguments",
                    SITE_FILTER_MAX_ARGUMENTS);
    if (argument->minimum > argument->maximum)
        return fail(error, ERROR_BAD_SETTING,
                    "the range of %s runs backwards; put the minimum first", argument->name);
    if (!argument->fallback || argument_read_text(argument, argument->fallback, &(Value){0}, error))
        return true;
    g_prefix_error(error, "the default of ");
    return false;
}

static bool read_argument(Reader *reader, Key key, const char *text, GError **error) {
    enum { NAME = 1, MINIMUM, MAXIMUM, DEFAULT, SUMMARY };
    g_autoptr(GPtrArray) groups = match(reader, ARGUMENT_PATTERN, text);
    if (!groups)
        return fail(error, ERROR_BAD_SETTING,
                    "write an argument like \"@%s size 1 to 8, default 4: What it does\"",
                    KEYS[key]);
    const char *const *parts = (const char *const *)groups->pdata;
    Argument argument = {.name = parts[NAME],
                         .type = key == KEY_INTEGER ? ARGUMENT_INTEGER : ARGUMENT_NUMBER,
                         .fallback = *parts[DEFAULT] ? parts[DEFAULT] : NULL,
                         .summary = parts[SUMMARY]};
    SiteFilterOperation *operation = reader->operation;
    if (!read_bound("the minimum", argument.type, parts[MINIMUM], &argument.minimum, error) ||
        !read_bound("the maximum", argument.type, parts[MAXIMUM], &argument.maximum, error) ||
        !check_argument(operation, &argument, error))
        return false;
    reader->argument_lines[operation->argument_count] = reader->line;
    operation->arguments[operation->argument_count++] = argument;
    return true;
}

static bool read_alpha(SiteFilterOperation *operation, const char *text, GError **error) {
    static const char *const MODES[] = {"keep", "premultiplied", NULL};
    static const Argument ALPHA = {"@alpha", ARGUMENT_KEYWORD, .keywords = MODES};
    Value value = {0};
    if (!argument_read_text(&ALPHA, text, &value, error))
        return false;
    operation->settled.premultiplied = value.keyword == 1;
    return true;
}

static bool read_declaration(Reader *reader, Key key, const char *text, GError **error) {
    if (key == KEY_NUMBER || key == KEY_INTEGER)
        return read_argument(reader, key, text, error);
    if (reader->line_of_key[key])
        return fail(error, ERROR_BAD_SETTING, "@%s is already given on line %d; keep one",
                    KEYS[key], reader->line_of_key[key]);
    if (!*text)
        return fail(error, ERROR_BAD_SETTING, "@%s has no value; give one", KEYS[key]);
    reader->line_of_key[key] = reader->line;
    if (key == KEY_ALPHA)
        return read_alpha(reader->operation, text, error);
    *(key == KEY_RADIUS ? &reader->radius : &reader->operation->operation.summary) = text;
    return true;
}

static bool read_line(Reader *reader, const char *line, GError **error) {
    enum { WORD = 1, REST };
    g_autofree char *valid = g_utf8_make_valid(line, -1);
    g_autoptr(GPtrArray) groups =
        strchr(line, '@') ? match(reader, DECLARATION_PATTERN, valid) : NULL;
    if (!groups)
        return true;
    int32_t key = find_word(KEYS, groups->pdata[WORD]);
    return key < 0 ? fail_unknown(error, "declaration", groups->pdata[WORD], KEYS, KEY_COUNT)
                   : read_declaration(reader, (Key)key, groups->pdata[REST], error);
}

static bool read_radius(SiteFilterOperation *operation, const char *text, GError **error) {
    static const Argument FIXED = {"", ARGUMENT_INTEGER, .maximum = SITE_FILTER_MAX_RADIUS};
    Value value = {0};
    if (argument_read_text(&FIXED, text, &value, NULL)) {
        operation->radius_argument = RADIUS_IS_FIXED;
        operation->settled.radius = value.integer;
        return true;
    }
    const int32_t index = operation->radius_argument =
        arguments_find((Arguments){operation->arguments, operation->argument_count}, text);
    const Argument *argument = index < 0 ? NULL : &operation->arguments[index];
    return (argument && argument->type == ARGUMENT_INTEGER && argument->minimum >= 0 &&
            argument->maximum <= SITE_FILTER_MAX_RADIUS) ||
           fail(error, ERROR_BAD_SETTING,
                "@radius must be a whole number from 0 to %d, or name an @integer within that "
                "range, which '%.60s' does not",
                SITE_FILTER_MAX_RADIUS, text);
}

/* Leaves `reader->line` at the line to blame. */
static bool read_lines(Reader *reader, char **lines, GError **error) {
    for (reader->line = 1; lines[reader->line - 1]; reader->line++) {
        if (!read_line(reader, lines[reader->line - 1], error))
            return false;
    }
    reader->line = 1;
    if (!reader->operation->operation.summary)
        return fail(error, ERROR_BAD_SETTING,
                    "@summary is missing; add a line like \"// @summary Darkens the corners\"");
    if (!reader->radius)
        return fail(
            error, ERROR_BAD_SETTING,
            "@radius is missing; add a line like \"// @radius 0\", with the distance to the "
            "furthest neighbour that the filter reads");
    reader->line = reader->line_of_key[KEY_RADIUS];
    return read_radius(reader->operation, reader->radius, error);
}

bool site_filter_read_declarations(SiteFilterOperation *operation, char **lines,
                                   int32_t argument_lines[SITE_FILTER_MAX_ARGUMENTS],
                                   GError **error) {
    Reader reader = {.operation = operation, .argument_lines = argument_lines};
    if (read_lines(&reader, lines, error))
        return true;
    g_prefix_error(error, "line %d: ", reader.line);
    return false;
}
