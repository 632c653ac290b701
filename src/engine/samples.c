/* The jobs that calibrate a back end and test it. */
#include "config.h"

#include "engine/sample_run.h"

const Sample SAMPLES[] = {
    {"op=blur:3", FORMAT_JPEG, 3, .type = SAMPLE_U8},
    {"op=thumbnail:500&op=flip&optimize=true", FORMAT_JPEG, 3, .type = SAMPLE_U8},
    {"format=jpeg&subsampling=422", FORMAT_NPY, 3, .type = SAMPLE_U8},
    {"op=rotate:90&op=resize:300&format=jpeg&subsampling=444", FORMAT_NPY, 3, .type = SAMPLE_U8},
    {"format=jpeg&progressive=true&effort=2", FORMAT_NPY, 3, SAMPLE_U8, .only_for_gpu = true},
    {"op=resize:300&format=jpeg&progressive=true&subsampling=444", FORMAT_NPY, 3, SAMPLE_U8,
     .only_for_gpu = true},
    {"op=thumbnail:2000&op=thumbnail:600&format=jpeg", FORMAT_NPY, 3, SAMPLE_U8,
     .only_for_gpu = true},
    {"op=blur:1&op=blur:7&op=blur:10&op=blur:20&op=box:3&op=box:50&op=sharpen&format=png",
     FORMAT_NPY, 1, .type = SAMPLE_U8},
    {"op=motion:15:30&op=motion:3:30&op=emboss&op=grayscale&format=png", FORMAT_NPY, 3,
     .type = SAMPLE_U8},
    {"op=edges&op=blur:2&effort=2&format=png&channels=rgba", FORMAT_NPY, 2, .type = SAMPLE_U8},
    {"op=motion:25:45&op=flip&op=resize:300&format=jpeg&optimize=true", FORMAT_NPY, 1,
     .type = SAMPLE_U16},
    {"op=resize:8&format=jpeg", FORMAT_NPY, 1, SAMPLE_U16, .only_for_gpu = true},
    {"op=invert&op=rotate:30&op=trim&format=png", FORMAT_NPY, 1, .type = SAMPLE_U8},
    {"op=adjust:1.1:1.1:1.2&op=equalize&op=clahe:16&format=png", FORMAT_NPY, 3, .type = SAMPLE_U8},
    {"op=adjust:1.1:1.1:1.2&op=equalize&op=clahe:32&effort=2&format=png", FORMAT_NPY, 3, SAMPLE_U16,
     .only_for_gpu = true},
    {"op=dilate:1&op=erode:7&op=dilate:20&op=median:1&format=png", FORMAT_NPY, 1,
     .type = SAMPLE_U8},
    {"op=median:2&op=median:3&op=median:4&op=median:6&op=bilateral:2&format=png", FORMAT_NPY, 1,
     SAMPLE_U8, .only_for_gpu = true},
    {"op=median:1&op=median:2&op=median:3&op=median:4&op=bilateral:2&op=dilate:2&op=rotate:30&"
     "format=png",
     FORMAT_NPY, 1, SAMPLE_U16, .only_for_gpu = true},
    {"op=median:6&op=median:10&op=median:25&format=png", FORMAT_NPY, 1, SAMPLE_U16,
     .only_for_gpu = true},
    {"op=bilateral:2&format=png", FORMAT_NPY, 3, SAMPLE_U8, .only_for_gpu = true},
    {"op=bilateral:2&format=png", FORMAT_NPY, 4, SAMPLE_U8, .only_for_gpu = true},
    {"format=png", FORMAT_JPEG, 3, SAMPLE_U8, .only_for_gpu = true},
    {"format=jpeg", FORMAT_JPEG, 3, SAMPLE_U8, .only_for_gpu = true, .is_progressive = true},
    {"op=thumbnail:250", FORMAT_JPEG, 3, SAMPLE_U8, .only_for_gpu = true, .is_progressive = true},
    {"format=jpeg", FORMAT_PNG, 1, SAMPLE_U8, .only_for_gpu = true},
#if HAVE_WEBP
    {"op=thumbnail:1000&format=webp&quality=85", FORMAT_NPY, 3, SAMPLE_U8, .only_for_gpu = true},
#endif
#if HAVE_AVIF
    {"op=thumbnail:600&format=avif&quality=70", FORMAT_NPY, 4, SAMPLE_U8, .only_for_gpu = true},
#endif
    {"format=gif", FORMAT_NPY, 4, SAMPLE_U8, .only_for_gpu = true},
    {"format=npy&dtype=float16&layout=chw&mean=0.45&std=0.22", FORMAT_NPY, 3, .type = SAMPLE_U8},
    {"op=convolve:1,2,1/2,5,2/1,2,1:sum&format=npy&dtype=float32&channels=rgba", FORMAT_NPY, 2,
     .type = SAMPLE_U8},
    {"op=blur:3&op=blur:12&op=median:1&op=median:2&op=median:3&op=erode:5:shape=disc&op=thumbnail:"
     "1000&op=median:4&op=erode:20:shape=disc&op=rotate:5",
     FORMAT_NPY, 1, SAMPLE_F32, .only_for_gpu = true},
    {"op=canny:10:40&op=crop:512:512&op=denoise:10:4", FORMAT_NPY, 1, SAMPLE_U8,
     .only_for_gpu = true},
    {"op=crop:512:512&op=denoise:10:4", FORMAT_NPY, 3, SAMPLE_U16, .only_for_gpu = true},
    {NULL},
};

bool sample_suits(const Sample *sample, const Backend *backend) {
    return !sample->only_for_gpu || backend->runs_codecs;
}
