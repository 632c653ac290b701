#include "pipeline/query.h"

#include "base/query.h"
#include "base/suggest.h"
#include "pipeline/parsed.h"

#include <stdio.h>
#include <string.h>

/* Ends the text at its first `separator`, and returns what follows, or NULL if there is none. */
static char *cut(char *text, char separator) {
    char *found = strchr(text, separator);
    if (!found)
        return NULL;
    *found = '\0';
    return found + 1;
}

/* A query turns "+" into a space, also in the middle of 1e+06. What JSON quotes may be a text. */
static void restore_exponents(char *text) {
    bool is_quoted = false;
    for (char *at = text; *at; at++) {
        is_quoted ^= *at == '"';
        if (*at == '\\' && at[1])
            at++;
        else if (*at == ' ' && !is_quoted && at - text >= 2 && g_ascii_tolower(at[-1]) == 'e' &&
                 g_ascii_isdigit(at[1]) && (g_ascii_isdigit(at[-2]) || at[-2] == '.'))
            *at = '+';
    }
}

static bool read_positional(Call *call, int32_t position, const char *text, GError **error) {
    const Arguments arguments = call->operation->arguments;
    if (arguments.count == 0)
        return fail_no_arguments(error, text);
    if (position >= arguments.count)
        return fail(error, ERROR_BAD_PIPELINE, "takes %d argument%s, so '%.60s' is one too many",
                    arguments.count, arguments.count == 1 ? "" : "s", text);
    return argument_read_text(&arguments.items[position], text, &call->values[position], error);
}

/* Other tools write a size as 800x600. */
static bool check_sides_are_apart(const Call *call, int32_t position, const char *text,
                                  GError **error) {
    char width[8], height[8];
    if (position != arguments_find(call->operation->arguments, "width") ||
        sscanf(text, "%7[0-9]%*1[xX,]%7[0-9]", width, height) != 2)
        return true;
    return fail(error, ERROR_BAD_PIPELINE,
                "width and height are two arguments; write %s:%s, not '%.60s'", width, height,
                text);
}

static bool read_named(Call *call, const char *name, const char *text, GError **error) {
    int32_t position = call_find_argument(call, name, error);
    return position >= 0 && read_positional(call, position, text, error);
}

/* A URL ends at "#", so flatten:#ff0000 arrives as "flatten:". */
static bool is_lost_colour(const Call *call, int32_t position, const char *rest) {
    const Arguments arguments = call->operation->arguments;
    return !rest && position < arguments.count && arguments.items[position].type == ARGUMENT_COLOUR;
}

/* Adds to the refusal of `text` where it may belong, and returns false. */
static bool advise_on_stray(const Site *site, const Call *call, const char *text, GError **error) {
    g_autofree char *named = arguments_name_stray(call->operation->arguments, call->values, text);
    if (!error || (!named && !operation_find(site_operations(site), text, NULL)))
        return false;
    g_autofree char *cause = (*error)->message;
    (*error)->message = g_strconcat(
        cause, g_str_has_suffix(cause, "?") ? " " : ". ",
        named ? "If it is out of position, write " : "Start each operation with its own op=", named,
        NULL);
    return false;
}

/* As 000000 and 001122 are. Without the leading zero, such a number is past every range. */
static bool is_number_and_colour(const char *text) {
    const size_t digits = strspn(text, G_CSET_DIGITS);
    return *text == '0' && !text[digits] && (digits == 6 || digits == 8);
}

/* Once the call has its colour, `number` cannot have been meant as that. */
static bool check_not_a_colour(const Call *call, const char *number, GError **error) {
    g_autofree char *named = arguments_name_stray(call->operation->arguments, call->values, number);
    return !named || fail(error, ERROR_BAD_PIPELINE,
                          "'%s' could be a colour or a number; write %s, or leave out the leading "
                          "zeros",
                          number, named);
}

/* The length of the word in "word=", if the text starts so; otherwise 0. */
static size_t name_length(const char *text) {
    const size_t length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z);
    return text[length] == '=' ? length : 0;
}

/* If the next argument is a text, returns its position and moves `*rest` past any name. Otherwise
 * returns -1. `position` is that of an argument without a name. */
static int32_t find_text(Arguments arguments, int32_t position, char **rest) {
    g_autofree char *name = g_strndup(*rest, name_length(*rest));
    const int32_t named = arguments_find(arguments, name), found = named >= 0 ? named : position;
    if (found >= arguments.count || arguments.items[found].type != ARGUMENT_TEXT)
        return -1;
    *rest += named >= 0 ? strlen(name) + 1 : 0;
    return found;
}

/* A text may hold colons, so it ends only where a name follows. */
static char *cut_text(char *text) {
    char *colon = strchr(text, ':');
    while (colon && name_length(colon + 1) == 0)
        colon = strchr(colon + 1, ':');
    return colon ? cut(colon, ':') : NULL;
}

