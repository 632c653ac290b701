#include "config.h"

#include "store/download.h"

#include "base/http_date.h"

#include <inttypes.h>
#include <string.h>

#define SHA256_OF_NOTHING "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
#define SYSTEM_CERTIFICATES "/etc/ssl/certs"

enum {
    RECEIVE_BUFFER_BYTES = 64 << 10,
    MOST_DISCARDED_BYTES = 64 << 10, /* of an error page, for the sake of keeping the connection */
    VERSION_PREFIX_ROOM = sizeof "e01234567",
};

Download *download_new(Fetch *fetch) {
    Download *download = g_new(Download, 1);
    *download = (Download){.link.data = download, .fetch = fetch, .easy = curl_easy_init()};
    return download;
}

void download_free(Download *download) {
    curl_easy_cleanup(download->easy);
    curl_slist_free_all(download->headers);
    location_free(download->redirected_to);
    g_free(download);
}

static const Location *target_of(const Download *download) {
    return download->redirected_to ? download->redirected_to : download->fetch->location;
}

static int32_t status_of(const Download *download) {
    long status = 0;
    curl_easy_getinfo(download->easy, CURLINFO_RESPONSE_CODE, &status);
    return (int32_t)status;
}

/* Versions */

typedef enum { BY_ETAG = 'e', BY_DATE = 'd' } VersionKind;

/* A validator means something only at the URL that gave it, and a redirect may come to lead
 * elsewhere. The query is left out, since signed ones differ each time. */
static void write_version_prefix(const Download *download, VersionKind kind, char *prefix) {
    g_snprintf(prefix, VERSION_PREFIX_ROOM, "%c%08x", kind, g_str_hash(target_of(download)->shown));
}

static bool is_validator(const char *text) {
    size_t length = 0;
    while (g_ascii_isprint(text[length]))
        length++;
    return length > 0 && length <= VERSION_ROOM - VERSION_PREFIX_ROOM && !text[length];
}

/* NULL unless the caller's version is of this kind, and from this URL. */
static const char *find_known_validator(const Download *download, VersionKind kind) {
    char prefix[VERSION_PREFIX_ROOM];
    write_version_prefix(download, kind, prefix);
    const char *version = download->fetch->known.version;
    return g_str_has_prefix(version, prefix) && is_validator(version + strlen(prefix))
               ? version + strlen(prefix)
               : NULL;
}

