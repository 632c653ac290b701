#include "imaginary/url.h"

#include "base/query.h"
#include "base/suggest.h"
#include "imaginary/marks.h"

#include <jansson.h>
#include <string.h>

const char *const ACTION_NAMES[] = {"resize",         "fit",     "enlarge", "crop",   "smartcrop",
                                    "thumbnail",      "extract", "zoom",    "rotate", "autorotate",
                                    "flip",           "flop",    "convert", "blur",   "watermark",
                                    "watermarkimage", NULL};
G_STATIC_ASSERT(G_N_ELEMENTS(ACTION_NAMES) == ACTION_WATERMARK_IMAGE + 2);

static bool name_action(Action *action, const char *name, ErrorCode code, GError **error) {
    const int32_t kind = find_word(ACTION_NAMES, name);
    if (kind >= 0) {
        action->kind = (ActionKind)kind;
        return true;
    }
    g_autofree char *names = g_strjoinv(", ", (char **)ACTION_NAMES);
    return fail(error, code, "unknown operation \"%.60s\"; imaginary's are %s", name, names);
}

/* NULL if the action has all that it needs. */
static const char *find_missing(const Action *action) {
    const Parameters *given = &action->parameters;
    switch (action->kind) {
    case ACTION_RESIZE:
    case ACTION_CROP:
    case ACTION_SMARTCROP:
    case ACTION_THUMBNAIL:
        return given->width || given->height ? NULL : "width or height";
    case ACTION_FIT:
    case ACTION_ENLARGE:
        return given->width && given->height ? NULL : "width and height";
    case ACTION_EXTRACT:
        return given->area_width && given->area_height ? NULL : "areawidth and areaheight";
    case ACTION_ZOOM:
        if ((given->top || given->left) && !given->area_width && !given->area_height)
            return "areawidth or areaheight beside top and left";
        return given->factor ? NULL : "factor";
    case ACTION_ROTATE:
        return given->degrees ? NULL : "rotate";
    case ACTION_CONVERT:
        return given->type ? NULL : "type";
    case ACTION_BLUR:
        return given->sigma > 0 || given->least_amplitude > 0 ? NULL : "sigma or minampl";
    case ACTION_WATERMARK:
        return given->text ? NULL : "text";
    case ACTION_WATERMARK_IMAGE:
        return given->image ? NULL : "image";
    default:
        return NULL;
    }
}

/* The one that the header names first, whatever its weight. */
static Format first_accepted(const char *accept) {
    static const Format CHOICES[] = {FORMAT_WEBP, FORMAT_PNG, FORMAT_JPEG};
    const char *earliest = NULL;
    Format first = FORMAT_NONE;
    for (size_t index = 0; accept && index < G_N_ELEMENTS(CHOICES); index++) {
        const char *place = strcasestr(accept, FORMATS[CHOICES[index]].media_type);
        if (place && (!earliest || place < earliest) && format_can_write(CHOICES[index])) {
            earliest = place;
            first = CHOICES[index];
        }
    }
    return first;
}

static bool choose_format(ImaginaryUrl *url, Action *action, const char *accept, GError **error) {
    const char *type = action->parameters.type;
    action->format = FORMAT_NONE;
    if (!type)
        return true;
    if (g_ascii_strcasecmp(type, "auto") == 0) {
        url->negotiates = true;
        action->format = first_accepted(accept);
        g_string_append_printf(url->key, "\n%d", action->format);
        return true;
    }
    action->format = format_by_name(type);
    return (action->format != FORMAT_NONE && action->format != FORMAT_NPY &&
            FORMATS[action->format].is_written) ||
           fail(error, ERROR_BAD_PIPELINE,
                "type takes jpeg, png, webp, gif, avif, jxl, tiff or auto, not \"%.40s\"", type);
}

/* Counts the next action in, unless it fails or may be passed over. */
static bool complete_action(ImaginaryUrl *url, const char *accept, GError **error) {
    Action *action = &url->actions[url->action_count];
    if (action->kind == ACTION_SMARTCROP)
        action->parameters.gravity = SIDE_SMART;
    const char *missing = find_missing(action);
    GError **cause = action->ignores_failure ? NULL : error;
    if ((!missing ||
         fail(cause, ERROR_BAD_PIPELINE, "%s needs %s", ACTION_NAMES[action->kind], missing)) &&
        choose_format(url, action, accept, cause)) {
        action->number = url->action_count++;
        return true;
    }
    parameters_clear(&action->parameters);
    return action->ignores_failure;
}

/* Nextcloud writes switches and numbers as strings, so every value is read as its text. */
static bool read_json_parameters(Parameters *parameters, json_t *object, GError **error) {
    const char *name;
    json_t *value;
    json_object_foreach(object, name, value) {
        g_autofree char *text = json_is_string(value) ? g_strdup(json_string_value(value))
                                : json_is_null(value) ? g_strdup("")
                                                      : json_dumps(value, JSON_ENCODE_ANY);
        if (!parameters_set(parameters, name, g_strstrip(text), error))
            return false;
    }
    return true;
}

