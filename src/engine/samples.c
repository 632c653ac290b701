/* The jobs that calibrate a back end and test it. */
#include "engine/rehearsal.h"

const Sample SAMPLES[] = {
    {"op=blur:3", FORMAT_JPEG, 3, 1},
    {"op=thumbnail:500&op=flip&optimize=true", FORMAT_JPEG, 3, 1},
    {"format=jpeg&subsampling=422", FORMAT_PNG, 3, 1},
    {"op=rotate:90&op=resize:300&format=jpeg&subsampling=444", FORMAT_PNG, 3, 1},
    {"op=blur:1&op=blur:7&op=blur:10&op=blur:20&op=box:3&op=box:50&op=sharpen", FORMAT_PNG, 1, 1},
    {"op=motion:15:30&op=motion:3:30&op=emboss&op=grayscale", FORMAT_PNG, 3, 1},
    {"op=edges&op=blur:2", FORMAT_PNG, 2, 1},
    {"op=motion:25:45&op=flip&op=resize:300&format=jpeg&optimize=true", FORMAT_PNG, 1, 2},
    {NULL},
};
