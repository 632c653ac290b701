/* The commands that only ask: ops and status. */
#include "ctl/commands.h"
#include "ctl/errors.h"

#include <stdio.h>

static void print_json(const json_t *document, size_t flags) {
    json_dumpf(document, stdout, flags | JSON_REAL_PRECISION(10));
    putchar('\n');
}

static const char *text_at(const json_t *object, const char *key) {
    return json_string_at(object, key) ?: "";
}

static void print_arguments(const json_t *operation) {
    size_t index;
    const json_t *argument;
    json_array_foreach(json_object_get(operation, "args"), index, argument) {
        printf("  %-13s %s\n  %-13s %s", text_at(argument, "name"), text_at(argument, "summary"),
               "", text_at(argument, "takes"));
        const json_t *fallback = json_object_get(argument, "default");
        if (fallback) {
            printf("; default ");
            print_json(fallback, JSON_ENCODE_ANY);
        } else {
            puts(json_is_true(json_object_get(argument, "required")) ? "; required" : "");
        }
    }
}

bool command_ops(const Client *client, const CommandLine *flags, char **operands, GError **error) {
    g_autoptr(json_t) reply = client_ask_json(client, "/v1/ops", NULL, error);
    if (!reply)
        return false;
    const char *wanted = operands[0];
    if (flags->json && !wanted) {
        print_json(reply, JSON_INDENT(2));
        return true;
    }
    size_t index;
    const json_t *operation;
    json_array_foreach(json_object_get(reply, "ops"), index, operation) {
        const char *name = text_at(operation, "name");
        if (wanted && g_ascii_strcasecmp(wanted, name) != 0)
            continue;
        if (flags->json)
            print_json(operation, JSON_INDENT(2));
        else
            printf("%-15s %s\n", name, text_at(operation, "summary"));
        if (wanted && !flags->json)
            print_arguments(operation);
        if (wanted)
            return true;
    }
    return !wanted || fail(error, ERROR_BAD_SETTING,
                           "unknown operation '%s'; prismctl ops lists them", wanted);
}

bool command_status(const Client *client, const CommandLine *flags G_GNUC_UNUSED,
                    char **operands G_GNUC_UNUSED, GError **error) {
    g_autoptr(json_t) status = client_ask_json(client, "/v1/status", NULL, error);
    if (status)
        print_json(status, JSON_INDENT(2));
    return status != NULL;
}
