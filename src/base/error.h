/* The causes of failure. Functions report them through GError, with a message that names the cause
 * and the mend. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define PRISMD_ERROR prismd_error_quark()
GQuark prismd_error_quark(void);

typedef enum {
    ERROR_BAD_REQUEST,
    ERROR_BAD_PIPELINE,
    ERROR_EMPTY_BODY,
    ERROR_NO_TOKEN,
    ERROR_BAD_TOKEN,
    ERROR_ORIGIN_NOT_ALLOWED,
    ERROR_HOST_NOT_ALLOWED,
    ERROR_FORBIDDEN_URL,
    ERROR_NOT_FOUND,
    ERROR_METHOD_NOT_ALLOWED,
    ERROR_BODY_TOO_LARGE,
    ERROR_IMAGE_TOO_LARGE,
    ERROR_UNKNOWN_FORMAT,
    ERROR_UNSUPPORTED_FORMAT,
    ERROR_DAMAGED_IMAGE,
    ERROR_NO_SUCH_PAGE,
    ERROR_NO_SUCH_CHANNEL,
    ERROR_UNENCODABLE,
    ERROR_BAD_SOURCE,
    ERROR_SOURCE_NOT_ALLOWED,
    ERROR_SOURCE_NOT_FOUND,
    ERROR_SOURCE_TOO_LARGE,
    ERROR_SOURCE_FAILED,
    ERROR_TOO_MANY_REDIRECTS,
    ERROR_SOURCE_TIMEOUT,
    ERROR_BAD_JOB,
    ERROR_BAD_DESTINATION,
    ERROR_DESTINATION_NOT_ALLOWED,
    ERROR_DESTINATION_FAILED,
    ERROR_JOB_ABANDONED,
    ERROR_BROKER,
    ERROR_NOT_IMPLEMENTED,
    ERROR_BROKEN_FILTER,
    ERROR_OVERLOADED,
    ERROR_STOPPING,
    ERROR_DEADLINE,
    ERROR_BAD_SETTING,
    ERROR_DEVICE,
} ErrorCode;

/* Sets `error` and returns false, so that a refusal is one statement. */
bool fail(GError **error, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Likewise, with a copy of `cause`. */
bool fail_with(GError **error, const GError *cause);
