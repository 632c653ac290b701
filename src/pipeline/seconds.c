#include "pipeline/seconds.h"

#include "base/suggest.h"
#include "ops/watermark.h"
#include "pipeline/parsed.h"

#include <string.h>

Second *pipeline_second(const Pipeline *pipeline, int32_t index) {
    return pipeline && index < pipeline->second_count ? (Second *)&pipeline->seconds[index] : NULL;
}

Second *pipeline_find_second(const Pipeline *pipeline, const char *name) {
    Second *second;
    for (int32_t index = 0; (second = pipeline_second(pipeline, index)); index++) {
        if (g_ascii_strcasecmp(second->name, name) == 0)
            break;
    }
    return second;
}

bool second_blame(const char *name, GError **error) {
    g_prefix_error(error, "second image '%s': ", name);
    return false;
}

bool second_give(Second *second, GBytes *file, GError **error) {
    Format format;
    if (second->file) {
        g_bytes_unref(file);
        return fail(error, ERROR_BAD_REQUEST, "the form has two parts named \"%s\"; send one",
                    second->name);
    }
    second->file = file;
    return format_identify(encoded_part(file), &format, error) || second_blame(second->name, error);
}

/* It may be a misspelt mark. */
static bool refuse_missing(const Pipeline *pipeline, const char *name, GError **error) {
    const char *const *marks =
        pipeline->site ? watermark_names(site_watermarks(pipeline->site)) : (const char *[]){NULL};
    const char *near = suggest_nearest(name, marks, g_strv_length((char **)marks));
    return fail(
        error, ERROR_BAD_PIPELINE,
        "an operation names the image '%s', which the request lacks; give its URL as "
        "with.%s=URL, or send a form with a file of that name, as with curl -F %s=@FILE. "
        "A watermark may also be under [watermarks] in prismd.conf, as in logo = logo.png%s%s%s",
        name, name, name, near ? "; did you mean '" : "", near ? near : "", near ? "'?" : "");
}

bool pipeline_check_seconds(const Pipeline *pipeline, GError **error) {
    const Second *second;
    for (int32_t index = 0; (second = pipeline_second(pipeline, index)); index++) {
        if (!second->file && !second->url)
            return refuse_missing(pipeline, second->name, error);
    }
    return true;
}

bool pipeline_check_not_watermark(const Pipeline *pipeline, const char *name, GError **error) {
    if (!pipeline || !pipeline->site || watermark_find(site_watermarks(pipeline->site), name) < 0)
        return true;
    return fail(error, ERROR_BAD_PIPELINE,
                "the name '%s' belongs to a watermark in the server's settings, which a request "
                "cannot replace; leave your image out, or give it another name",
                name);
}

bool pipeline_needs_fetches(const Pipeline *pipeline) {
    const Second *second;
    for (int32_t index = 0; (second = pipeline_second(pipeline, index)); index++) {
        if (!second->file)
            return true;
    }
    return false;
}

const char *second_name_in_key(const char *key) {
    static const char PREFIX[] = "with.";
    return g_ascii_strncasecmp(key, PREFIX, strlen(PREFIX)) == 0 ? key + strlen(PREFIX) : NULL;
}

static Second *find_or_add(Pipeline *pipeline, const char *name, GError **error) {
    Second *second = pipeline_find_second(pipeline, name);
    if (second)
        return second;
    if (pipeline->second_count == PIPELINE_MAX_SECONDS) {
        fail(error, ERROR_BAD_PIPELINE,
             "a pipeline has at most %d second images; split it over two requests",
             PIPELINE_MAX_SECONDS);
        return NULL;
    }
    second = &pipeline->seconds[pipeline->second_count++];
    g_strlcpy(second->name, name, sizeof second->name);
    return second;
}

bool seconds_read_url(Pipeline *pipeline, const char *name, const char *url, GError **error) {
    if (!name_is_plain(name) || !url || !*url || !g_utf8_validate(url, -1, NULL))
        return fail(
            error, ERROR_BAD_PIPELINE,
            "with.%.60s must have a name of up to %d letters, digits, - and _, and a URL, as in "
            "with.flat=local:///flat.tif",
            name, NAME_MAX_LENGTH);
    Second *second = find_or_add(pipeline, name, error);
    if (!second)
        return false;
    if (second->url)
        return fail(error, ERROR_BAD_PIPELINE, "with.%s is given twice; keep one", name);
    second->url = g_strdup(url);
    return true;
}

bool seconds_take_over(Pipeline *pipeline, const Pipeline *other, GError **error) {
    const Second *theirs;
    for (int32_t index = 0; (theirs = pipeline_second(other, index)); index++) {
        Second *own = find_or_add(pipeline, theirs->name, error);
        if (!own)
            return false;
        own->url = own->url ? own->url : g_strdup(theirs->url);
        own->is_named_by_operation |= theirs->is_named_by_operation;
    }
    return true;
}

static bool collect_from_call(Pipeline *pipeline, const Call *call, GError **error) {
    const Arguments arguments = call->operation->arguments;
    for (int32_t index = 0; index < arguments.count; index++) {
        if (arguments.items[index].type != ARGUMENT_IMAGE || !call->values[index].given ||
            value_is_keyword(&arguments.items[index], &call->values[index]))
            continue;
        Second *second = find_or_add(pipeline, call->values[index].name, error);
        if (!second)
            return false;
        second->is_named_by_operation = true;
    }
    return true;
}

bool seconds_collect(Pipeline *pipeline, GError **error) {
    for (int32_t index = 0; index < pipeline->call_count; index++) {
        if (!collect_from_call(pipeline, &pipeline->calls[index], error))
            return false;
    }
    for (guint index = 0; pipeline->renditions && index < pipeline->renditions->len; index++) {
        const Rendition *rendition = pipeline_rendition(pipeline, index);
        const Second *theirs;
        for (int32_t number = 0; (theirs = pipeline_second(rendition->pipeline, number));
             number++) {
            const Second *own = pipeline_find_second(pipeline, theirs->name);
            if (own && own->url && theirs->url && strcmp(own->url, theirs->url) != 0)
                return fail(error, ERROR_BAD_PIPELINE,
                            "rendition '%s' has another with.%s than the rest, but all share it; "
                            "rename one",
                            rendition->name, theirs->name);
        }
        if (!seconds_take_over(pipeline, rendition->pipeline, error))
            return false;
    }
    return true;
}

bool seconds_check_used(const Pipeline *pipeline, GError **error) {
    const Second *second;
    for (int32_t index = 0; (second = pipeline_second(pipeline, index)); index++) {
        if (!second->is_named_by_operation)
            return pipeline_check_not_watermark(pipeline, second->name, error) &&
                   fail(error, ERROR_BAD_PIPELINE,
                        "with.%s is given, but no operation names that image; add one, as in "
                        "op=combine:%s:subtract",
                        second->name, second->name);
    }
    return true;
}

void seconds_clear(Pipeline *pipeline) {
    for (int32_t index = 0; index < pipeline->second_count; index++) {
        g_free(pipeline->seconds[index].url);
        g_bytes_unref(pipeline->seconds[index].file);
    }
}
