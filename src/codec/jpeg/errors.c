#include "codec/jpeg/errors.h"

#include "codec/library.h"

#include "base/interruption.h"

#include <jerror.h>

bool jpeg_fail_cut_off(GError **error) {
    return fail(error, ERROR_DAMAGED_IMAGE,
                "the JPEG is cut off before the end of its picture; send the whole file");
}

bool jpeg_fail_unsupported(GError **error, const char *feature) {
    return fail(error, ERROR_UNSUPPORTED_FORMAT,
                "JPEG with %s is not supported; convert the image to ordinary 8-bit JPEG or to PNG",
                feature);
}

static const char *unsupported_feature(j_common_ptr library) {
    switch (library->err->msg_code) {
    case JERR_BAD_PRECISION:
        return library->err->msg_parm.i[0] == 12 ? "12-bit samples" : NULL;
    case JERR_SOF_UNSUPPORTED:
        return "hierarchical coding";
    case JERR_FRACT_SAMPLE_NOTIMPL:
        return "fractional chroma subsampling";
    case JERR_EMPTY_IMAGE:
        return ((j_decompress_ptr)library)->image_width > 0 ? "no height in its header (DNL)"
                                                            : NULL;
    default:
        return NULL;
    }
}

static bool explain(j_common_ptr library) {
    JpegErrors *errors = (JpegErrors *)library->err;
    GError **error = errors->error;
    char message[JMSG_LENGTH_MAX];
    errors->manager.format_message(library, message);

    if (errors->manager.msg_code == JERR_OUT_OF_MEMORY)
        return refuse_for_memory(FORMAT_JPEG, error);
    if (!library->is_decompressor)
        return fail(error, ERROR_UNENCODABLE, "JPEG cannot hold the result (%s); use format=png",
                    message);
    if (errors->input_ended)
        return jpeg_fail_cut_off(error);
    if (errors->manager.msg_code == JERR_IMAGE_TOO_BIG)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "a side of the JPEG is over %ld pixels; reduce it, or send it as PNG",
                    JPEG_MAX_DIMENSION);
    const char *feature = unsupported_feature(library);
    if (feature)
        return jpeg_fail_unsupported(error, feature);
    return fail(error, ERROR_DAMAGED_IMAGE, "the JPEG is damaged (%s); send an intact copy",
                message);
}

static void escape(j_common_ptr library) {
    explain(library);
    longjmp(((JpegErrors *)library->err)->escape, 1);
}

/* A cut-off file and one that only lacks its EOI both warn of the end first; only the former goes
 * on to miss data. */
static void judge_message(j_common_ptr library, int level) {
    if (level >= 0)
        return; /* a trace, not a warning */
    JpegErrors *errors = (JpegErrors *)library->err;
    /* libjpeg leaves the blocks that it has no data for at zero, which is grey. */
    if (errors->allows_partial && ((j_decompress_ptr)library)->unread_marker == JPEG_EOI)
        return;
    switch (library->err->msg_code) {
    case JWRN_JPEG_EOF:
        errors->input_ended = true;
        break;
    case JWRN_ADOBE_XFORM:
    case JWRN_EXTRANEOUS_DATA:
    case JWRN_JFIF_MAJOR:
    case JWRN_NOT_SEQUENTIAL:
        break;
    default:
        escape(library);
    }
}

/* libjpeg calls this every few rows of every pass, those over buffered coefficients too. */
static void escape_if_interrupted(j_common_ptr library) {
    JpegErrors *errors = (JpegErrors *)library->err;
    if (interrupted(errors->error))
        longjmp(errors->escape, 1);
}

struct jpeg_error_mgr *jpeg_errors_init(JpegErrors *errors, GError **error) {
    jpeg_std_error(&errors->manager);
    errors->manager.error_exit = escape;
    errors->manager.emit_message = judge_message;
    errors->progress = (struct jpeg_progress_mgr){.progress_monitor = escape_if_interrupted};
    errors->error = error;
    errors->input_ended = errors->allows_partial = false;
    return &errors->manager;
}
