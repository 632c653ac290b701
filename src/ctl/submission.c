#include "ctl/submission.h"

#include "ctl/destinations.h"
#include "ctl/losses.h"
#include "ctl/resolved.h"
#include "ctl/results.h"

#include <string.h>

enum { JOB_VERSION = 1, ID_DIGITS = 32 };

static bool read_pipeline(Submission *submission, const CommandLine *flags, GError **error) {
    g_autofree char *json = NULL;
    if (flags->second_files->len > 0)
        return fail(
            error, ERROR_BAD_SETTING,
            "the server reads a job's images, so give --with a URL, as in flat=local:///flat.tif");
    if (flags->pipeline && !(json = template_read_pipeline(flags->pipeline, error)))
        return false;
    if (flags->keys->len == 0) {
        submission->pipeline = json ? json_loads(json, 0, NULL) : NULL;
        return true;
    }
    g_autoptr(GString) query = g_string_new(flags->keys->str + strlen("&"));
    if (json)
        query_add(query, "pipeline", json);
    submission->pipeline = json_string(query->str);
    return true;
}

static bool names_plainly(const char *url) {
    return g_str_has_prefix(url, "local://") || g_str_has_prefix(url, "s3://");
}

static bool is_on_web(const char *url) {
    return g_str_has_prefix(url, "http://") || g_str_has_prefix(url, "https://");
}

/* One spelling for each folder, so that ids agree, and one folder can be seen to lie in another. */
static char *normalise_folder(const char *url) {
    g_autofree char *closed = g_strconcat(url, g_str_has_suffix(url, "/") ? "" : "/", NULL);
    return destination_normalise(closed);
}

static bool read_places(Submission *submission, const char *source, const char *destination,
                        GError **error) {
    if (!source || !names_plainly(source))
        return fail(error, ERROR_BAD_SETTING,
                    "a folder needs --source, the server's name for it, as in local:///photos or "
                    "s3://photos");
    if (!names_plainly(destination) && !(is_on_web(destination) && !strpbrk(destination, "?#")))
        return fail(error, ERROR_BAD_SETTING,
                    "the server writes the results, so write OUT as local:///FOLDER, "
                    "s3://BUCKET/FOLDER, or an http or https URL with no query");
    submission->source = normalise_folder(source);
    submission->destination = normalise_folder(destination);
    return strcmp(submission->source, submission->destination) != 0 ||
           fail(error, ERROR_BAD_SETTING,
                "OUT is the same as --source, where results could replace inputs; name another, "
                "which may lie inside it");
}

bool submission_init(Submission *submission, const Client *client, const CommandLine *flags,
                     const char *destination, GError **error) {
    submission->client = client;
    return (!destination || read_places(submission, flags->source, destination, error)) &&
           read_pipeline(submission, flags, error);
}

void submission_clear(Submission *submission) {
    json_decref(submission->pipeline);
    json_decref(submission->resolved);
    g_free(submission->local_destination);
    g_free(submission->source);
    g_free(submission->destination);
}

/* The destination relative to the source, or NULL if it does not lie in it. */
static const char *inner_destination(const Submission *submission) {
    return g_str_has_prefix(submission->destination, submission->source)
               ? submission->destination + strlen(submission->source)
               : NULL;
}

bool submission_prepare(Submission *submission, const CommandLine *flags, const char *real_input,
                        GError **error) {
    const char *inner = real_input ? inner_destination(submission) : NULL;
    if (inner)
        submission->local_destination = g_canonicalize_filename(inner, real_input);
    if (!inner && !flags->dry_run)
        return true;
    submission->resolved = resolved_ask_for_job(submission->client, submission->pipeline, error);
    return submission->resolved != NULL;
}

static json_t *derive_id(const json_t *job) {
    g_autoptr(json_t) work =
        json_pack("[O? O? O?]", json_object_get(job, "source"), json_object_get(job, "destination"),
                  json_object_get(job, "pipeline"));
    g_autofree char *text = json_dumps(work, JSON_COMPACT | JSON_SORT_KEYS);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return json_stringn(digest, ID_DIGITS);
}

