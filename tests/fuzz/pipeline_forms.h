/* Writes a parsed pipeline out in both forms, and checks its values on the way. */
#pragma once

#include "pipeline/parsed.h"

/* JSON numbers are read to 15 digits, so no more are compared. */
static void append_numbers(GString *text, const double *numbers, int32_t count, int32_t per_row) {
    for (int32_t index = 0; index < count; index++) {
        g_assert(isfinite(numbers[index]));
        g_string_append_printf(text, "%s%.15g",
                               index == 0        ? ""
                               : index % per_row ? ","
                                                 : "/",
                               numbers[index]);
    }
}

static void append_in_range(GString *text, const Argument *argument, const double *numbers,
                            int32_t count) {
    g_assert(count >= 1 && count <= NUMBERS_MAX);
    for (int32_t index = 0; index < count; index++)
        g_assert(numbers[index] >= argument->minimum && numbers[index] <= argument->maximum);
    append_numbers(text, numbers, count, count);
}

static GString *value_text(const Argument *argument, const Value *value) {
    GString *text = g_string_new(NULL);
    if (argument->type == ARGUMENT_KERNEL) {
        const Kernel *kernel = value->kernel;
        append_numbers(text, kernel->weights, kernel->width * kernel->height, kernel->width);
    } else if (argument->type == ARGUMENT_TEXT) {
        g_string_append(text, value->text);
    } else if (value->keyword != NO_KEYWORD) {
        g_assert((guint)value->keyword < g_strv_length((char **)argument->keywords));
        g_string_append(text, argument->keywords[value->keyword]);
    } else if (argument->type == ARGUMENT_IMAGE) {
        g_string_append(text, value->name);
    } else if (argument->type == ARGUMENT_POINT) {
        append_in_range(text, &(Argument){.maximum = 1}, value->numbers.items, 2);
    } else if (argument->type == ARGUMENT_NUMBERS) {
        append_in_range(text, argument, value->numbers.items, value->numbers.count);
    } else if (argument->type == ARGUMENT_BOOLEAN) {
        g_string_append(text, value->boolean ? "true" : "false");
    } else if (argument->type == ARGUMENT_COLOUR) {
        for (size_t channel = 0; channel < sizeof value->colour; channel++)
            g_string_append_printf(text, "%02x", value->colour[channel]);
    } else {
        const double number = argument->type == ARGUMENT_INTEGER ? value->integer : value->number;
        append_in_range(text, argument, &number, 1);
    }
    return text;
}

typedef struct {
    GString *query, *json;
    bool lacks_query; /* a text holds what would end it there */
} Forms;

static void forms_clear(Forms *forms) {
    g_string_free(forms->query, true);
    g_string_free(forms->json, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Forms, forms_clear)

static void append_values(Forms *forms, char separator, Arguments arguments, const Value *values) {
    for (int32_t index = 0; index < arguments.count; index++) {
        const Argument *argument = &arguments.items[index];
        g_assert(values[index].given || !argument_is_required(argument));
        if (!values[index].given)
            continue;
        g_autoptr(GString) text = value_text(argument, &values[index]);
        g_autofree char *escaped = g_uri_escape_string(text->str, ",/", false);
        json_auto_t *string = json_string(text->str);
        g_autofree char *quoted = json_dumps(string, JSON_ENCODE_ANY);
        g_string_append_printf(forms->query, "%c%s=%s", separator, argument->name, escaped);
        g_string_append_printf(forms->json, ",\"%s\":%s", argument->name, quoted);
        forms->lacks_query |= g_regex_match_simple(":[A-Za-z]+=", text->str, G_REGEX_RAW, 0);
    }
}

static Forms forms_of(const Pipeline *pipeline) {
    Forms forms = {.query = g_string_new(NULL), .json = g_string_new("{\"ops\":[")};
    g_assert(pipeline->call_count <= PIPELINE_MAX_OPERATIONS);
    for (int32_t index = 0; index < pipeline->call_count; index++) {
        const Operation *operation = pipeline->calls[index].operation;
        g_string_append_printf(forms.query, "&op=%s", operation->name);
        g_string_append_printf(forms.json, "%s{\"op\":\"%s\"", index ? "," : "", operation->name);
        append_values(&forms, ':', operation->arguments, pipeline->calls[index].values);
        g_string_append_c(forms.json, '}');
    }
    g_string_append_c(forms.json, ']');
    append_values(&forms, '&', OUTPUT_KEYS, pipeline->output);
    g_string_append_c(forms.json, '}');
    return forms;
}
