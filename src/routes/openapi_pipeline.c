#include "routes/openapi_pipeline.h"

#include "pipeline/output_keys.h"

json_t *openapi_reference(const char *section, const char *name) {
    return json_pack("{ss+++}", "$ref", "#/components/", section, "/", name);
}

static const char *text_of(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static json_t *properties_of(const json_t *schemas, const char *name) {
    return json_object_get(json_object_get(schemas, name), "properties");
}

static char *name_schema(const char *word, const char *suffix) {
    return g_strdup_printf("%c%s%s", g_ascii_toupper(*word), word + 1, suffix);
}

/* A type that JSON lacks, such as kernel, has a schema of its name in openapi.json. */
static json_t *describe_values(const json_t *schemas, const json_t *argument) {
    const char *type = text_of(argument, "type");
    g_autofree char *name = name_schema(type, "");
    if (json_object_get(schemas, name))
        return openapi_reference("schemas", name);
    json_t *keywords = json_object_get(argument, "keywords");
    keywords = json_array_size(keywords) ? keywords : NULL;
    const char *other = text_of(argument, "or");
    g_autofree char *other_name = other ? name_schema(other, "") : NULL;
    if (other && !keywords)
        return openapi_reference("schemas", other_name);
    if (other)
        return json_pack("{s[o {ss sO*}]}", "anyOf", openapi_reference("schemas", other_name),
                         "type", "string", "enum", keywords);
    if (g_str_equal(type, "keyword"))
        return json_pack("{ss sO*}", "type", "string", "enum", keywords);
    json_t *plain =
        json_pack("{ss sO* sO*}", "type", type, "minimum", json_object_get(argument, "minimum"),
                  "maximum", json_object_get(argument, "maximum"));
    return keywords
               ? json_pack("{s[o {ss sO}]}", "oneOf", plain, "type", "string", "enum", keywords)
               : plain;
}

static json_t *describe_operation(const json_t *schemas, const json_t *operation) {
    json_t *required = json_pack("[s]", "op");
    json_t *properties =
        json_pack("{s{ss s[s]}}", "op", "type", "string", "enum", text_of(operation, "name"));
    size_t index;
    json_t *argument;
    json_array_foreach(json_object_get(operation, "args"), index, argument) {
        json_t *schema = describe_values(schemas, argument);
        json_object_update_new(schema,
                               json_pack("{ss sO*}", "description", text_of(argument, "summary"),
                                         "default", json_object_get(argument, "default")));
        json_object_set_new(properties, text_of(argument, "name"), schema);
        if (json_is_true(json_object_get(argument, "required")))
            json_array_append(required, json_object_get(argument, "name"));
    }
    const char *details = text_of(operation, "details");
    return json_pack("{ss++ ss sb so so}", "description", text_of(operation, "summary"),
                     details ? ".\n\n" : ".", details ? details : "", "type", "object",
                     "additionalProperties", false, "required", required, "properties", properties);
}

static void add_operations(json_t *schemas, const json_t *operations) {
    json_t *any = json_object_get(schemas, "Operation");
    json_t *mapping = json_object_get(json_object_get(any, "discriminator"), "mapping");
    g_autoptr(GString) names = g_string_new(NULL);
    size_t index;
    json_t *operation;
    json_array_foreach(operations, index, operation) {
        const char *name = text_of(operation, "name");
        g_autofree char *title = name_schema(name, "Operation");
        json_t *reference = openapi_reference("schemas", title);
        json_object_set_new(schemas, title, describe_operation(schemas, operation));
        json_object_set(mapping, name, json_object_get(reference, "$ref"));
        json_array_append_new(json_object_get(any, "oneOf"), reference);
        g_string_append_printf(names, "%s%s", index ? "|" : "", name);
    }
    json_object_set_new(json_object_get(schemas, "OperationText"), "pattern",
                        json_sprintf("^(%s)(:|$)", names->str));
}

/* The default goes in words. Generated clients would send a "default", and so override presets and
 * give a tensor's keys to a JPEG. */
static json_t *explain_key(const Argument *key) {
    return key->fallback ? json_sprintf("%s; %s if left out", key->summary, key->fallback)
                         : json_string(key->summary);
}

static json_t *explain_format_key(const Argument *key) {
    return json_sprintf("Takes the place of %s if the result is %s", format_key_plain(key->name),
                        FORMATS[format_key_format(key->name)].title);
}

static void add_output_keys(json_t *schemas, json_t *parameters, const json_t *plain_keys) {
    for (int32_t index = 0; index < OUTPUT_KEY_COUNT; index++) {
        const Argument *key = &OUTPUT_KEYS.items[index];
        const bool is_plain = index < OUTPUT_PLAIN_KEY_COUNT;
        const int32_t plain = is_plain ? index : output_key_find(format_key_plain(key->name));
        json_auto_t *explanation = is_plain ? explain_key(key) : explain_format_key(key);
        json_auto_t *schema = describe_values(schemas, json_array_get(plain_keys, (size_t)plain));
        json_object_set_new(parameters, key->name,
                            json_pack("{ss ss sO so}", "name", key->name, "in", "query",
                                      "description", explanation, "schema", json_copy(schema)));
        json_object_set(schema, "description", explanation);
        json_object_set(properties_of(schemas, "Pipeline"), key->name, schema);
        if (index != OUTPUT_PAGE && index != OUTPUT_CHANNEL && index != OUTPUT_PARTIAL &&
            index != OUTPUT_COLORSPACE)
            json_object_set(properties_of(schemas, "Rendition"), key->name, schema);
    }
}

void openapi_add_pipelines(json_t *components, const Site *site) {
    json_auto_t *catalogue = pipeline_describe_operations(site);
    json_t *schemas = json_object_get(components, "schemas");
    add_operations(schemas, json_object_get(catalogue, "ops"));
    add_output_keys(schemas, json_object_get(components, "parameters"),
                    json_object_get(catalogue, "output"));
}
