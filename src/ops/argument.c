#include "ops/argument.h"

#include "base/suggest.h"
#include "image/convolution.h"

#include <string.h>

static size_t count_words(const char *const *words) {
    size_t count = 0;
    while (words && words[count])
        count++;
    return count;
}

bool name_is_plain(const char *name) {
    const size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_");
    return length > 0 && length <= NAME_MAX_LENGTH && !name[length];
}

static void append_choices(GString *text, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(text, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : " or ", words[i]);
}

/* Also finds another form of the same word, as erode is of erosion. */
static const char *suggest_word(const char *word, const char *const *names, size_t count) {
    enum { SHORTEST_STEM = 3, LONGEST_ENDING = 2 };
    const char *near = suggest_nearest(word, names, count);
    for (size_t i = 0; !near && i < count; i++) {
        const size_t shorter = MIN(strlen(word), strlen(names[i]));
        if (shorter >= SHORTEST_STEM + LONGEST_ENDING &&
            g_ascii_strncasecmp(word, names[i], shorter - LONGEST_ENDING) == 0)
            near = names[i];
    }
    return near;
}

char *argument_range(const Argument *argument) {
    if (argument->takes && count_words(argument->keywords) == 0)
        return g_strdup(argument->takes);
    GString *text = g_string_new(NULL);
    switch (argument->type) {
    case ARGUMENT_NUMBER:
    case ARGUMENT_INTEGER:
        g_string_printf(text, "a %snumber from %.10g to %.10g",
                        argument->type == ARGUMENT_INTEGER ? "whole " : "", argument->minimum,
                        argument->maximum);
        break;
    case ARGUMENT_BOOLEAN:
        g_string_assign(text, "true or false");
        break;
    case ARGUMENT_COLOUR:
        g_string_assign(text, "a hex colour, RGB or RGBA, such as ff8800 (omit #)");
        break;
    case ARGUMENT_KERNEL:
        g_string_printf(text, "rows of numbers, such as 1,2,1/2,4,2/1,2,1, up to %dx%d",
                        KERNEL_MAX_SIDE, KERNEL_MAX_SIDE);
        break;
    case ARGUMENT_NUMBERS:
        g_string_printf(text, "up to %d numbers from %.10g to %.10g, such as 0.5,0.4,0.3",
                        NUMBERS_MAX, argument->minimum, argument->maximum);
        break;
    case ARGUMENT_IMAGE:
        g_string_printf(text, "the name of a second image, in up to %d letters, digits, - and _",
                        NAME_MAX_LENGTH);
        break;
    case ARGUMENT_POINT:
        g_string_assign(text, "a focal point such as 0.5,0.25");
        break;
    case ARGUMENT_TEXT:
        g_string_printf(text, "text of up to %.0f characters", argument->maximum);
        break;
    case ARGUMENT_KEYWORD:
        break;
    }
    const size_t count = count_words(argument->keywords);
    g_string_append(text, text->len > 0 && count > 0 ? ", or " : "");
    append_choices(text, argument->keywords, count);
    return g_string_free(text, FALSE);
}

static bool fail_value(GError **error, const Argument *argument, const char *text) {
    g_autofree char *range = argument_range(argument);
    if (*text == '\0')
        return fail(error, ERROR_BAD_PIPELINE, "%s is empty; give %s", argument->name, range);
    const char *near = suggest_word(text, argument->keywords, count_words(argument->keywords));
    return fail(error, ERROR_BAD_PIPELINE, "%s must be %s, not '%.60s'%s%s%s", argument->name,
                range, text, near ? "; did you mean '" : "", near ? near : "", near ? "'?" : "");
}

static bool read_number(const Argument *argument, const char *text, Value *value) {
    char *end;
    double number = g_ascii_strtod(text, &end);
    bool in_range = number >= argument->minimum && number <= argument->maximum;
    if (end == text || *end != '\0' || !in_range)
        return false;
    if (argument->type != ARGUMENT_INTEGER) {
        value->number = number;
        return true;
    }
    value->integer = (int32_t)number;
    return value->integer == number;
}

/* As in CSS: one or two digits for each of three or four channels. */
static bool read_colour(const char *text, Value *value) {
    text += *text == '#';
    size_t length = strlen(text);
    if (length != 3 && length != 4 && length != 6 && length != 8)
        return false;
    size_t digits = length > 4 ? 2 : 1;
    value->colour[3] = UINT8_MAX;
    for (size_t channel = 0; channel < length / digits; channel++) {
        int high = g_ascii_xdigit_value(text[channel * digits]);
        int low = g_ascii_xdigit_value(text[channel * digits + digits - 1]);
        if (high < 0 || low < 0)
            return false;
        value->colour[channel] = (uint8_t)(high * 16 + low);
    }
    return true;
}