static const char *find_header(const Download *download, const char *name) {
    struct curl_header *header = NULL;
    return curl_easy_header(download->easy, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK
               ? header->value
               : "";
}

static bool take_version(const Download *download, VersionKind kind, const char *validator) {
    char *version = download->fetch->outcome.identity.version;
    if (!is_validator(validator))
        return false;
    write_version_prefix(download, kind, version);
    g_strlcat(version, validator, VERSION_ROOM);
    return true;
}

static void read_identity(const Download *download) {
    Identity *identity = &download->fetch->outcome.identity;
    const time_t modified_at = curl_getdate(find_header(download, "Last-Modified"), NULL);
    identity->modified_at = MAX(modified_at, 0);
    g_strlcpy(identity->media_type, find_header(download, "Content-Type"),
              sizeof identity->media_type);
    if (!take_version(download, BY_ETAG, find_header(download, "ETag")) && modified_at > 0)
        take_version(download, BY_DATE, http_date_write(modified_at).text);
}

/* The address guard */

static bool pass_guard(Download *download, const Address *address) {
    /* The endpoint of S3 is the operator's own choice. */
    const Location *target = target_of(download);
    const bool passes = target->scheme == SCHEME_S3 ||
                        (address && allow_list_may_connect(download->fetch->rules->allowed,
                                                           *address, target->port));
    download->met_guard = true;
    download->passed_guard |= passes;
    return passes;
}

static curl_socket_t open_socket(void *download, curlsocktype purpose G_GNUC_UNUSED,
                                 struct curl_sockaddr *peer) {
    Address address;
    if (!pass_guard(download, address_from_socket(&peer->addr, &address) ? &address : NULL))
        return CURL_SOCKET_BAD;
    return socket(peer->family, peer->socktype | SOCK_CLOEXEC, peer->protocol);
}

/* A kept connection may have been opened under other rules, or for S3. */
static int check_connection(void *download, char *peer, char *own G_GNUC_UNUSED,
                            int peer_port G_GNUC_UNUSED, int own_port G_GNUC_UNUSED) {
    Address address;
    return pass_guard(download, address_parse(peer, &address) ? &address : NULL)
               ? CURL_PREREQFUNC_OK
               : CURL_PREREQFUNC_ABORT;
}

/* The request */

static size_t receive(char *data, size_t one G_GNUC_UNUSED, size_t size, void *closure) {
    Download *download = closure;
    Fetch *fetch = download->fetch;
    if (fetch->upload || status_of(download) != 200) {
        download->discarded_bytes += size;
        return download->discarded_bytes <= MOST_DISCARDED_BYTES ? size : CURL_WRITEFUNC_ERROR;
    }
    if (!fetch->body.data) {
        curl_off_t length = 0;
        curl_easy_getinfo(download->easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
        fetch->body.expected = (size_t)MAX(length, 0);
    }
    const bool kept = size <= fetch->body.max_body - fetch->body.size
                          ? body_append(&fetch->body, data, size, &fetch->outcome.error)
                          : fetch_fail_too_large(fetch);
    return kept ? size : CURL_WRITEFUNC_ERROR;
}

static void add_header(Download *download, const char *name, const char *value) {
    g_autofree char *line = g_strconcat(name, ": ", value, NULL);
    download->headers = curl_slist_append(download->headers, line);
}

static bool add_condition(Download *download) {
    const Validators *known = &download->fetch->known;
    const char *etag = find_known_validator(download, BY_ETAG);
    const char *date = find_known_validator(download, BY_DATE);
    if (etag)
        add_header(download, "If-None-Match", etag);
    else if (date)
        add_header(download, "If-Modified-Since", date);
    else if (!*known->version && known->modified_at > 0)
        add_header(download, "If-Modified-Since", http_date_write(known->modified_at).text);
    else
        return false;
    return true;
}

static void sign_for_s3(Download *download, const S3Account *account) {
    g_autofree char *scope = g_strdup_printf("aws:amz:%s:s3", account->region);
    curl_easy_setopt(download->easy, CURLOPT_AWS_SIGV4, scope);
    curl_easy_setopt(download->easy, CURLOPT_USERNAME, account->key_id);
    curl_easy_setopt(download->easy, CURLOPT_PASSWORD, account->secret);
    /* S3 demands this, and libcurl 7 does not send it. Hashing an upload would hold up this thread.
     */
    add_header(download, "x-amz-content-sha256",
               download->fetch->upload ? "UNSIGNED-PAYLOAD" : SHA256_OF_NOTHING);
    if (account->session_token)
        add_header(download, "x-amz-security-token", account->session_token);
}

/* Not CURLOPT_UPLOAD, since this way libcurl can send the bytes again on a new connection. */
static void attach_upload(Download *download) {
    size_t size = 0;
    const void *data = g_bytes_get_data(download->fetch->upload, &size);
    curl_easy_setopt(download->easy, CURLOPT_CUSTOMREQUEST, "PUT");
    curl_easy_setopt(download->easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)size);
    curl_easy_setopt(download->easy, CURLOPT_POSTFIELDS, data);
    add_header(download, "Content-Type", download->fetch->upload_type);
}

static void set_callbacks(Download *download) {
    CURL *easy = download->easy;
    curl_easy_setopt(easy, CURLOPT_PRIVATE, download);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, download);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, check_connection);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, download);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, download);
}

static void set_manners(CURL *easy, const StoreRules *rules) {
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_PROXY, ""); /* behind one, the guard would see no origin */
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* or giving up would wait for a slow DNS */
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER_BYTES);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "prismd/" PACKAGE_VERSION);
    if (rules->ca_file) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, rules->ca_file);
        curl_easy_setopt(easy, CURLOPT_CAPATH, SYSTEM_CERTIFICATES);
    }
}

bool download_prepare(Download *download) {
    Fetch *fetch = download->fetch;
    CURL *easy = download->easy;
    const int64_t left_ms = (fetch->deadline - g_get_monotonic_time()) / 1000;
    if (!fetch_check_wanted(fetch))
        return false;
    if (left_ms <= 0)
        return fetch_fail_too_slow(fetch);

    curl_easy_reset(easy);
    g_clear_pointer(&download->headers, curl_slist_free_all);
    download->met_guard = download->passed_guard = false;
    download->is_conditional = add_condition(download);
    set_callbacks(download);
    set_manners(easy, fetch->rules);
    if (fetch->upload)
        attach_upload(download);

    const Location *target = target_of(download);
    const S3Account *s3 = target->scheme == SCHEME_S3 ? fetch->rules->s3 : NULL;
    g_autofree char *url = s3 ? s3_object_url(s3, target) : location_to_url(target);
    if (s3 && s3->key_id)
        sign_for_s3(download, s3);
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, download->headers);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)left_ms);
    curl_easy_setopt(easy, CURLOPT_MAXFILESIZE_LARGE,
                     (curl_off_t)MAX(fetch->body.max_body, MOST_DISCARDED_BYTES));
    return true;
}

