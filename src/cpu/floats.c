/* The primitives that compute in floats, from the kernels' own logic. */
#include "cpu/primitive.h"
#include "kernels/floats/arithmetic.h"
#include "kernels/floats/canny.h"
#include "kernels/floats/convolve.h"
#include "kernels/floats/denoise.h"
#include "kernels/floats/median.h"
#include "kernels/floats/project.h"
#include "kernels/floats/resample.h"
#include "kernels/floats/statistics.h"

#define EACH_UNIT(unit, slice)                                                                     \
    for (uint32_t unit = (slice)->first_unit; (unit) < (slice)->first_unit + (slice)->unit_count;  \
         (unit)++)

static void run_arithmetic(const Slice *slice, Buffers *buffers G_GNUC_UNUSED) {
    EACH_UNIT (unit, slice)
        arithmetic_unit(slice->step, unit);
}

CPU_PRIMITIVE(cpu_arithmetic, arithmetic_describe, run_arithmetic, "arithmetic");

static void run_convolve(const Slice *slice, Buffers *buffers G_GNUC_UNUSED) {
    Window window;
    const int32_t method = convolve_method(&slice->step->float_convolve);
    EACH_UNIT (unit, slice)
        convolve_unit(slice->step, unit, method, &window);
}

CPU_PRIMITIVE(cpu_float_convolve, convolve_describe, run_convolve, "float column", "float convolve",
              "float separable");

static void run_resample(const Slice *slice, Buffers *buffers G_GNUC_UNUSED) {
    EACH_UNIT (unit, slice) {
        if (slice->step->float_resample.is_vertical)
            resample_down(slice->step, unit);
        else
            resample_across(slice->step, unit);
    }
}

CPU_PRIMITIVE(cpu_float_resample, resample_describe, run_resample, "float resample across",
              "float resample down");

static void run_project(const Slice *slice, Buffers *buffers G_GNUC_UNUSED) {
    EACH_UNIT (unit, slice)
        project_unit(slice->step, unit);
}

CPU_PRIMITIVE(cpu_project, project_describe, run_project, "project");

static void run_median(const Slice *slice, Buffers *buffers G_GNUC_UNUSED) {
    Window window;
    EACH_UNIT (unit, slice) {
        if (median_method(slice->step) == MEDIAN_OF_9)
            median_unit(slice->step, unit, MEDIAN_OF_9, &window);
        else if (median_method(slice->step) == MEDIAN_OF_25)
            median_unit(slice->step, unit, MEDIAN_OF_25, &window);
        else if (median_method(slice->step) == MEDIAN_OF_49)
            median_unit(slice->step, unit, MEDIAN_OF_49, &window);
        else
            median_unit(slice->step, unit, MEDIAN_BY_BITS, &window);
    }
}

CPU_PRIMITIVE(cpu_float_median, median_describe, run_median, "float median 3x3", "float median 5x5",
              "float median 7x7", "float median");

static void run_canny(const Slice *slice, Buffers *buffers G_GNUC_UNUSED) {
    CannyRoom room;
    WeakPixels weak;
    EACH_UNIT (unit, slice) {
        if (slice->pass == CANNY_MARK)
            canny_mark(slice->step, unit, &room);
        else
            canny_follow(slice->step, unit, slice->pass, &weak);
    }
}

CPU_PRIMITIVE(cpu_canny, canny_describe, run_canny, "canny mark", "canny join", "canny resolve");

static void run_denoise(const Slice *slice, Buffers *buffers) {
    uint32_t *words = (uint32_t *)buffers->cells;
    DenoiseRoom room = {0};
    EACH_UNIT (unit, slice) {
        if (slice->step->source.type == SAMPLE_U8)
            denoise_unit(slice->step, unit, false, words, &room);
        else
            denoise_unit(slice->step, unit, true, words, &room);
    }
}

CPU_PRIMITIVE(cpu_denoise, denoise_describe, run_denoise, "denoise 8", "denoise 16");

static void run_statistics(const Slice *slice, Buffers *buffers G_GNUC_UNUSED) {
    StatisticsRoom room;
    EACH_UNIT (unit, slice) {
        if (slice->pass == STATISTICS_TILES)
            statistics_tile(slice->step, unit, &room);
        else
            statistics_plane(slice->step, unit, &room);
    }
}

CPU_PRIMITIVE(cpu_statistics, statistics_describe, run_statistics, "statistics tiles",
              "statistics planes");
