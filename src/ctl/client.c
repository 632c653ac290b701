#include "config.h"

#include "ctl/client.h"

#include "base/file.h"
#include "base/local_socket.h"
#include "base/variable.h"

#include <string.h>

enum { CONNECT_SECONDS = 20, SILENT_SECONDS = 900 };

struct KeptHandle {
    GMutex lock;
    CURL *handle;
    char reason[CURL_ERROR_SIZE];
};

static bool is_loopback(const char *host) {
    return host && (g_str_equal(host, "localhost") || g_str_equal(host, "::1") ||
                    (g_str_has_prefix(host, "127.") && g_hostname_is_ip_address(host)));
}

static bool read_address(Client *client, const char *given, GError **error) {
    char *address = client->address = g_strstrip(g_strdup(given));
    if (g_str_has_prefix(address, "unix:")) {
        client->socket_path = address + strlen("unix:");
        client->url = g_strdup("http://localhost");
        client->is_local = true;
        return true;
    }
    client->url = g_strconcat(strstr(address, "://") ? "" : "http://", address, NULL);
    for (char *end = strchr(client->url, '\0'); end[-1] == '/';)
        *--end = '\0';
    g_autoptr(GUri) uri = g_uri_parse(client->url, G_URI_FLAGS_NONE, NULL);
    const char *scheme = uri ? g_uri_get_scheme(uri) : "";
    client->is_local = strcmp(scheme, "http") == 0 && is_loopback(g_uri_get_host(uri));
    return ((strcmp(scheme, "http") == 0 || strcmp(scheme, "https") == 0) && g_uri_get_host(uri) &&
            *g_uri_get_host(uri) && !g_uri_get_userinfo(uri) && !strpbrk(address, "?#")) ||
           fail(error, ERROR_BAD_SETTING,
                "write the server as HOST:PORT, http://HOST:PORT, https://HOST or unix:PATH, with "
                "no user or query");
}

/* Takes the first token of text such as the daemon's own token-file. */
static bool read_token(Client *client, const char *text, size_t length, const char *origin,
                       GError **error) {
    g_auto(GStrv) lines = text_split_lines(text, length, error);
    if (!lines) {
        g_prefix_error(error, "%s: ", origin);
        return false;
    }
    for (char **line = lines; *line; line++) {
        const char *token = g_strstrip(*line);
        if (!*token || strchr("#;", *token))
            continue;
        int size = 0;
        while (g_ascii_isgraph(token[size]) && !strchr("\"'", token[size]))
            size++;
        const char *rest = token + size + strspn(token + size, " \t");
        if (*rest && !strchr("#;", *rest))
            break;
        client->authorization = g_strdup_printf("Authorization: Bearer %.*s", size, token);
        return true;
    }
    return fail(error, ERROR_BAD_SETTING,
                "%s: write the token alone, in ASCII, without spaces or quotes", origin);
}

bool client_init(Client *client, const CommandLine *flags, GError **error) {
    client->cacert = flags->cacert;
    client->kept = g_new0(struct KeptHandle, 1);
    const char *address = variable_or("PRISMD_SERVER", "127.0.0.1:8080");
    if (!read_address(client, flags->server ? flags->server : address, error))
        return false;
    if (flags->token && flags->token_file)
        return fail(error, ERROR_BAD_SETTING, "--token and --token-file are both given; keep one");
    if (flags->token)
        return read_token(client, flags->token, strlen(flags->token), "--token", error);
    if (flags->token_file) {
        g_autofree char *text = NULL;
        size_t length = 0;
        return g_file_get_contents(flags->token_file, &text, &length, error) &&
               read_token(client, text, length, flags->token_file, error);
    }
    const char *token = variable_or("PRISMD_TOKEN", NULL);
    return !token || read_token(client, token, strlen(token), "PRISMD_TOKEN", error);
}

Client client_fork(const Client *client) {
    Client copy = *client;
    copy.kept = g_new0(struct KeptHandle, 1);
    return copy;
}

void client_hang_up(Client *client) {
    if (client->kept)
        curl_easy_cleanup(client->kept->handle);
    g_free(client->kept);
}

void client_clear(Client *client) {
    client_hang_up(client);
    g_free(client->address);
    g_free(client->url);
    g_free(client->authorization);
}

/* prismd drops a request only if its connection is reset, since a plain close may be half of one.
 * Without lingering that happens however we end. */
static int set_up_socket(void *data, curl_socket_t socket, curlsocktype type G_GNUC_UNUSED) {
    setsockopt(socket, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
               sizeof(struct linger));
    if (((const Client *)data)->is_local)
        local_socket_widen(socket);
    return CURL_SOCKOPT_OK;
}

