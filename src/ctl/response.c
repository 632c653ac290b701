/* What the end of a request means: a result, a failed item, another try, or the run's end. */
#include "ctl/errors.h"
#include "ctl/losses.h"
#include "ctl/submission.h"
#include "ctl/transfer.h"

enum { MOST_CUT_REPLIES = 3, DROPPED_WITH_ITS_SAMPLE = 424 };

static const int64_t FIRST_DELAY = 20 * G_TIME_SPAN_MILLISECOND;
static const int64_t LONGEST_DELAY = 2 * G_TIME_SPAN_SECOND;

static bool would_fail_all(const Transfer *transfer, const GError *error) {
    Run *run = transfer->run;
    if (error->domain == G_FILE_ERROR)
        return error_stops_writing(error);
    /* The jobs for a folder share their pipeline and the start of their URLs. */
    if (run->submission &&
        (error->code == ERROR_BAD_PIPELINE || error->code == ERROR_SOURCE_FAILED))
        return run->submission->source && run_successes(run) == 0 &&
               (error->code == ERROR_BAD_PIPELINE || run->is_parallel);
    if (error->code == ERROR_BAD_PIPELINE)
        return transfer->item->is_shard ||
               (!run->has_image_result &&
                template_fails_every_image(run->template, error->message));
    if (error->code == ERROR_SOURCE_FAILED) /* as with a mistyped --source */
        return run->flags->source && !run->has_image_result && run->is_parallel;
    return error->code == ERROR_BAD_TOKEN || error->code == ERROR_NOT_FOUND ||
           error->code == ERROR_BAD_SETTING || error->code == ERROR_OVERLOADED;
}

void response_fail(Transfer *transfer, const GError *error) {
    Run *run = transfer->run;
    if (would_fail_all(transfer, error)) {
        g_autoptr(GError) cause = g_error_copy(error);
        if (g_error_matches(cause, PRISMD_ERROR, ERROR_SOURCE_FAILED))
            g_prefix_error(&cause, "stopped, since all of the first files failed; "
                                   "check the URLs on the command line. The last was: ");
        run_stop(run, cause);
        transfer_unload(transfer, STATUS_UNFINISHED, NULL);
        return;
    }
    transfer_unload(transfer, STATUS_FAILED, error->message);
}

static bool was_processed(const json_t *member) {
    const json_t *output = json_array_get(json_object_get(member, "outputs"), 0);
    return json_is_string(json_object_get(output, "format"));
}

/* Some mistakes show only once there is an image. A shard that lost all of its images to one must
 * not be kept, since the next run would take it for finished. */
static bool check_pipeline(RequestTemplate *template, const json_t *manifest, GError **error) {
    const char *reason = NULL;
    size_t index;
    json_t *member;
    json_array_foreach(json_object_get(manifest, "items"), index, member) {
        if (was_processed(member))
            return true;
        if (!reason && code_blames_pipeline(json_string_at(member, "code")))
            reason = json_string_at(member, "error");
    }
    return !reason || !template_fails_every_image(template, reason) ||
           fail(error, ERROR_BAD_PIPELINE, "%s", reason);
}

static json_int_t status_of(const json_t *member) {
    return json_integer_value(json_object_get(member, "status"));
}

static void count_failed_members(Item *shard, const json_t *manifest) {
    size_t index;
    json_t *member;
    json_array_foreach(json_object_get(manifest, "items"), index, member) {
        const json_int_t status = status_of(member);
        shard->failed_members += status != 200 && status != DROPPED_WITH_ITS_SAMPLE;
        shard->must_repeat |= status >= 500;
    }
}

static void note_members(Run *run, Item *shard, const json_t *manifest) {
    g_autofree char *path = item_path(shard);
    run->failed_members += shard->failed_members;
    size_t index;
    json_t *member;
    json_array_foreach(json_object_get(manifest, "items"), index, member) {
        run->members += was_processed(member);
        losses_count_outputs(run, shard, json_object_get(member, "outputs"));
        if (status_of(member) == 200)
            continue;
        const char *name = "", *reason = "it failed";
        json_unpack(member, "{s?s s?s}", "name", &name, "error", &reason);
        if (status_of(member) == DROPPED_WITH_ITS_SAMPLE)
            reason = "it was dropped with its sample; --on-error skip keeps it";
        g_autofree char *whole = g_strconcat(path, ": ", name, NULL);
        run_list_failure(run, whole, reason);
        item_append_detail(shard, "members", json_pack("{ss ss}", "name", name, "reason", reason));
    }
}

static bool save_shard(Transfer *transfer, const json_t *manifest, GError **error) {
    Run *run = transfer->run;
    Item *shard = transfer->item;
    count_failed_members(shard, manifest);
    if (!check_pipeline(run->template, manifest, error) || !transfer_flush(transfer, error) ||
        (transfer->temp.name && !results_finish(run, shard, &transfer->temp, error)))
        return false;
    note_members(run, shard, manifest);
    transfer_unload(transfer, shard->failed_members ? STATUS_INCOMPLETE : STATUS_DONE, NULL);
    return true;
}

static bool is_not_modified(const Transfer *transfer) {
    return transfer->condition.data && transfer_status(transfer) == 304;
}

