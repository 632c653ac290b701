#include "base/problem.h"

static const Problem problems[] = {
    [ERROR_BAD_REQUEST] = {400, "bad_request", "Bad request"},
    [ERROR_BAD_PIPELINE] = {400, "bad_pipeline", "Bad pipeline"},
    [ERROR_EMPTY_BODY] = {400, "empty_body", "Empty body"},
    [ERROR_NO_TOKEN] = {401, "no_token", "No token"},
    [ERROR_BAD_TOKEN] = {401, "bad_token", "Bad token"},
    [ERROR_ORIGIN_NOT_ALLOWED] = {403, "origin_not_allowed", "Origin not allowed"},
    [ERROR_HOST_NOT_ALLOWED] = {403, "host_not_allowed", "Host not allowed"},
    [ERROR_FORBIDDEN_URL] = {403, "forbidden_url",
                             "Bad signature, or an option that is not allowed"},
    [ERROR_NOT_FOUND] = {404, "not_found", "Not found"},
    [ERROR_METHOD_NOT_ALLOWED] = {405, "method_not_allowed", "Method not allowed"},
    [ERROR_BODY_TOO_LARGE] = {413, "body_too_large", "Body too large"},
    [ERROR_IMAGE_TOO_LARGE] = {413, "image_too_large", "Image too large"},
    [ERROR_UNKNOWN_FORMAT] = {415, "unknown_format", "Unknown image format"},
    [ERROR_UNSUPPORTED_FORMAT] = {415, "unsupported_format", "Unsupported image format"},
    [ERROR_DAMAGED_IMAGE] = {422, "damaged_image", "Damaged image"},
    [ERROR_NO_SUCH_PAGE] = {422, "no_such_page", "No such page"},
    [ERROR_NO_SUCH_CHANNEL] = {422, "no_such_channel", "No such channel"},
    [ERROR_UNENCODABLE] = {422, "unencodable", "The format cannot hold the result"},
    [ERROR_BAD_SOURCE] = {400, "bad_source", "Bad source"},
    [ERROR_SOURCE_NOT_ALLOWED] = {403, "source_not_allowed", "Source not allowed"},
    [ERROR_SOURCE_NOT_FOUND] = {404, "source_not_found", "Source not found"},
    [ERROR_SOURCE_TOO_LARGE] = {413, "source_too_large", "Source too large"},
    [ERROR_SOURCE_FAILED] = {502, "source_failed", "The source could not be fetched"},
    [ERROR_TOO_MANY_REDIRECTS] = {502, "too_many_redirects", "Too many redirects"},
    [ERROR_SOURCE_TIMEOUT] = {504, "source_timeout", "The source took too long"},
    [ERROR_BAD_JOB] = {400, "bad_job", "Bad job"},
    [ERROR_BAD_DESTINATION] = {400, "bad_destination", "Bad destination"},
    [ERROR_DESTINATION_NOT_ALLOWED] = {403, "destination_not_allowed", "Destination not allowed"},
    [ERROR_DESTINATION_FAILED] = {502, "destination_failed", "The result could not be written"},
    [ERROR_JOB_ABANDONED] = {504, "job_abandoned", "No worker finished the job"},
    [ERROR_BROKER] = {503, "broker_unavailable", "The broker is unavailable"},
    [ERROR_NOT_IMPLEMENTED] = {501, "not_implemented", "Not implemented"},
    [ERROR_BROKEN_FILTER] = {501, "broken_filter", "A site filter did not load"},
    [ERROR_OVERLOADED] = {503, "overloaded", "Overloaded"},
    [ERROR_STOPPING] = {503, "stopping", "Stopping"},
    [ERROR_DEADLINE] = {504, "deadline", "Deadline passed"},
    [ERROR_DEVICE] = {503, "device_failure", "Device failure"},
};

/* For an error that was never meant to reach a client, which is a bug in prismd. */
static const Problem internal = {500, "internal", "Internal error"};

const Problem *problem_for(const GError *error) {
    bool known = error->domain == PRISMD_ERROR && (size_t)error->code < G_N_ELEMENTS(problems) &&
                 problems[error->code].code;
    return known ? &problems[error->code] : &internal;
}

const Problem *problem_table(size_t *count) {
    *count = G_N_ELEMENTS(problems);
    return problems;
}

json_t *problem_describe(const GError *error, const char *request_id) {
    const Problem *problem = problem_for(error);
    g_autofree char *type = g_strconcat("urn:prismd:problem:", problem->code, NULL);
    g_autofree char *detail = g_utf8_make_valid(error->message, -1);
    return json_pack("{s:s, s:s, s:i, s:s, s:s, s:s}", "type", type, "title", problem->title,
                     "status", (int)problem->status, "code", problem->code, "detail", detail,
                     "request_id", request_id);
}
