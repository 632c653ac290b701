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

bool operation_lower(const Operation *operation, Canvas *canvas, const Value *values,
                     GError **error) {
    return operation->lower ? operation->lower(canvas, values, error)
                            : operation->lower_own(operation, canvas, values, error);
}
