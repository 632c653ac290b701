#include "ops/operation.h"

const Operation *const OPERATIONS[] = {
    &OPERATION_BLUR,    &OPERATION_BOX,
    &OPERATION_SHARPEN, &OPERATION_CONVOLVE,
    &OPERATION_EDGES,   &OPERATION_EMBOSS,
    &OPERATION_MOTION,  &OPERATION_GRAYSCALE,
    &OPERATION_RESIZE,  &OPERATION_THUMBNAIL,
    &OPERATION_CROP,    &OPERATION_ROTATE,
    &OPERATION_FLIP,    NULL,
};

const char *const BORDER_NAMES[] = {
    [BORDER_NEAREST] = "nearest", [BORDER_REFLECT] = "reflect",   [BORDER_MIRROR] = "mirror",
    [BORDER_WRAP] = "wrap",       [BORDER_CONSTANT] = "constant", NULL,
};

const Operation *operation_find(const char *name, GError **error) {
    const char *names[G_N_ELEMENTS(OPERATIONS)];
    size_t count = 0;
    for (; OPERATIONS[count]; count++) {
        names[count] = OPERATIONS[count]->name;
        if (g_ascii_strcasecmp(names[count], name) == 0)
            return OPERATIONS[count];
    }
    fail_unknown(error, "operation", name, names, count);
    return NULL;
}