static bool read_point(const char *text, Value *value) {
    static const Argument FRACTION = {.type = ARGUMENT_NUMBER, .maximum = 1};
    g_auto(GStrv) pieces = g_strsplit(text, ",", 2);
    Value x, y;
    if (g_strv_length(pieces) != 2 || !read_number(&FRACTION, g_strstrip(pieces[0]), &x) ||
        !read_number(&FRACTION, pieces[1], &y))
        return false;
    value->numbers = (Numbers){{x.number, y.number}, 2};
    return true;
}

/* Only what can be drawn. */
static bool check_characters(const Argument *argument, const char *text, GError **error) {
    if (!g_utf8_validate(text, -1, NULL))
        return fail(error, ERROR_BAD_PIPELINE,
                    "%s is not UTF-8; convert it before it is percent-encoded", argument->name);
    const long length = g_utf8_strlen(text, -1);
    if (length > (long)argument->maximum)
        return fail(error, ERROR_BAD_PIPELINE, "%s has %ld characters; shorten it to %.0f",
                    argument->name, length, argument->maximum);
    for (; *text; text = g_utf8_next_char(text)) {
        const gunichar character = g_utf8_get_char(text);
        if (g_unichar_iscntrl(character) && !strchr("\t\n\r", *text))
            return fail(error, ERROR_BAD_PIPELINE,
                        "%s holds the control character U+%04X; leave it out", argument->name,
                        character);
    }
    return true;
}

static bool read_scalar(const Argument *argument, const char *text, Value *value) {
    value->keyword = find_word(argument->keywords, text);
    if (value->keyword != NO_KEYWORD)
        return true;
    switch (argument->type) {
    case ARGUMENT_NUMBER:
    case ARGUMENT_INTEGER:
        return read_number(argument, text, value);
    case ARGUMENT_BOOLEAN:
        return read_switch(text, &value->boolean);
    case ARGUMENT_COLOUR:
        return read_colour(text, value);
    case ARGUMENT_IMAGE:
        g_strlcpy(value->name, text, sizeof value->name);
        return name_is_plain(text) && g_ascii_strcasecmp(text, "pipeline") != 0;
    case ARGUMENT_POINT:
        return read_point(text, value);
    case ARGUMENT_TEXT:
        value->text = g_ref_string_new(text);
        return *text;
    default:
        return false;
    }
}

static bool claim(const Argument *argument, Value *value, GError **error) {
    if (value->given)
        return fail(error, ERROR_BAD_PIPELINE, "%s is given twice; keep one", argument->name);
    value->given = true;
    return true;
}

static bool store_kernel(const Argument *argument, Kernel *kernel, Value *value, GError **error) {
    value->kernel = kernel;
    if (!kernel)
        g_prefix_error(error, "%s ", argument->name);
    return kernel != NULL;
}

static bool append_numbers(const Argument *argument, const char *text, Value *value,
                           GError **error) {
    Numbers *numbers = &value->numbers;
    value->given = true;
    value->keyword = NO_KEYWORD;
    g_auto(GStrv) pieces = g_strsplit(text, ",", NUMBERS_MAX + 1);
    for (char **piece = pieces; *piece; piece++) {
        Value item;
        if (numbers->count == NUMBERS_MAX)
            return fail(error, ERROR_BAD_PIPELINE,
                        "%s has more than %d values; give one, or one for each channel",
                        argument->name, NUMBERS_MAX);
        if (!read_number(argument, g_strstrip(*piece), &item))
            return fail_value(error, argument, text);
        numbers->items[numbers->count++] = item.number;
    }
    return *text || fail_value(error, argument, text);
}

static bool append_json_numbers(const Argument *argument, const json_t *array, Value *value,
                                GError **error) {
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        if (!json_is_number(item))
            return fail(error, ERROR_BAD_PIPELINE,
                        "%s must hold only numbers, as in [0.5, 0.4, 0.3]", argument->name);
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        g_ascii_dtostr(text, sizeof text, json_number_value(item));
        if (!append_numbers(argument, text, value, error))
            return false;
    }
    return json_array_size(array) > 0 || fail_value(error, argument, "");
}

static bool read_json_point(const Argument *argument, const json_t *array, Value *value,
                            GError **error) {
    double x, y;
    if (json_unpack((json_t *)array, "[FF!]", &x, &y) != 0)
        return fail_value(error, argument, "[...]");
    g_autofree char *text = g_strdup_printf("%.15g,%.15g", x, y);
    return argument_read_text(argument, text, value, error);
}

bool argument_read_text(const Argument *argument, const char *text, Value *value, GError **error) {
    if (argument->type == ARGUMENT_NUMBERS)
        return append_numbers(argument, text, value, error);
    if (!claim(argument, value, error))
        return false;
    if (argument->type == ARGUMENT_TEXT && !check_characters(argument, text, error))
        return false;
    if (argument->type == ARGUMENT_KERNEL && *text)
        return store_kernel(argument, kernel_from_text(text, argument->takes, error), value, error);
    return read_scalar(argument, text, value) || fail_value(error, argument, text);
}