/* The reply */

static bool follow(Download *download) {
    Fetch *fetch = download->fetch;
    GError **error = &fetch->outcome.error;
    if (++download->redirects > fetch->rules->max_redirects)
        return fail(error, ERROR_TOO_MANY_REDIRECTS,
                    "%.300s redirects more than %d times; mend the origin, or raise max-redirects",
                    fetch->location->shown, fetch->rules->max_redirects);
    char *url = NULL;
    curl_easy_getinfo(download->easy, CURLINFO_REDIRECT_URL, &url);
    g_autoptr(Location) next = url ? location_parse(url, NULL) : NULL;
    if (!next || !location_is_on_web(next))
        return fail(error, ERROR_SOURCE_FAILED, "%.300s redirects to no valid http or https URL",
                    target_of(download)->shown);
    if (!store_rules_check(fetch->rules, next, error)) {
        g_prefix_error(error, "after a redirect, ");
        return false;
    }
    location_free(download->redirected_to);
    download->redirected_to = g_steal_pointer(&next);
    return true;
}

static bool fail_with_status(const Download *download, int32_t status) {
    const Location *target = target_of(download);
    const bool is_missing = !download->fetch->upload && (status == 404 || status == 410);
    const bool is_from_s3 = target->scheme == SCHEME_S3 && !is_missing && status < 500;
    return fail(&download->fetch->outcome.error,
                is_missing ? ERROR_SOURCE_NOT_FOUND : ERROR_SOURCE_FAILED,
                "the origin answered %" PRId32 " for %.300s%s", status, target->shown,
                is_from_s3 ? "; check the key, s3-credentials and s3-region" : "");
}

/* libcurl's longer message is not used, since it may quote the URL. */
static bool fail_with_result(const Download *download, CURLcode result) {
    Fetch *fetch = download->fetch;
    const char *shown = target_of(download)->shown;
    if (download->met_guard && !download->passed_guard)
        return fail(&fetch->outcome.error, ERROR_SOURCE_NOT_ALLOWED,
                    "%.300s is at an address that is not public; to use it, put that address and "
                    "port in allow-%s",
                    shown, fetch->rules->role);
    if (result == CURLE_OPERATION_TIMEDOUT)
        return fetch_fail_too_slow(fetch);
    if (result == CURLE_FILESIZE_EXCEEDED)
        return fetch_fail_too_large(fetch);
    return fail(&fetch->outcome.error, ERROR_SOURCE_FAILED, "cannot %s %.300s: %s%s",
                fetch->upload ? "write" : "fetch", shown, curl_easy_strerror(result),
                result == CURLE_PEER_FAILED_VERIFICATION
                    ? "; a private authority belongs in source-ca-file"
                    : "");
}

static bool is_redirect(int32_t status) {
    return (status >= 301 && status <= 303) || status == 307 || status == 308;
}

/* A redirect is not followed: the result belongs where the job said. */
static void conclude_put(const Download *download, CURLcode result, int32_t status) {
    if (status >= 300)
        fail_with_status(download, status);
    else if (status < 200)
        fail_with_result(download, result);
}

DownloadState download_conclude(Download *download, CURLcode result) {
    FetchOutcome *outcome = &download->fetch->outcome;
    const int32_t status = outcome->origin_status = status_of(download);
    if (outcome->error)
        return DOWNLOAD_ENDED;
    if (download->fetch->upload) {
        conclude_put(download, result, status);
        return DOWNLOAD_ENDED;
    }
    outcome->unchanged = status == 304 && download->is_conditional;
    if (result != CURLE_OK && status < 400)
        fail_with_result(download, result);
    else if (status == 200 || outcome->unchanged)
        read_identity(download);
    else if (!is_redirect(status) || target_of(download)->scheme == SCHEME_S3)
        fail_with_status(download, status);
    else if (follow(download))
        return DOWNLOAD_REDIRECTED;
    /* A 304 need not repeat the validator. */
    if (outcome->unchanged && *download->fetch->known.version)
        g_strlcpy(outcome->identity.version, download->fetch->known.version, VERSION_ROOM);
    return DOWNLOAD_ENDED;
}
