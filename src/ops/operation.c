#include "ops/operation.h"

const Operation *const OPERATIONS[] = {
    &OPERATION_BLUR,
    &OPERATION_BOX,
    &OPERATION_SHARPEN,
    &OPERATION_CONVOLVE,
    &OPERATION_EDGES,
    &OPERATION_EMBOSS,
    &OPERATION_MOTION,
    &OPERATION_MEDIAN,
    &OPERATION_ERODE,
    &OPERATION_DILATE,
    &OPERATION_OPEN,
    &OPERATION_CLOSE,
    &OPERATION_BILATERAL,
    &OPERATION_RESIZE,
    &OPERATION_THUMBNAIL,
    &OPERATION_CROP,
    &OPERATION_PAD,
    &OPERATION_TRIM,
    &OPERATION_ROTATE,
    &OPERATION_FLIP,
    &OPERATION_PIXELATE,
    &OPERATION_GRAYSCALE,
    &OPERATION_ADJUST,
    &OPERATION_MATRIX,
    &OPERATION_INVERT,
    &OPERATION_EQUALIZE,
    &OPERATION_AUTOCONTRAST,
    &OPERATION_CLAHE,
    &OPERATION_THRESHOLD,
    &OPERATION_FLATTEN,
    NULL,
};

const char *const BORDER_NAMES[] = {
    [BORDER_NEAREST] = "nearest", [BORDER_REFLECT] = "reflect",   [BORDER_MIRROR] = "mirror",
    [BORDER_WRAP] = "wrap",       [BORDER_CONSTANT] = "constant", NULL,
};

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
    fail_unknown(error, "operation", name, names, count);
    return NULL;
}

bool operation_lower(const Operation *operation, Canvas *canvas, const Value *values,
                     GError **error) {
    return operation->lower ? operation->lower(canvas, values, error)
                            : operation->lower_own(operation, canvas, values, error);
}
