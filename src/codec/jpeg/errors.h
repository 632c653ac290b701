/* Turns libjpeg's errors, and those of its warnings that mean lost picture data, into GErrors. */
#pragma once

#include "base/error.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

typedef struct {
    struct jpeg_error_mgr manager;
    struct jpeg_progress_mgr progress; /* as an object's `progress`, escapes once interrupted */
    jmp_buf escape; /* whoever calls libjpeg sets this first; `error` is set before the jump */
    GError **error;
    bool input_ended;    /* libjpeg wanted more bytes and was given an EOI marker instead */
    bool allows_partial; /* data that is missing at the EOI is no error */
} JpegErrors;

/* Returns the value for the `err` field of a libjpeg object. */
struct jpeg_error_mgr *jpeg_errors_init(JpegErrors *errors, GError **error);

bool jpeg_fail_cut_off(GError **error);
bool jpeg_fail_unsupported(GError **error, const char *feature);
