/* The argument tables as JSON. */
#include "pipeline/parsed.h"

static const char *const TYPE_NAMES[] = {
    [ARGUMENT_NUMBER] = "number",   [ARGUMENT_INTEGER] = "integer", [ARGUMENT_BOOLEAN] = "boolean",
    [ARGUMENT_KEYWORD] = "keyword", [ARGUMENT_COLOUR] = "color",    [ARGUMENT_KERNEL] = "kernel",
    [ARGUMENT_NUMBERS] = "numbers",
};

/* Reals print with 17 digits, so whole numbers go as integers. */
static json_t *describe_number(double number) {
    bool whole = fabs(number) <= INT32_MAX && number == floor(number);
    return whole ? json_integer((json_int_t)number) : json_real(number);
}

static json_t *describe_default(const Argument *argument) {
    bool is_text = argument->type == ARGUMENT_KEYWORD || argument->type == ARGUMENT_COLOUR;
    json_t *literal = is_text ? NULL : json_loads(argument->fallback, JSON_DECODE_ANY, NULL);
    return literal ? literal : json_string(argument->fallback);
}

static json_t *describe_keywords(const Argument *argument) {
    json_t *list = json_array();
    for (size_t i = 0; argument->keywords[i]; i++)
        json_array_append_new(list, json_string(argument->keywords[i]));
    return list;
}

static json_t *describe_argument(const Argument *argument) {
    bool numeric = argument->type == ARGUMENT_NUMBER || argument->type == ARGUMENT_INTEGER;
    g_autofree char *range = argument_range(argument);
    json_t *description = json_pack("{ss ss ss ss sb}", "name", argument->name, "type",
                                    TYPE_NAMES[argument->type], "summary", argument->summary,
                                    "takes", range, "required", argument_is_required(argument));
    if (argument->fallback)
        json_object_set_new(description, "default", describe_default(argument));
    if (numeric) {
        json_object_set_new(description, "minimum", describe_number(argument->minimum));
        json_object_set_new(description, "maximum", describe_number(argument->maximum));
    }
    if (argument->keywords)
        json_object_set_new(description, "keywords", describe_keywords(argument));
    return description;
}

static json_t *describe_arguments(Arguments arguments) {
    json_t *list = json_array();
    for (int32_t i = 0; i < arguments.count; i++)
        json_array_append_new(list, describe_argument(&arguments.items[i]));
    return list;
}

static json_t *describe_operation(const Operation *operation) {
    return json_pack("{ss ss ss* ss* so}", "name", operation->name, "summary", operation->summary,
                     "details", operation->details, "example", operation->example, "args",
                     describe_arguments(operation->arguments));
}

json_t *pipeline_describe_operations(const Site *site) {
    json_t *list = json_array();
    for (const Operation *const *operation = site_operations(site); *operation; operation++)
        json_array_append_new(list, describe_operation(*operation));
    return json_pack("{so so}", "ops", list, "output", describe_arguments(OUTPUT_KEYS));
}
