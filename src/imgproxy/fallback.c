#include "imgproxy/fallback.h"

#include "base/file.h"
#include "format/format.h"

enum { MOST_MEBIBYTES = 64 };

bool fallback_image_load(FallbackImage *fallback, const Settings *settings, GError **error) {
    const char *path = settings->imgproxy.fallback_image;
    const int32_t status = settings->imgproxy.fallback_status;
    if (status != 0 && status != 200 && status < 400)
        return fail(error, ERROR_BAD_SETTING,
                    "imgproxy-fallback-status takes 200, an error's status from 400, or 0 for that "
                    "of the failure, not %d",
                    status);
    fallback->status = (unsigned)status;
    fallback->max_age_seconds = (int64_t)settings->imgproxy.fallback_max_age_seconds;
    if (!path)
        return true;
    g_autoptr(GError) cause = NULL;
    Format format;
    if (!(fallback->file = file_read_within(path, MOST_MEBIBYTES, &cause)))
        return fail(error, ERROR_BAD_SETTING, "imgproxy-fallback-image: %s", cause->message);
    return format_identify(encoded_part(fallback->file), &format, &cause) ||
           fail(error, ERROR_BAD_SETTING, "imgproxy-fallback-image: %s: %s", path, cause->message);
}

bool fallback_image_covers(const FallbackImage *fallback, const GError *cause) {
    switch (cause->code) {
    case ERROR_SOURCE_NOT_FOUND:
    case ERROR_SOURCE_TOO_LARGE:
    case ERROR_SOURCE_FAILED:
    case ERROR_SOURCE_TIMEOUT:
    case ERROR_TOO_MANY_REDIRECTS:
    case ERROR_UNKNOWN_FORMAT:
    case ERROR_UNSUPPORTED_FORMAT:
    case ERROR_DAMAGED_IMAGE:
        return fallback->file != NULL;
    default:
        return false;
    }
}