static bool read_json_action(Action *action, json_t *object, GError **error) {
    const char *name = NULL;
    json_t *parameters = NULL;
    int ignores_failure = false;
    json_error_t flaw;
    if (json_unpack_ex(object, &flaw, JSON_STRICT, "{s:s, s?o, s?b}", "operation", &name, "params",
                       &parameters, "ignore_failure", &ignores_failure) != 0)
        return fail(error, ERROR_BAD_PIPELINE,
                    "write an object with \"operation\", and perhaps \"params\" and "
                    "\"ignore_failure\" (%s)",
                    flaw.text);
    /* PHP writes an empty object as []. */
    if (parameters && !json_is_object(parameters) && !json_is_null(parameters) &&
        !(json_is_array(parameters) && json_array_size(parameters) == 0))
        return fail(error, ERROR_BAD_PIPELINE, "params must be an object");
    action->ignores_failure = ignores_failure;
    return name_action(action, name, ERROR_BAD_PIPELINE, error) &&
           read_json_parameters(&action->parameters, parameters, error);
}

static bool read_operations(ImaginaryUrl *url, const char *text, const char *accept,
                            GError **error) {
    json_error_t flaw;
    json_auto_t *list = json_loads(text ? text : "[]", JSON_REJECT_DUPLICATES, &flaw);
    if (!list)
        return fail(error, ERROR_BAD_PIPELINE, "operations is not JSON: %s", flaw.text);
    if (json_array_size(list) == 0 || json_array_size(list) > IMAGINARY_MAX_ACTIONS)
        return fail(error, ERROR_BAD_PIPELINE,
                    "pipeline needs operations, a JSON array of 1 to %d objects",
                    IMAGINARY_MAX_ACTIONS);
    size_t index;
    json_t *object;
    json_array_foreach(list, index, object) {
        if (!read_json_action(&url->actions[url->action_count], object, error) ||
            !complete_action(url, accept, error)) {
            g_prefix_error(error, "operation %zu: ", index + 1);
            return false;
        }
    }
    return true;
}

static bool take_source(ImaginaryUrl *url, bool is_file, const char *value, GError **error) {
    if (url->source)
        return fail(error, ERROR_BAD_SOURCE, "the query has more than one url or file; keep one");
    url->source =
        is_file ? g_strconcat("local:///", value + strspn(value, "/"), NULL) : g_strdup(value);
    return true;
}

/* With NULL for `parameters`, they are ignored. */
static bool read_pair(ImaginaryUrl *url, const QueryPair *pair, Parameters *parameters,
                      char **operations, GError **error) {
    if (query_key_is(pair, "key") || query_key_is(pair, "sign"))
        return true;
    g_autofree char *name = query_decode_new(pair->key, ERROR_BAD_REQUEST, error);
    g_autofree char *value = name ? query_decode_new(pair->value, ERROR_BAD_REQUEST, error) : NULL;
    if (!value)
        return false;
    const int32_t source = find_word((const char *const[]){"url", "file", NULL}, name);
    if (source >= 0)
        return !*value || take_source(url, source == 1, value, error);
    query_append(url->key, pair);
    if (g_ascii_strcasecmp(name, "operations") != 0)
        return !parameters || parameters_set(parameters, name, value, error);
    if (*operations)
        return fail(error, ERROR_BAD_PIPELINE, "operations is given twice; keep one");
    *operations = g_steal_pointer(&value);
    return true;
}

ImaginaryUrl *imaginary_url_parse(const char *name, const char *query, const char *accept,
                                  GError **error) {
    g_autoptr(ImaginaryUrl) url = g_new0(ImaginaryUrl, 1);
    url->key = g_string_new(name);
    url->is_info = g_ascii_strcasecmp(name, "info") == 0;
    const bool is_pipeline = g_ascii_strcasecmp(name, "pipeline") == 0;
    Action *lone = url->is_info || is_pipeline ? NULL : url->actions;
    if (lone && !name_action(lone, name, ERROR_NOT_FOUND, error))
        return NULL;
    g_autofree char *operations = NULL;
    for (QueryPair pair; query_next(&query, &pair);) {
        if (!read_pair(url, &pair, lone ? &lone->parameters : NULL, &operations, error))
            return NULL;
    }
    if ((lone && !complete_action(url, accept, error)) ||
        (is_pipeline && !read_operations(url, operations, accept, error)) ||
        !marks_list(url, &url->marks, error))
        return NULL;
    return g_steal_pointer(&url);
}

void imaginary_url_free(ImaginaryUrl *url) {
    if (!url)
        return;
    for (int32_t index = 0; index < IMAGINARY_MAX_ACTIONS; index++)
        parameters_clear(&url->actions[index].parameters);
    pipeline_free(url->marks);
    g_string_free(url->key, true);
    g_free(url->source);
    g_free(url);
}