static bool read_arguments(const Site *site, Call *call, char *rest, GError **error) {
    const char *doubtful = NULL;
    bool after_name = false;
    for (int32_t position = 0; rest; position++) {
        char *piece = rest;
        const int32_t text =
            find_text(call->operation->arguments, after_name ? ARGUMENTS_MAX : position, &piece);
        rest = text < 0 ? cut(piece, ':') : cut_text(piece);
        if (text >= 0) {
            after_name = true;
            if (!read_positional(call, text, g_strstrip(piece), error))
                return false;
            continue;
        }
        restore_exponents(piece);
        char *value = cut(piece, '=');
        g_strstrip(piece);
        if (value) {
            after_name = true;
            if (!read_named(call, piece, g_strstrip(value), error))
                return false;
        } else if (*piece && after_name) {
            fail(error, ERROR_BAD_PIPELINE,
                 "'%.60s' follows a named argument, so it needs a name too, as in key=value",
                 piece);
            return advise_on_stray(site, call, piece, error);
        } else if ((*piece || (!after_name && is_lost_colour(call, position, rest))) &&
                   (!check_sides_are_apart(call, position, piece, error) ||
                    !read_positional(call, position, piece, error))) {
            return advise_on_stray(site, call, piece, error);
        } else if (is_number_and_colour(piece)) {
            doubtful = piece;
        }
    }
    return !doubtful || check_not_a_colour(call, doubtful, error);
}

bool pipeline_read_call(Pipeline *pipeline, char *text, GError **error) {
    char *arguments = cut(text, ':');
    if (*g_strstrip(text) == '\0')
        return fail(error, ERROR_BAD_PIPELINE, "op is empty; name an operation, as in op=blur:2");
    Call *call = pipeline_add_call(pipeline, text, error);
    if (!call)
        return false;
    return (read_arguments(pipeline->site, call, arguments, error) && call_complete(call, error)) ||
           call_blame(call, error);
}

/* Other services take operations and sizes as keys of their own. */
bool pipeline_check_key(const Site *site, const char *key, const char *value, GError **error) {
    static const char *const OWN_KEYS[] = {"op", "preset", "pipeline", NULL};
    if (find_word(OWN_KEYS, key) >= 0 || output_key_find(key) >= 0 || second_name_in_key(key))
        return true;
    const Operation *operation = site_find_operation(site, key, NULL);
    g_autofree char *call = NULL;
    if (g_ascii_strcasecmp(key, "renditions") == 0)
        return fail(error, ERROR_BAD_PIPELINE,
                    "renditions belongs in the JSON form, or in a preset");
    if (g_ascii_strcasecmp(key, "measure") == 0)
        return fail(error, ERROR_BAD_PIPELINE,
                    "measure is a key of /v1/info and /v1/batch, and no part of a pipeline");
    if (operation && *value && operation->arguments.count > 0)
        call = g_strdup_printf("%s:%.60s", operation->name, value);
    else if (operation)
        call = g_strdup(operation->name);
    else if (g_ascii_strcasecmp(key, "width") == 0)
        call = g_strdup_printf("resize:%.60s", value);
    else if (g_ascii_strcasecmp(key, "height") == 0)
        call = g_strdup_printf("resize:height=%.60s", value);
    else
        return fail_unknown_output_key(error, key, OWN_KEYS);
    return fail(error, ERROR_BAD_PIPELINE, "unknown key '%s'. Operations follow op=, as in op=%s",
                key, call);
}

static bool read_key(Pipeline *pipeline, const char *key, char *value, const char **json,
                     GError **error) {
    if (g_ascii_strcasecmp(key, "op") == 0)
        return pipeline_read_call(pipeline, value, error);
    if (g_ascii_strcasecmp(key, "preset") == 0)
        return pipeline_name_preset(pipeline, value, error);
    if (g_ascii_strcasecmp(key, "pipeline") == 0) {
        if (*json)
            return fail(error, ERROR_BAD_PIPELINE, "pipeline is given twice; keep one");
        *json = value;
        return true;
    }
    if (second_name_in_key(key))
        return seconds_read_url(pipeline, second_name_in_key(key), value, error);
    int32_t index = output_key_find(key);
    if (index < 0)
        return pipeline_check_key(pipeline->site, key, value, error);
    return argument_read_text(&OUTPUT_KEYS.items[index], value, &pipeline->output[index], error);
}

bool pipeline_read_query(Pipeline *pipeline, char *query, const char **json, GError **error) {
    QueryPair pair;
    for (const char *rest = query; query_next(&rest, &pair);) {
        char *key = query + (pair.key.start - query), *value = query + (pair.value.start - query);
        const bool is_bare = pair.value.start == pair.key.end;
        if (!query_decode(pair.key, key, ERROR_BAD_PIPELINE, error) ||
            !query_decode(pair.value, value, ERROR_BAD_PIPELINE, error))
            return false;
        if (g_ascii_strcasecmp(key, "op") != 0)
            restore_exponents(value);
        if ((*key || !is_bare) && !read_key(pipeline, key, value, json, error))
            return false;
    }
    return true;
}
