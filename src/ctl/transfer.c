#include "ctl/transfer.h"

#include "ctl/losses.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* So that a usual photograph is sent with one system call. */
enum { BUFFER_BYTES = 1 << 20 };

/* A larger one saves system calls, but loses more by falling out of the cache. */
enum { RECEIVE_BYTES = 48 << 10 };

/* A buffer that a rare large result has grown past this is not kept. */
enum { MOST_KEPT_BYTES = 8 << 20 };

static size_t copy_text(char *buffer, size_t room, const char *text, size_t size) {
    memcpy(buffer, text, MIN(room, size));
    return MIN(room, size);
}

/* Reads straight into curl's buffer. */
static size_t send_more(char *buffer, size_t one G_GNUC_UNUSED, size_t room, void *data) {
    Transfer *transfer = data;
    size_t at = transfer->sent, input_end = transfer->head_size + transfer->input_size, size;
    if (at < transfer->head_size) {
        size = copy_text(buffer, room, transfer->head + at, transfer->head_size - at);
    } else if (at >= input_end) {
        size = copy_text(buffer, room, transfer->tail + (at - input_end),
                         transfer->tail_size - (at - input_end));
    } else {
        ssize_t count = pread(transfer->input, buffer, MIN(room, input_end - at),
                              (off_t)(at - transfer->head_size));
        if (count <= 0) {
            fail(&transfer->error, ERROR_BAD_REQUEST, "%s",
                 count < 0 ? g_strerror(errno) : "the file shrank while it was read");
            return CURL_READFUNC_ABORT;
        }
        size = (size_t)count;
    }
    transfer->sent += size;
    return size;
}

/* curl starts again when a kept connection turns out to be closed. */
static int seek_upload(void *data, curl_off_t offset, int origin G_GNUC_UNUSED) {
    ((Transfer *)data)->sent = (size_t)offset;
    return CURL_SEEKFUNC_OK;
}

bool transfer_flush(Transfer *transfer, GError **error) {
    GString *reply = transfer->reply;
    transfer->has_streamed = true;
    bool written = results_stream(transfer->run, transfer->item, &transfer->temp, reply->str,
                                  reply->len, error);
    g_string_truncate(reply, 0);
    return written;
}

static bool receive_shard(Transfer *transfer, const char *bytes, size_t size, GError **error) {
    g_string_append_len(transfer->reply, bytes, (gssize)size);
    shard_reader_feed(&transfer->reader, bytes, size);
    return transfer->reply->len < BUFFER_BYTES || transfer_flush(transfer, error);
}

/* Writing from curl's buffer spares a copy. */
static bool receive_image(Transfer *transfer, const char *bytes, size_t size, GError **error) {
    TempFile *temp = &transfer->temp;
    if (temp->name)
        return temp_file_write(temp, bytes, size, error);
    if (transfer->reply->len == 0 &&
        !results_begin(transfer->run, transfer->item, temp, bytes, size, error))
        return false;
    if (!temp->name)
        g_string_append_len(transfer->reply, bytes, (gssize)size);
    return true;
}

static size_t receive(char *bytes, size_t one G_GNUC_UNUSED, size_t size, void *data) {
    Transfer *transfer = data;
    if (transfer_status(transfer) != 200) {
        g_string_append_len(transfer->reply, bytes, (gssize)size);
        return size;
    }
    const bool is_kept = (transfer->item->is_shard ? receive_shard : receive_image)(
        transfer, bytes, size, &transfer->error);
    return is_kept ? size : 0;
}

static size_t read_header(char *line, size_t one G_GNUC_UNUSED, size_t size, void *data) {
    static const char NAME[] = "ETag:";
    Transfer *transfer = data;
    Item *item = transfer->item;
    transfer->dropped |= losses_in_headers(line, size);
    if ((item->url || item->folder->source) && size > strlen(NAME) &&
        g_ascii_strncasecmp(line, NAME, strlen(NAME)) == 0) {
        g_free(item->etag);
        item->etag = g_strstrip(g_strndup(line + strlen(NAME), size - strlen(NAME)));
    }
    return size;
}

Transfer *transfer_new(Run *run) {
    Transfer *transfer = g_new(Transfer, 1);
    *transfer = (Transfer){.run = run, .reply = g_string_new(NULL), .input = -1};
    CURL *handle = transfer->handle = client_new_handle(run->template->client, transfer->reason);
    curl_easy_setopt(handle, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(handle, CURLOPT_READFUNCTION, send_more);
    curl_easy_setopt(handle, CURLOPT_READDATA, transfer);
    curl_easy_setopt(handle, CURLOPT_SEEKFUNCTION, seek_upload);
    curl_easy_setopt(handle, CURLOPT_SEEKDATA, transfer);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(handle, CURLOPT_UPLOAD_BUFFERSIZE, (long)BUFFER_BYTES);
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, (long)RECEIVE_BYTES);
    if (!run->submission) {
        curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, read_header);
        curl_easy_setopt(handle, CURLOPT_HEADERDATA, transfer);
    }
    return transfer;
}

