#include "ops/operation.h"

const Operation *const OPERATIONS[] = {
    &OPERATION_BLUR,     &OPERATION_BOX,        &OPERATION_SHARPEN,     &OPERATION_CONVOLVE,
    &OPERATION_EDGES,    &OPERATION_DOG,        &OPERATION_LAPLACE,     &OPERATION_CANNY,
    &OPERATION_EMBOSS,   &OPERATION_MOTION,     &OPERATION_MEDIAN,      &OPERATION_ERODE,
    &OPERATION_DILATE,   &OPERATION_OPEN,       &OPERATION_CLOSE,       &OPERATION_TOPHAT,
    &OPERATION_BLACKHAT, &OPERATION_GRADIENT,   &OPERATION_BILATERAL,   &OPERATION_GUIDED,
    &OPERATION_DENOISE,  &OPERATION_DECONVOLVE, &OPERATION_RESIZE,      &OPERATION_THUMBNAIL,
    &OPERATION_CROP,     &OPERATION_CENTERCROP, &OPERATION_PAD,         &OPERATION_TRIM,
    &OPERATION_ROTATE,   &OPERATION_DESKEW,     &OPERATION_PERSPECTIVE, &OPERATION_FLIP,
    &OPERATION_PIXELATE, &OPERATION_GRAYSCALE,  &OPERATION_ADJUST,      &OPERATION_MATRIX,
    &OPERATION_INVERT,   &OPERATION_LEVELS,     &OPERATION_EQUALIZE,    &OPERATION_AUTOCONTRAST,
    &OPERATION_CLAHE,    &OPERATION_THRESHOLD,  &OPERATION_BINARIZE,    &OPERATION_FLATTEN,
    &OPERATION_COMBINE,  &OPERATION_ROUND,      &OPERATION_TEXT,        NULL,
};

const char *const BORDER_NAMES[] = {
    [BORDER_NEAREST] = "nearest", [BORDER_REFLECT] = "reflect",   [BORDER_MIRROR] = "mirror",
    [BORDER_WRAP] = "wrap",       [BORDER_CONSTANT] = "constant", NULL,
};

/* A call such as "adjust:gamma=VALUE", if `word` resembles just one argument that works alone. */
static char *guess_call(const Operation *const *operations, const char *word) {
    g_autofree char *call = NULL;
    for (; *operations; operations++) {
        const Arguments arguments = (*operations)->arguments;
        for (int32_t i = 0; i < arguments.count; i++) {
            if (argument_is_required(arguments.items) ||
                !argument_resembles(&arguments.items[i], word))
                continue;
            if (call)
                return NULL;
            call = g_strconcat((*operations)->name, ":", arguments.items[i].name, "=VALUE", NULL);
        }
    }
    return g_steal_pointer(&call);
}

const Operation *operation_find(const Operation *const *operations, const char *name,
                                GError **error) {
    size_t count = 0;
    for (; operations[count]; count++) {
        if (g_ascii_strcasecmp(operations[count]->name, name) == 0)
            return operations[count];
    }
    g_autofree const char **names = g_new(const char *, count);
    for (size_t i = 0; i < count; i++)
        names[i] = operations[i]->name;
    g_autofree char *guess = guess_call(operations, name);
    fail_unknown_or(error, "operation", name, names, count, guess);
    return NULL;
}

bool always(const Value *values G_GNUC_UNUSED) {
    return true;
}

bool operation_takes_floats(const Operation *operation, const Value *values) {
    return operation->takes_floats && operation->takes_floats(values);
}

bool operation_lower(const Operation *operation, Canvas *canvas, const Value *values,
                     GError **error) {
    if (!operation_takes_floats(operation, values)) {
        if (canvas->is_unbounded)
            return fail(error, ERROR_BAD_PIPELINE,
                        "%sit needs a black and a white, and the image is in floats here; put "
                        "levels:LOW:HIGH or autocontrast before it",
                        operation->takes_floats ? "with these arguments " : "");
        canvas_to_integers(canvas);
    }
    return operation->lower ? operation->lower(canvas, values, error)
                            : operation->lower_own(operation, canvas, values, error);
}