bool argument_read_json(const Argument *argument, const json_t *json, Value *value,
                        GError **error) {
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    switch (json_typeof(json)) {
    case JSON_NULL:
        return true;
    case JSON_TRUE:
    case JSON_FALSE:
        return argument_read_text(argument, json_is_true(json) ? "true" : "false", value, error);
    case JSON_INTEGER:
    case JSON_REAL:
        g_ascii_formatd(number, sizeof number, "%.15g", json_number_value(json));
        return argument_read_text(argument, number, value, error);
    case JSON_STRING: {
        g_autofree char *text = g_strdup(json_string_value(json));
        return argument_read_text(argument, g_strstrip(text), value, error);
    }
    case JSON_ARRAY:
        if (argument->type == ARGUMENT_NUMBERS)
            return append_json_numbers(argument, json, value, error);
        if (argument->type == ARGUMENT_POINT)
            return read_json_point(argument, json, value, error);
        if (argument->type != ARGUMENT_KERNEL)
            return fail_value(error, argument, "[...]");
        return claim(argument, value, error) &&
               store_kernel(argument, kernel_from_json(json, argument->takes, error), value, error);
    default:
        return fail_value(error, argument, "{...}");
    }
}

bool argument_is_required(const Argument *argument) {
    return !argument->fallback && !argument->optional;
}

int32_t arguments_find(Arguments arguments, const char *name) {
    for (int32_t i = 0; i < arguments.count; i++) {
        if (g_ascii_strcasecmp(arguments.items[i].name, name) == 0)
            return i;
    }
    return -1;
}

bool argument_resembles(const Argument *argument, const char *word) {
    return suggest_word(word, &argument->name, 1) != NULL;
}

/* A short number, such as 100, is a colour too, but is seldom meant as one. */
static bool looks_like_colour(const char *text) {
    return read_colour(text, &(Value){0}) &&
           (strlen(text) >= 6 || text[strspn(text, G_CSET_DIGITS)]);
}

char *arguments_name_stray(Arguments arguments, const Value *values, const char *text) {
    for (int32_t i = 0; i < arguments.count; i++) {
        const Argument *argument = &arguments.items[i];
        if (g_ascii_strcasecmp(argument->name, text) == 0)
            return g_strconcat(argument->name,
                               argument->type == ARGUMENT_BOOLEAN ? "=true" : "=VALUE", NULL);
        if (!values[i].given && (find_word(argument->keywords, text) != NO_KEYWORD ||
                                 (argument->type == ARGUMENT_COLOUR && looks_like_colour(text))))
            return g_strconcat(argument->name, "=", text + (*text == '#'), NULL);
    }
    return NULL;
}

bool arguments_complete(Arguments arguments, Value *values, GError **error) {
    for (int32_t i = 0; i < arguments.count; i++) {
        const Argument *argument = &arguments.items[i];
        if (values[i].given || argument->optional)
            continue;
        if (argument_is_required(argument)) {
            g_autofree char *range = argument_range(argument);
            return fail(error, ERROR_BAD_PIPELINE, "%s is missing; give %s", argument->name, range);
        }
        if (!read_scalar(argument, argument->fallback, &values[i]))
            return fail_value(error, argument, argument->fallback);
    }
    return true;
}

void arguments_ref_values(Arguments arguments, Value *values) {
    for (int32_t i = 0; i < arguments.count; i++) {
        if (arguments.items[i].type == ARGUMENT_KERNEL && values[i].kernel)
            kernel_ref(values[i].kernel);
        if (arguments.items[i].type == ARGUMENT_TEXT && values[i].text)
            g_ref_string_acquire(values[i].text);
    }
}

void arguments_unref_values(Arguments arguments, Value *values) {
    for (int32_t i = 0; i < arguments.count; i++) {
        if (arguments.items[i].type == ARGUMENT_KERNEL && values[i].kernel)
            kernel_unref(values[i].kernel);
        if (arguments.items[i].type == ARGUMENT_TEXT && values[i].text)
            g_ref_string_release(values[i].text);
    }
}

bool fail_unknown_or(GError **error, const char *kind, const char *word, const char *const *names,
                     size_t count, const char *guess) {
    const char *near = suggest_word(word, names, count);
    near = near ? near : guess;
    g_autoptr(GString) mend = g_string_new(NULL);
    if (near)
        g_string_printf(mend, "Did you mean '%s'? ", near);
    g_string_append(mend, "Use ");
    append_choices(mend, names, count);
    return fail(error, ERROR_BAD_PIPELINE, "unknown %s '%.60s'. %s", kind, word, mend->str);
}

bool fail_unknown(GError **error, const char *kind, const char *word, const char *const *names,
                  size_t count) {
    return fail_unknown_or(error, kind, word, names, count, NULL);
}

bool fail_unknown_argument(GError **error, const char *kind, const char *word, Arguments arguments,
                           const char *const *others) {
    size_t count = count_words(others);
    g_autofree const char **names = g_new(const char *, count + (size_t)arguments.count);
    for (size_t i = 0; i < count; i++)
        names[i] = others[i];
    for (int32_t i = 0; i < arguments.count; i++)
        names[count++] = arguments.items[i].name;
    return fail_unknown(error, kind, word, names, count);
}
