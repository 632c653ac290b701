/* /openapi.json: the file of that name, completed from the tables of routes, problems and
 * arguments. To describe a route, add its path to that file. Three keys there are our own:
 *
 *   x-images          in a reply's content, stands for the formats that are written
 *   x-problems        the statuses of its errors, apart from 401
 *   x-takes-pipeline  its query may hold every key in components.parameters */
#include "config.h"

#include "base/problem.h"
#include "http/reply.h"
#include "routes/openapi_pipeline.h"
#include "routes/routes.h"

#include <string.h>

static const char OUTLINE[] =
#include "src/routes/openapi.inc"
    ;

/* Takes `empty`, which becomes the member if there is none. */
static json_t *ensure(json_t *object, const char *key, json_t *empty) {
    json_object_update_missing_new(object, json_pack("{so}", key, empty));
    return json_object_get(object, key);
}

static json_t *list_codes(unsigned status) {
    g_autoptr(GString) text = g_string_new(NULL);
    size_t count = 0;
    const Problem *problems = problem_table(&count);
    for (const Problem *problem = problems; problem < problems + count; problem++) {
        if (problem->status == status)
            g_string_append_printf(text, "- `%s`: %s\n", problem->code, problem->title);
    }
    return json_string(text->str);
}

/* Routes share one response for each status. */
static void add_problem(json_t *responses, json_t *components, unsigned status) {
    g_autofree char *key = g_strdup_printf("%u", status);
    g_autofree char *name = g_strconcat("Problem", key, NULL);
    json_t *shared = json_object_get(components, "responses");
    json_t *response = ensure(shared, name, json_object());
    json_object_set_new(response, "description", list_codes(status));
    json_object_update_missing(response, json_object_get(shared, "Problem"));
    json_object_set_new(responses, key, openapi_reference("responses", name));
}

static void add_request_ids(json_t *responses) {
    const char *key;
    json_t *response;
    json_object_foreach(responses, key, response) {
        if (!json_object_get(response, "$ref"))
            json_object_set_new(ensure(response, "headers", json_object()), "X-Request-Id",
                                openapi_reference("headers", "X-Request-Id"));
    }
}

static void add_responses(json_t *method, json_t *components, const Route *route) {
    json_t *responses = json_object_get(method, "responses");
    add_request_ids(responses);
    size_t index;
    json_t *status;
    json_array_foreach(json_object_get(method, "x-problems"), index, status) {
        add_problem(responses, components, (unsigned)json_integer_value(status));
    }
    json_object_del(method, "x-problems");
    if (!route->needs_no_token && !json_object_get(responses, "401")) {
        add_problem(responses, components, MHD_HTTP_UNAUTHORIZED);
        add_problem(responses, components, MHD_HTTP_FORBIDDEN);
    }
    ensure(responses, "default", openapi_reference("responses", "Problem"));
}

static void add_pipeline_parameters(json_t *method, const json_t *components) {
    json_t *list = ensure(method, "parameters", json_array());
    const char *name;
    json_t *parameter;
    json_object_foreach(json_object_get(components, "parameters"), name, parameter) {
        json_array_append_new(list, openapi_reference("parameters", name));
    }
    json_object_del(method, "x-takes-pipeline");
}

/* Where tokens are optional, a generated client can still send one to another server. */
static void add_media_types(json_t *method) {
    json_t *reply = json_object_get(json_object_get(method, "responses"), "200");
    json_t *content = json_object_get(reply, "content");
    if (json_object_del(content, "x-images") != 0)
        return;
    for (Format format = 0; format < FORMAT_COUNT; format++) {
        if (format_can_write(format))
            json_object_set_new(content, FORMATS[format].media_type,
                                json_pack("{so}", "schema", openapi_reference("schemas", "Bytes")));
    }
}

static json_t *describe_security(const Route *route, bool needs_tokens) {
    if (route->needs_no_token)
        return json_array();
    return needs_tokens ? json_pack("[{s[]}]", "token") : json_pack("[{s[]} {}]", "token");
}

static void complete_path(json_t *item, json_t *components, const Route *route, bool needs_tokens) {
    const char *name;
    json_t *method;
    json_object_foreach(item, name, method) {
        if (json_object_get(method, "x-takes-pipeline"))
            add_pipeline_parameters(method, components);
        add_responses(method, components, route);
        add_media_types(method);
        json_object_set_new(method, "security", describe_security(route, needs_tokens));
    }
}

/* The document has each prefix at its default, which is the route's name. */
static const Route *route_described_as(const char *path) {
    const Route *const *route = ROUTES;
    while (route[1] && !((*route)->prefix ? g_str_has_prefix(path, (*route)->path)
                                          : g_str_equal(path, (*route)->path)))
        route++;
    return *route;
}

static json_t *describe(const Site *site, bool needs_tokens) {
    json_t *document = json_loads(OUTLINE, JSON_REJECT_DUPLICATES, NULL);
    json_t *components = json_object_get(document, "components");
    json_object_set_new(json_object_get(document, "info"), "version", json_string(PACKAGE_VERSION));
    openapi_add_pipelines(components, site);
    const char *path;
    json_t *item;
    json_object_foreach(json_object_get(document, "paths"), path, item) {
        complete_path(item, components, route_described_as(path), needs_tokens);
    }
    add_request_ids(json_object_get(components, "responses"));
    return document;
}

static void *write_for_strangers(G_GNUC_UNUSED void *unused) {
    g_autoptr(Site) site = site_new();
    json_auto_t *document = describe(site, true);
    return json_dumps(document, JSON_INDENT(2) | JSON_REAL_PRECISION(10));
}

/* The route needs no token, but the names of filters and watermarks do. A document takes
 * milliseconds of an HTTP thread, so the one that anybody can ask for is made only once. */
static bool handle(Request *request, GError **error G_GNUC_UNUSED) {
    const Tokens *tokens = request->config->tokens;
    const char *authorization = request_header(request, MHD_HTTP_HEADER_AUTHORIZATION);
    if (tokens && !tokens_check(tokens, authorization, NULL)) {
        static GOnce once = G_ONCE_INIT;
        return reply_text(request, "application/json",
                          g_strdup(g_once(&once, write_for_strangers, NULL)));
    }
    return reply_json(request, describe(request->config->site, tokens != NULL));
}

const Route ROUTE_OPENAPI = {"/openapi.json", .needs_no_token = true, .handle = handle};
