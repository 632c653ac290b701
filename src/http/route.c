#include "http/route.h"

#include <string.h>

static bool matches(const Route *route, const Config *config, const char *path,
                    const char *target) {
    if (route->has_alias && route->has_alias(config, path))
        return true;
    if (route->prefix) {
        const char *prefix = route->prefix(config);
        if (!g_str_has_prefix(target, prefix) || target[strlen(prefix)] != '/')
            return false;
        const char *rest = target + strlen(prefix) + 1;
        return !route->is_flat || rest[strcspn(rest, "/?")] != '/';
    }
    const char *id = strchr(route->path, '{');
    return id ? strncmp(path, route->path, (size_t)(id - route->path)) == 0
              : g_str_equal(path, route->path);
}

size_t route_find(const Route *const *routes, const Config *config, const char *path,
                  const char *target) {
    size_t index = 0;
    while (routes[index + 1] && !matches(routes[index], config, path, target))
        index++;
    return index;
}

bool method_only_reads(const char *method) {
    return g_str_equal(method, "GET") || g_str_equal(method, "HEAD");
}

const char *route_methods(const Route *route) {
    return (const char *[]){"GET, HEAD", "POST, PUT", "GET, HEAD, POST, PUT"}[route->methods];
}

bool route_check_method(const Route *route, const char *path, const char *method, GError **error) {
    const bool sends = g_str_equal(method, "POST") || g_str_equal(method, "PUT");
    return (sends ? route->methods != METHODS_GET
                  : method_only_reads(method) && route->methods != METHODS_POST) ||
           fail(error, ERROR_METHOD_NOT_ALLOWED, "%.200s does not take %.20s; use one of %s", path,
                method, route_methods(route));
}
