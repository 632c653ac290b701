#include "config.h"

#include "store/download.h"

#include "base/http_date.h"

#include <string.h>

#define SHA256_OF_NOTHING "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

enum {
    RECEIVE_BUFFER_BYTES = 64 << 10,
    MOST_DISCARDED_BYTES = 64 << 10, /* of an error page, for the sake of keeping the connection */
    KEPT_ERROR_BYTES = 4 << 10,
    VERSION_PREFIX_ROOM = sizeof "e01234567",
};

Download *download_new(Fetch *fetch) {
    Download *download = g_new(Download, 1);
    *download = (Download){.link.data = download,
                           .fetch = fetch,
                           .easy = curl_easy_init(),
                           .error_page = g_string_new(NULL)};
    return download;
}

void download_free(Download *download) {
    curl_easy_cleanup(download->easy);
    curl_slist_free_all(download->headers);
    location_free(download->redirected_to);
    g_string_free(download->error_page, true);
    g_free(download);
}

const Location *download_target(const Download *download) {
    return download->redirected_to ? download->redirected_to : download->fetch->location;
}

int32_t download_status(const Download *download) {
    long status = 0;
    curl_easy_getinfo(download->easy, CURLINFO_RESPONSE_CODE, &status);
    return (int32_t)status;
}

/* Versions */

typedef enum { BY_ETAG = 'e', BY_DATE = 'd' } VersionKind;

/* A validator means something only at the URL that gave it, and a redirect may come to lead
 * elsewhere. The query is left out, since signed ones differ each time. */
static void write_version_prefix(const Download *download, VersionKind kind, char *prefix) {
    g_snprintf(prefix, VERSION_PREFIX_ROOM, "%c%08x", kind,
               g_str_hash(download_target(download)->shown));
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

const char *download_header(const Download *download, const char *name) {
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

void download_read_identity(const Download *download) {
    Identity *identity = &download->fetch->outcome.identity;
    const time_t modified_at = curl_getdate(download_header(download, "Last-Modified"), NULL);
    identity->modified_at = MAX(modified_at, 0);
    g_strlcpy(identity->media_type, download_header(download, "Content-Type"),
              sizeof identity->media_type);
    if (!take_version(download, BY_ETAG, download_header(download, "ETag")) && modified_at > 0)
        take_version(download, BY_DATE, http_date_write(modified_at).text);
}

/* The address guard */

static bool pass_guard(Download *download, const Address *address) {
    /* The endpoint of S3 is the operator's own choice. */
    const Location *target = download_target(download);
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
    if (fetch->upload || download_status(download) != 200) {
        g_string_append_len(download->error_page, data,
                            (gssize)MIN(size, KEPT_ERROR_BYTES - download->error_page->len));
        download->discarded_bytes += size;
        return download->discarded_bytes <= MOST_DISCARDED_BYTES ? size : CURL_WRITEFUNC_ERROR;
    }
    /* The length of a packed body says nothing of the room that it needs. */
    if (!fetch->body.data && !*download_header(download, "Content-Encoding")) {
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

static void sign_for_s3(Download *download, S3Account *account) {
    s3_account_refresh(account, false);
    download->credentials_version = account->version;
    g_autofree char *scope = g_strdup_printf("aws:amz:%s:s3", account->region);
    curl_easy_setopt(download->easy, CURLOPT_AWS_SIGV4, scope);
    curl_easy_setopt(download->easy, CURLOPT_USERNAME, account->keys[S3_KEY_ID]);
    curl_easy_setopt(download->easy, CURLOPT_PASSWORD, account->keys[S3_SECRET]);
    /* S3 demands this, and libcurl 7 does not send it. Hashing an upload would hold up this thread.
     */
    add_header(download, "x-amz-content-sha256",
               download->fetch->upload ? "UNSIGNED-PAYLOAD" : SHA256_OF_NOTHING);
    if (account->keys[S3_SESSION_TOKEN])
        add_header(download, "x-amz-security-token", account->keys[S3_SESSION_TOKEN]);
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

static void set_fixed_options(Download *download) {
    CURL *easy = download->easy;
    curl_easy_setopt(easy, CURLOPT_PRIVATE, download);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, download);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, check_connection);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, download);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, download);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_PROXY, ""); /* behind one, the guard would see no origin */
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* or giving up would wait for a slow DNS */
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER_BYTES);
    curl_easy_setopt(easy, CURLOPT_USERAGENT,
                     download->fetch->rules->user_agent ?: "prismd/" PACKAGE_VERSION);
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL); /* ca_bundle.c has the reason */
    if (download->fetch->rules->ca_file)
        curl_easy_setopt(easy, CURLOPT_CAINFO, download->fetch->rules->ca_file);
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
    if (!fetch->upload)
        body_release(&fetch->body);
    fetch->body.expected = 0;
    g_string_truncate(download->error_page, 0);
    download->discarded_bytes = 0;
    download->met_guard = download->passed_guard = false;
    download->is_conditional = add_condition(download);
    set_fixed_options(download);
    if (fetch->upload)
        attach_upload(download);
    /* Images gain nothing by packing, but S3 sends an object as it was stored. With this option
     * libcurl unpacks whatever comes. */
    if (!download->ignores_encoding)
        curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "identity");

    const Location *target = download_target(download);
    S3Account *s3 = target->scheme == SCHEME_S3 ? fetch->rules->s3 : NULL;
    g_autofree char *url = s3 ? s3_object_url(s3, target) : location_to_url(target);
    if (s3 && s3->keys[S3_KEY_ID])
        sign_for_s3(download, s3);
    /* Signing refuses this option from libcurl 8.14 on, and a key has no dot segment to keep. */
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, s3 ? 0L : 1L);
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, download->headers);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)left_ms);
    curl_easy_setopt(easy, CURLOPT_MAXFILESIZE_LARGE,
                     (curl_off_t)MAX(fetch->body.max_body, MOST_DISCARDED_BYTES));
    return true;
}
