/* Where the daemon is, and single requests to it. */
#pragma once

#include "ctl/command_line.h"

#include <curl/curl.h>
#include <jansson.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* NULL unless the object has a string there. */
static inline const char *json_string_at(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

typedef struct {
    char *address; /* as the user gave it */
    char *url;     /* without a final slash */
    char *authorization;
    const char *socket_path, *cacert;
    struct KeptHandle *kept; /* so that single requests share a connection */
    bool is_local;           /* on this machine, with no TLS or proxy on the way */
} Client;

bool client_init(Client *client, const CommandLine *flags, GError **error);
void client_clear(Client *client);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Client, client_clear)

/* A copy with a connection of its own, for another thread. It borrows the rest. */
Client client_fork(const Client *client);
void client_hang_up(Client *client);

/* A handle that can reach the server. It explains a failure in `reason`, of CURL_ERROR_SIZE. */
CURL *client_new_handle(const Client *client, char *reason);

/* With `asks_first`, a body is sent only once the server has agreed to take it. */
struct curl_slist *client_new_headers(const Client *client, const char *type, bool asks_first);

/* Waits for a 200, and returns its body. `type` and `body` are NULL for a GET. */
GString *client_ask(const Client *client, const char *target, const char *type, const GString *body,
                    GError **error);
json_t *client_ask_json(const Client *client, const char *target, const GString *body,
                        GError **error);

/* Whether the pipeline is or may be the cause of a problem with this code, which may be NULL. */
bool code_blames_pipeline(const char *code);

/* These set the error and return false. A refusal is ERROR_BAD_PIPELINE if the pipeline is or may
 * be its cause, and ERROR_BAD_TOKEN or ERROR_NOT_FOUND if every request will meet it. */
bool client_fail_refused(const Client *client, long status, const GString *body, GError **error);
bool client_fail_lost(const Client *client, CURLcode code, const char *reason, GError **error);
