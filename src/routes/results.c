#include "routes/results.h"

#include "http/reply.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    char text[256];
    size_t length;
} Timings;

/* Prints whole microseconds, since formatting a double costs several times as much. */
static void add_timing(Timings *timings, const char *name, StageTiming timing) {
    const char *hardware = HARDWARE_NAMES[timing.hardware];
    const int64_t microseconds = (int64_t)(MAX(timing.milliseconds, 0) * 1000 + 0.5);
    if (timings->length < sizeof timings->text)
        timings->length += (size_t)snprintf(
            timings->text + timings->length, sizeof timings->text - timings->length,
            "%s%s;dur=%" PRId64 ".%03" PRId64 "%s%s", timings->length ? ", " : "", name,
            microseconds / 1000, microseconds % 1000, *hardware ? ";desc=" : "", hardware);
}

static bool send_image(Request *request, const JobResult *result, const char *timings) {
    char width[16], height[16], frames[16];
    (void)snprintf(width, sizeof width, "%" PRId32, result->width);
    (void)snprintf(height, sizeof height, "%" PRId32, result->height);
    (void)snprintf(frames, sizeof frames, "%" PRId32, result->frames);
    const DroppedList dropped = dropped_list(result->dropped, "");
    const Header headers[] = {
        {MHD_HTTP_HEADER_CONTENT_TYPE, FORMATS[result->format].media_type},
        {"Image-Width", width},
        {"Image-Height", height},
        {"Image-Frames", frames},
        {"Server-Timing", timings},
        {result->dropped ? "Image-Dropped" : NULL, dropped.text},
        {0},
    };
    size_t size = 0;
    const void *data = g_bytes_get_data(result->body, &size);
    return reply_borrowed(request, MHD_HTTP_OK, data, size, headers);
}

static char *format_part_head(const JobResult *result, const char *boundary, bool is_first) {
    const DroppedList dropped = dropped_list(result->dropped, "");
    return g_strdup_printf("%s--%s\r\n"
                           "Content-Disposition: form-data; name=\"%s\"; filename=\"%s.%s\"\r\n"
                           "Content-Type: %s\r\nContent-Length: %zu\r\n"
                           "Image-Width: %" PRId32 "\r\nImage-Height: %" PRId32 "\r\n"
                           "Image-Frames: %" PRId32 "%s%s\r\n\r\n",
                           is_first ? "" : "\r\n", boundary, result->name, result->name,
                           format_extension(result->format), FORMATS[result->format].media_type,
                           g_bytes_get_size(result->body), result->width, result->height,
                           result->frames, result->dropped ? "\r\nImage-Dropped: " : "",
                           dropped.text);
}

static bool send_form(Request *request, const JobOutcome *outcome, const char *timings) {
    /* Random, since a tensor's bytes are the sender's to choose. */
    g_autofree char *boundary = g_uuid_string_random();
    const int32_t count = outcome->result_count;
    char **texts = g_new0(char *, (size_t)count + 2);
    struct MHD_IoVec pieces[2 * PIPELINE_MAX_RENDITIONS + 1];
    unsigned piece_count = 0;
    for (int32_t index = 0; index < count; index++) {
        GBytes *body = outcome->results[index].body;
        texts[index] = format_part_head(&outcome->results[index], boundary, index == 0);
        pieces[piece_count++] = (struct MHD_IoVec){texts[index], strlen(texts[index])};
        pieces[piece_count++] =
            (struct MHD_IoVec){g_bytes_get_data(body, NULL), g_bytes_get_size(body)};
    }
    texts[count] = g_strdup_printf("\r\n--%s--\r\n", boundary);
    pieces[piece_count++] = (struct MHD_IoVec){texts[count], strlen(texts[count])};

    size_t size = 0;
    for (unsigned index = 0; index < piece_count; index++)
        size += pieces[index].iov_len;
    struct MHD_Response *response =
        MHD_create_response_from_iovec(pieces, piece_count, (GDestroyNotify)g_strfreev, texts);
    if (!response)
        g_strfreev(texts);
    g_autofree char *type = g_strconcat("multipart/form-data; boundary=", boundary, NULL);
    const Header headers[] = {
        {MHD_HTTP_HEADER_CONTENT_TYPE, type}, {"Server-Timing", timings}, {0}};
    return reply_with(request, MHD_HTTP_OK, response, size, headers);
}

bool results_send(Request *request, const Job *job, const FetchOutcome *source,
                  GError **error G_GNUC_UNUSED) {
    const JobOutcome *outcome = job_outcome(job);
    Timings timings = {0};
    if (source)
        add_timing(&timings, "fetch", (StageTiming){.milliseconds = source->milliseconds});
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        add_timing(&timings, STAGE_NAMES[stage], outcome->timings[stage]);
    request->timings = outcome->timings;
    return outcome->results[0].name ? send_form(request, outcome, timings.text)
                                    : send_image(request, outcome->results, timings.text);
}
