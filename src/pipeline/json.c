/* The JSON form: {"ops": [{"op": "blur", "sigma": 2}], "format": "png"} */
#include "pipeline/parsed.h"

#include "base/file.h"

#include <string.h>

#define EXAMPLE_OPERATION "{\"op\": \"blur\", \"sigma\": 2}"
#define EXAMPLE_PIPELINE "{\"ops\": [" EXAMPLE_OPERATION "]}"

static bool is_key(const char *key, const char *name) {
    return g_ascii_strcasecmp(key, name) == 0;
}

/* Finds the member "op" in any case. */
static json_t *name_of(json_t *object) {
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        if (is_key(key, "op"))
            return value;
    }
    return NULL;
}

static bool read_arguments(Call *call, json_t *object, const json_t *name, GError **error) {
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        if (value == name)
            continue;
        int32_t position = call_find_argument(call, key, error);
        if (position < 0 || !argument_read_json(&call->operation->arguments.items[position], value,
                                                &call->values[position], error))
            return false;
    }
    return true;
}

static bool read_operation(Pipeline *pipeline, json_t *item, GError **error) {
    if (json_is_string(item)) {
        g_autofree char *text = g_strdup(json_string_value(item));
        return pipeline_read_call(pipeline, text, error);
    }
    const json_t *name = name_of(item);
    if (!json_is_string(name))
        return fail(error, ERROR_BAD_PIPELINE,
                    "item %d of ops must name its operation, as in " EXAMPLE_OPERATION,
                    pipeline->call_count + 1);
    g_autofree char *text = g_strdup(json_string_value(name));
    Call *call = pipeline_add_call(pipeline, g_strstrip(text), error);
    if (!call)
        return false;
    return (read_arguments(call, item, name, error) && call_complete(call, error)) ||
           call_blame(call, error);
}

static bool read_operations(Pipeline *pipeline, const json_t *list, GError **error) {
    if (!json_is_array(list))
        return fail(error, ERROR_BAD_PIPELINE, "ops must be an array, as in " EXAMPLE_PIPELINE);
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!read_operation(pipeline, json_array_get(list, i), error))
            return false;
    }
    return true;
}

static bool read_member(Pipeline *pipeline, const char *key, json_t *value, GError **error) {
    static const char *const OWN_KEYS[] = {"ops", "preset", "renditions", NULL};
    if (is_key(key, "renditions"))
        return renditions_read(pipeline, value, error);
    if (is_key(key, "ops"))
        return read_operations(pipeline, value, error);
    if (is_key(key, "op"))
        return fail(error, ERROR_BAD_PIPELINE, "op belongs inside ops, as in " EXAMPLE_PIPELINE);
    if (is_key(key, "preset")) {
        if (!json_is_string(value))
            return fail(error, ERROR_BAD_PIPELINE, "preset must be a string that names a preset");
        return pipeline_name_preset(pipeline, json_string_value(value), error);
    }
    if (second_name_in_key(key))
        return seconds_read_url(pipeline, second_name_in_key(key), json_string_value(value), error);
    int32_t index = output_key_find(key);
    if (index < 0)
        return fail_unknown_output_key(error, key, OWN_KEYS);
    return argument_read_json(&OUTPUT_KEYS.items[index], value, &pipeline->output[index], error);
}

bool pipeline_read_object(Pipeline *pipeline, json_t *object, GError **error) {
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        if (!read_member(pipeline, key, value, error))
            return false;
    }
    return true;
}

static bool is_utf16(const char *text, size_t length) {
    return length >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0);
}

bool pipeline_check_json_size(uint64_t bytes, GError **error) {
    return bytes <= PIPELINE_MAX_JSON_BYTES ||
           fail(error, ERROR_BODY_TOO_LARGE,
                "pipeline is larger than the limit of %d bytes; send less JSON, and give files "
                "other field names",
                PIPELINE_MAX_JSON_BYTES);
}

/* Every value but the first follows one of these. Those in strings count too, since a string may
 * spell a kernel. */
static bool check_value_count(const char *text, size_t length, GError **error) {
    size_t count = 0;
    for (size_t index = 0; index < length; index++)
        count += text[index] == ',' || text[index] == '[' || text[index] == '{';
    return count <= PIPELINE_MAX_JSON_VALUES ||
           fail(error, ERROR_BODY_TOO_LARGE,
                "pipeline has more than the limit of %d values; send fewer or smaller kernels",
                PIPELINE_MAX_JSON_VALUES);
}

bool pipeline_read_json(Pipeline *pipeline, const char *text, size_t length, GError **error) {
    if (!pipeline_check_json_size(length, error) || !check_value_count(text, length, error))
        return false;
    if (is_utf16(text, length))
        return fail(error, ERROR_BAD_PIPELINE, "pipeline is in UTF-16; save it as UTF-8");
    const size_t start = byte_order_mark_length(text, length);
    const size_t flags = JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES;
    json_error_t syntax;
    json_auto_t *root = json_loadb(text + start, length - start, flags, &syntax);
    if (!root)
        return fail(error, ERROR_BAD_PIPELINE,
                    "pipeline is not valid JSON at line %d, column %d: %s; write it "
                    "like " EXAMPLE_PIPELINE,
                    syntax.line, syntax.column, syntax.text);
    if (!json_is_object(root))
        return fail(error, ERROR_BAD_PIPELINE,
                    "pipeline must be a JSON object, as in " EXAMPLE_PIPELINE);
    return pipeline_read_object(pipeline, root, error);
}