CURL *client_new_handle(const Client *client, char *reason) {
    CURL *handle = curl_easy_init();
    *reason = '\0';
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, reason);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "prismctl/" PACKAGE_VERSION);
    curl_easy_setopt(handle, CURLOPT_UNIX_SOCKET_PATH, client->socket_path);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, (long)SILENT_SECONDS);
    curl_easy_setopt(handle, CURLOPT_SOCKOPTFUNCTION, set_up_socket);
    curl_easy_setopt(handle, CURLOPT_SOCKOPTDATA, client);
    if (client->is_local)
        curl_easy_setopt(handle, CURLOPT_PROXY, "");
    if (client->cacert)
        curl_easy_setopt(handle, CURLOPT_CAINFO, client->cacert);
    return handle;
}

struct curl_slist *client_new_headers(const Client *client, const char *type, bool asks_first) {
    g_autofree char *content_type = g_strconcat("Content-Type: ", type, NULL);
    struct curl_slist *headers =
        curl_slist_append(NULL, asks_first ? "Expect: 100-continue" : "Expect:");
    if (type)
        headers = curl_slist_append(headers, content_type);
    return client->authorization ? curl_slist_append(headers, client->authorization) : headers;
}

static size_t collect(char *bytes, size_t one G_GNUC_UNUSED, size_t size, void *reply) {
    g_string_append_len(reply, bytes, (gssize)size);
    return size;
}

GString *client_ask(const Client *client, const char *target, const char *type, const GString *body,
                    GError **error) {
    struct KeptHandle *kept = client->kept;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&kept->lock);
    if (!kept->handle)
        kept->handle = client_new_handle(client, kept->reason);
    g_autofree char *url = g_strconcat(client->url, target, NULL);
    g_autoptr(GString) reply = g_string_new(NULL);
    CURL *handle = kept->handle;
    struct curl_slist *headers = client_new_headers(client, type, false);
    curl_easy_setopt(handle, CURLOPT_URL, url);
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, reply);
    curl_easy_setopt(handle, CURLOPT_HTTPGET, 1L);
    if (body) {
        curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body->len);
        curl_easy_setopt(handle, CURLOPT_POSTFIELDS, body->str);
    }
    CURLcode code = curl_easy_perform(handle);
    long status = 0;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    curl_slist_free_all(headers);
    if (code != CURLE_OK)
        client_fail_lost(client, code, kept->reason, error);
    else if (status != 200)
        client_fail_refused(client, status, reply, error);
    else
        return g_steal_pointer(&reply);
    return NULL;
}

json_t *client_ask_json(const Client *client, const char *target, const GString *body,
                        GError **error) {
    g_autoptr(GString) reply =
        client_ask(client, target, body ? "application/octet-stream" : NULL, body, error);
    json_t *document = reply ? json_loadb(reply->str, reply->len, 0, NULL) : NULL;
    if (reply && !document)
        fail(error, ERROR_NOT_FOUND, "%s did not answer with JSON; is that prismd?",
             client->address);
    return document;
}

bool code_blames_pipeline(const char *code) {
    return g_strcmp0(code, "bad_pipeline") == 0 || g_strcmp0(code, "unencodable") == 0;
}

bool client_fail_refused(const Client *client, long status, const GString *body, GError **error) {
    g_autoptr(json_t) problem = json_loadb(body->str, body->len, 0, NULL);
    const char *code = "", *detail = NULL;
    json_unpack(problem, "{ss ss}", "code", &code, "detail", &detail);
    if ((g_str_has_prefix(code, "source_") || g_str_has_prefix(code, "destination_")) && detail)
        return fail(error, ERROR_SOURCE_FAILED, "%s", detail);
    if (status == 401 || status == 403)
        return fail(error, ERROR_BAD_TOKEN, "%s %s; set PRISMD_TOKEN or use --token-file",
                    client->address,
                    client->authorization ? "does not accept the token" : "needs a token");
    bool is_misdirected = status < 400 || status == 404 || status == 405;
    ErrorCode cause = is_misdirected ? ERROR_NOT_FOUND : ERROR_BAD_REQUEST;
    if (!detail)
        return fail(error, cause, "%s answered with HTTP status %ld%s", client->address, status,
                    is_misdirected ? "; is that prismd?" : "");
    if (status == 501 || code_blames_pipeline(code))
        cause = ERROR_BAD_PIPELINE;
    return fail(error, cause, "%s", detail);
}

bool client_fail_lost(const Client *client, CURLcode code, const char *reason, GError **error) {
    /* For a socket, curl's own words name the placeholder in the URL: "localhost port 80". */
    if (!*reason || (client->socket_path && code == CURLE_COULDNT_CONNECT))
        reason = curl_easy_strerror(code);
    const char *advice = "";
    if (code == CURLE_COULDNT_CONNECT || code == CURLE_COULDNT_RESOLVE_HOST)
        advice = "; start prismd, or name it with --server or PRISMD_SERVER";
    else if (code == CURLE_PEER_FAILED_VERIFICATION)
        advice = "; --cacert names a certificate to trust";
    return fail(error, ERROR_STOPPING, "no whole answer from %s: %s%s", client->address, reason,
                advice);
}