void submission_complete(const Submission *submission, Item *item, json_t *job) {
    if (submission->pipeline && !json_object_get(job, "pipeline"))
        json_object_set(job, "pipeline", submission->pipeline);
    if (!json_object_get(job, "id"))
        json_object_set_new(job, "id", derive_id(job));
    item->job = json_dumps(job, JSON_COMPACT);
    item_set_detail(item, "id", json_incref(json_object_get(job, "id")));
}

/* The queue's memory of the same job stands in for a record. */
static bool was_made_by_job(const Submission *submission, const json_t *job, off_t size) {
    g_autofree char *target = g_strconcat("/v1/jobs/", json_string_at(job, "id"), NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) answer = client_ask_json(submission->client, target, NULL, &error);
    const char *state = json_string_at(answer, "state");
    size_t index;
    const json_t *output;
    json_array_foreach(json_object_get(answer, "outputs"), index, output) {
        if (json_integer_value(json_object_get(output, "bytes")) == size)
            return true;
    }
    return g_strcmp0(state, "queued") == 0 || g_strcmp0(state, "running") == 0;
}

static bool check_spares_originals(const Submission *submission, const Item *item,
                                   const json_t *job, GError **error) {
    g_autoptr(GPtrArray) names = results_guess_names(submission->resolved, item);
    for (guint index = 0; index < names->len; index++) {
        g_autofree char *path = g_build_filename(submission->local_destination, item->folder->place,
                                                 names->pdata[index], NULL);
        struct stat status;
        if (lstat(path, &status) == 0 && !was_made_by_job(submission, job, status.st_size))
            return fail(error, ERROR_BAD_REQUEST,
                        "%s exists, and the queue has no record that this job made it; it lies "
                        "inside IN and so is never replaced, so move it away or name another OUT",
                        path);
    }
    return true;
}

bool submission_write_job(const Submission *submission, Item *item, GError **error) {
    g_autofree char *source = g_strconcat(item->folder->source, item->name, NULL);
    g_autofree char *path = g_build_filename(item->folder->output_path, item->base, NULL);
    g_autofree char *name =
        is_on_web(submission->destination) ? g_uri_escape_string(path, "/", false) : g_strdup(path);
    g_autofree char *destination = g_strconcat(submission->destination, name, ".*", NULL);
    if (g_str_has_prefix(destination, submission->source) && !inner_destination(submission))
        return fail(error, ERROR_BAD_REQUEST,
                    "its result would land among the inputs; name another output");
    g_autoptr(json_t) job = json_pack("{si ss ss}", "version", JOB_VERSION, "source", source,
                                      "destination", destination);
    if (!job)
        return fail(error, ERROR_BAD_REQUEST, "a job's names must be in UTF-8; rename it");
    submission_complete(submission, item, job);
    return !submission->local_destination || check_spares_originals(submission, item, job, error);
}

static void follow(Run *following, Item *submitted, const char *id) {
    Item *item = item_new(submitted->folder, submitted->name);
    item->job_id = g_strdup(id);
    item->details = g_steal_pointer(&submitted->details);
    submitted->is_followed = true;
    run_add(following, &item, 1);
}

bool submission_read_reply(Run *run, Item *item, const GString *reply, bool *is_pending,
                           GError **error) {
    g_autoptr(json_t) answer = json_loadb(reply->str, reply->len, 0, NULL);
    const char *id = NULL, *state = NULL, *reason = "it failed";
    if (json_unpack(answer, "{ss ss s?s}", "id", &id, "state", &state, "error", &reason) != 0)
        return fail(error, ERROR_NOT_FOUND, "%s did not answer with a job's state; is that prismd?",
                    run->template->client->address);
    if (!item->job_id && run->submission->following) {
        follow(run->submission->following, item, id);
        return true;
    }
    if (strcmp(state, "failed") == 0)
        return fail(error, ERROR_BAD_REQUEST, "%s", reason);
    size_t index;
    const json_t *output;
    json_array_foreach(json_object_get(answer, "outputs"), index, output) {
        item_append_detail(item, "results", json_incref(json_object_get(output, "destination")));
    }
    losses_count_outputs(run, item, json_object_get(answer, "outputs"));
    *is_pending = item->job_id && strcmp(state, "done") != 0;
    return true;
}