/* The tag of a file's result ends with the size and time of the file that the server read. */
static bool check_source(Item *item, GError **error) {
    g_autofree char *etag = g_steal_pointer(&item->etag);
    const char *version = etag ? strrchr(etag, '.') : NULL; /* a proxy may have dropped it */
    const struct timespec time = item->status->st_mtim;
    g_autofree char *start =
        g_strdup_printf(".%jx-%jx-", (uintmax_t)item->status->st_size, (uintmax_t)time.tv_sec);
    const bool is_alike = version && g_str_has_prefix(version, start);
    const int64_t fraction = is_alike ? g_ascii_strtoll(version + strlen(start), NULL, 16) : 0;
    /* Some ways of copying a tree keep only whole seconds. */
    return !version || (is_alike && (fraction == time.tv_nsec || !fraction || !time.tv_nsec)) ||
           fail(error, ERROR_SOURCE_FAILED,
                "the server's %s%s differs from this file in size or modification time; correct "
                "--source, or leave it out",
                item->folder->source, item->name);
}

static bool save_image(Transfer *transfer, GError **error) {
    Run *run = transfer->run;
    const char *type = NULL;
    const bool is_finished = is_not_modified(transfer);
    curl_easy_getinfo(transfer->handle, CURLINFO_CONTENT_TYPE, &type);
    if (transfer->item->folder->source && !check_source(transfer->item, error))
        return false;
    if (!is_finished &&
        !(transfer->temp.name ? results_finish(run, transfer->item, &transfer->temp, error)
                              : results_save(run, transfer->item, type, transfer->reply, error)))
        return false;
    losses_count(run, transfer->item, transfer->dropped);
    run->has_image_result = true;
    transfer_unload(transfer, is_finished ? STATUS_SKIPPED : STATUS_DONE, NULL);
    return true;
}

/* Retry-After cannot say less than a second, in which a GPU does thousands of files. So that value
 * only starts the doubling, while a longer one is obeyed. */
static int64_t choose_delay(const Transfer *transfer) {
    curl_off_t asked = 0;
    curl_easy_getinfo(transfer->handle, CURLINFO_RETRY_AFTER, &asked);
    if (asked > 1)
        return MIN(asked, transfer->run->flags->retry_seconds) * G_TIME_SPAN_SECOND;
    int64_t delay = MIN(FIRST_DELAY << MIN(transfer->tries, 10), LONGEST_DELAY);
    return (int64_t)((double)delay * g_random_double_range(0.5, 1));
}

static void delay_retry(Transfer *transfer, int64_t now) {
    transfer->due_at = now + choose_delay(transfer);
    transfer->tries++;
    transfer_rewind(transfer);
}

/* If it returns false, `error` says why there will be no other try. */
static bool plan_retry(Transfer *transfer, bool was_cut, GError **error) {
    const Run *run = transfer->run;
    int64_t now = g_get_monotonic_time();
    if (transfer->tries == 0)
        transfer->failing_since = now;
    if (was_cut) {
        bool is_spent = transfer->has_streamed && !transfer->temp.name;
        if (is_spent || ++transfer->cut_replies >= MOST_CUT_REPLIES)
            return false;
        transfer->failing_since = now;
    } else if (now - MAX(transfer->failing_since, run->answered_at) >=
               run->flags->retry_seconds * G_TIME_SPAN_SECOND) {
        (*error)->code = ERROR_OVERLOADED;
        g_prefix_error(error, "gave up after %d s: ", run->flags->retry_seconds);
        return false;
    }
    delay_retry(transfer, now);
    return true;
}

/* Returns false if the job has not ended, and so is asked after again. */
static bool take_job_state(Transfer *transfer) {
    Run *run = transfer->run;
    g_autoptr(GError) error = NULL;
    if (!submission_read_reply(run, transfer->item, transfer->reply, &transfer->is_pending,
                               &error)) {
        response_fail(transfer, error);
    } else if (transfer->is_pending) {
        delay_retry(transfer, g_get_monotonic_time());
    } else {
        transfer_unload(transfer, transfer->item->job_id ? STATUS_DONE : STATUS_SUBMITTED, NULL);
    }
    return !transfer->is_pending;
}

bool response_handle(Transfer *transfer, CURLcode code) {
    const Client *client = transfer->run->template->client;
    long status = transfer_status(transfer);
    bool is_shard = transfer->item->is_shard, may_pass = true;
    g_autoptr(json_t) manifest = is_shard ? shard_reader_finish(&transfer->reader) : NULL;
    g_autoptr(GError) error = g_steal_pointer(&transfer->error);
    transfer->is_pending = false;
    if (error) {
        may_pass = false;
    } else if (status >= 300 && !is_not_modified(transfer)) {
        client_fail_refused(client, status, transfer->reply, &error);
        may_pass =
            error->code != ERROR_SOURCE_FAILED && (status == 503 || status == 502 || status == 429);
        if (is_shard && status == 400 &&
            template_fails_every_shard(transfer->run->template, error->message))
            error->code = ERROR_BAD_SETTING;
        if (status == 404 && transfer->item->job_id) /* the broker has forgotten this one */
            error->code = ERROR_BAD_REQUEST;
        else if (status == 400 && transfer->run->submission && error->code == ERROR_BAD_REQUEST)
            error->code = ERROR_SOURCE_FAILED; /* as for a malformed bucket */
    } else if (code != CURLE_OK) {
        client_fail_lost(client, code, transfer->reason, &error);
    } else if (is_shard && !manifest) {
        fail(&error, ERROR_STOPPING, "the reply was cut off before the end of its manifest");
    } else {
        may_pass = false;
    }
    if (may_pass && plan_retry(transfer, status == 200, &error))
        return false;
    if (!may_pass)
        transfer->run->answered_at = g_get_monotonic_time();
    if (!error && transfer->run->submission)
        return take_job_state(transfer);
    if (error ||
        !(is_shard ? save_shard(transfer, manifest, &error) : save_image(transfer, &error)))
        response_fail(transfer, error);
    return true;
}