void transfer_free(Transfer *transfer) {
    if (transfer->item)
        transfer_unload(transfer, STATUS_UNFINISHED, NULL);
    curl_easy_cleanup(transfer->handle);
    g_string_free(transfer->reply, true);
    g_free(transfer);
}

static bool open_input(Transfer *transfer, GError **error) {
    const Single *single = transfer->run->single;
    Item *item = transfer->item;
    transfer->input = single ? dup(single->input) : item_open(item, error);
    if (!single && transfer->input < 0)
        return false;
    const off_t size = single ? lseek(transfer->input, 0, SEEK_END) : item->status->st_size;
    if (size <= 0)
        return fail(error, ERROR_BAD_REQUEST, "%s",
                    size < 0 ? g_strerror(errno) : "the file is empty");
    transfer->input_size = (size_t)size;
    return true;
}

static char *url_with_source(const Endpoint *endpoint, const Item *item) {
    g_autofree char *source =
        item->url ? g_strdup(item->url) : g_strconcat(item->folder->source, item->name, NULL);
    GString *url = g_string_new(endpoint->url);
    query_add(url, "source", source);
    return g_string_free(url, false);
}

/* Without a `url`, the request goes to the endpoint's own. */
static void set_request(Transfer *transfer, const Endpoint *endpoint, const char *url) {
    const Item *item = transfer->item;
    curl_easy_setopt(transfer->handle, CURLOPT_URL, url ? url : endpoint->url);
    const bool only_reads = item->url || item->job_id;
    curl_easy_setopt(transfer->handle, only_reads ? CURLOPT_HTTPGET : CURLOPT_POST, 1L);
    if (item->etag)
        transfer->condition = (struct curl_slist){g_strconcat("If-None-Match: ", item->etag, NULL),
                                                  endpoint->headers};
    curl_easy_setopt(transfer->handle, CURLOPT_HTTPHEADER,
                     item->etag ? &transfer->condition : endpoint->headers);
    curl_easy_setopt(
        transfer->handle, CURLOPT_POSTFIELDSIZE_LARGE,
        (curl_off_t)(transfer->head_size + transfer->input_size + transfer->tail_size));
}

static void load_job(Transfer *transfer) {
    const Endpoint *endpoint = &transfer->run->template->image;
    const Item *item = transfer->item;
    g_autofree char *id = item->job_id ? g_uri_escape_string(item->job_id, NULL, false) : NULL;
    g_autofree char *url = g_strjoin("/", endpoint->url, id, NULL);
    transfer->head = item->job ? item->job : "";
    transfer->head_size = strlen(transfer->head);
    transfer->tail = "";
    set_request(transfer, endpoint, url);
}

bool transfer_load(Transfer *transfer, Item *item, GError **error) {
    const RequestTemplate *template = transfer->run->template;
    transfer->item = item;
    transfer->tries = transfer->cut_replies = 0;
    if (transfer->run->submission) {
        load_job(transfer);
        return true;
    }
    transfer->head = template->head->str;
    transfer->tail = template->tail->str;
    transfer->head_size = template->head->len;
    transfer->input_size = 0;
    transfer->tail_size = template->tail->len;
    const bool is_named = item->url || (item->folder->source && !item->is_shard);
    if (is_named && transfer->head_size > 0)
        return fail(
            error, ERROR_BAD_SETTING, "%s",
            template->seconds_id
                ? "beside --source or a URL, --with must name a URL too"
                : "the pipeline is too long to go with --source or a URL; make it a preset");
    if (!folder_open(item->folder, transfer->run->record, error) ||
        !(item->url || (is_named ? item_stat(item, error) : open_input(transfer, error))))
        return false;
    const Endpoint *endpoint = item->is_shard ? &template->shard : &template->image;
    g_autofree char *url = is_named ? url_with_source(endpoint, item) : NULL;
    set_request(transfer, endpoint, url);
    /* Else a refusal that curl reads before it has seen the upload end would cost the connection.
     */
    curl_easy_setopt(transfer->handle, CURLOPT_KEEP_SENDING_ON_ERROR, (long)!item->is_shard);
    return true;
}

void transfer_rewind(Transfer *transfer) {
    transfer->sent = 0;
    transfer->dropped = 0;
    transfer->has_streamed = false;
    if (transfer->reply->allocated_len > MOST_KEPT_BYTES) {
        g_string_free(transfer->reply, true);
        transfer->reply = g_string_new(NULL);
    }
    g_string_truncate(transfer->reply, 0);
    temp_file_clear(&transfer->temp);
    shard_reader_clear(&transfer->reader);
    g_clear_error(&transfer->error);
}

void transfer_unload(Transfer *transfer, ItemStatus status, const char *reason) {
    transfer_rewind(transfer);
    if (transfer->input >= 0)
        close(transfer->input);
    transfer->input = -1;
    g_clear_pointer(&transfer->condition.data, g_free);
    run_end_taken(transfer->run, g_steal_pointer(&transfer->item), status, reason);
}

long transfer_status(const Transfer *transfer) {
    long status = 0;
    curl_easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &status);
    return status;
}
