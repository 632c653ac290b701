/* Which steps a pipeline becomes. */
#include "plan/plan.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void describe(const Step *step G_GNUC_UNUSED, StepWork *work) {
    *work = (StepWork){.pass_count = 1, .passes = {{.units = 1}}};
}

static uint8_t device_memory;
static const Backend HOST = {.describe = describe};
static const Backend DEVICE = {.describe = describe, .memory = &device_memory};

static Plan *try_plan(const char *query, ImageHeader header, const Backend *backend,
                      GError **error) {
    g_autoptr(Pipeline) pipeline = pipeline_parse(query, NULL, 0, NULL, NULL);
    assert_non_null(pipeline);
    return plan_new(pipeline, &(Input){.header = header}, 1,
                    &(PlanOptions){.backend = backend, .max_pixels = 1000000}, error);
}

static Plan *plan_for(const char *query, int32_t channels, int32_t sample_bytes,
                      const Backend *backend) {
    ImageHeader header = {FORMAT_PNG, 40, 30, channels, .type = sample_bytes};
    Plan *plan = try_plan(query, header, backend, NULL);
    assert_non_null(plan);
    return plan;
}

static void plans_have_no_needless_steps(void **state G_GNUC_UNUSED) {
    static const char LETTERS[PRIMITIVE_COUNT] = {
        [PRIMITIVE_UPLOAD] = 'U',   [PRIMITIVE_DOWNLOAD] = 'D', [PRIMITIVE_INTERLEAVE] = 'I',
        [PRIMITIVE_MAP] = 'M',      [PRIMITIVE_CONVOLVE] = 'C', [PRIMITIVE_SEPARABLE] = 'S',
        [PRIMITIVE_RESAMPLE] = 'R', [PRIMITIVE_PLACE] = 'P'};
    static const struct {
        const char *query;
        int32_t channels, sample_bytes;
        const Backend *backend;
        const char *steps;
        int32_t result_channels, result_bytes;
    } CASES[] = {
        {"format=jpeg", 3, 1, &DEVICE, "", 3, 1},
        {"op=grayscale&op=sharpen:amount=0&op=convolve:0,1,0", 2, 2, &DEVICE, "", 2, 2},
        {"op=blur:2", 3, 1, &DEVICE, "UISID", 3, 1},
        {"op=blur:2", 3, 1, &HOST, "ISI", 3, 1},
        {"op=blur:2", 1, 1, &DEVICE, "USD", 1, 1},
        {"op=blur:2", 1, 2, &HOST, "S", 1, 2},
        {"op=blur:2&op=box:1", 4, 1, &HOST, "IMSSMI", 4, 1},
        {"op=blur:2:constant", 4, 1, &HOST, "IMSSMI", 4, 1},
        {"op=grayscale&op=blur:2", 4, 1, &HOST, "IMSMI", 2, 1},
        {"op=blur:2&op=grayscale&format=jpeg", 4, 2, &HOST, "IMSM", 1, 1},
        {"op=adjust&op=matrix:1,0,0/0,1,0/0,0,1&op=flatten", 3, 1, &DEVICE, "", 3, 1},
        {"op=blur:2&op=adjust:2&op=invert&op=grayscale&op=blur:2", 4, 1, &HOST, "IMSMSMI", 2, 1},
        {"op=invert&op=flip&op=flatten&op=adjust:gamma=2&format=jpeg", 4, 2, &HOST, "IPMI", 3, 1},
        {"op=matrix:.1,.2,.3/.3,.2,.1/.6,0,0", 2, 1, &HOST, "IMI", 2, 1},
        {"op=matrix:1,0,0,0/0,1,0,0/0,0,1,9", 2, 1, &HOST, "IMI", 4, 1},
        {"op=edges", 4, 1, &HOST, "IMCCI", 4, 1},
        {"op=convolve:1,2,1:sum", 4, 1, &HOST, "IMCMI", 4, 1},
        {"op=convolve:1,2,1", 4, 1, &HOST, "IMCCMI", 4, 1},
        {"op=convolve:1,2,0,-2,-1/1,2,0,-2,-1/2,4,0,-4,-2/1,2,0,-2,-1/1,2,0,-2,-1", 1, 1, &HOST,
         "S", 1, 1},
        {"format=jpeg&background=f00", 2, 1, &HOST, "IMI", 3, 1},
        {"background=f00&channels=gray", 4, 2, &HOST, "IM", 1, 2},
        {"channels=rgba", 1, 1, &HOST, "MI", 4, 1},
        {"op=flip&op=rotate:180&op=flip:vertical&op=thumbnail:40", 3, 1, &DEVICE, "", 3, 1},
        {"op=rotate:90&op=crop:9:9&op=grayscale&op=flip", 3, 1, &HOST, "IPM", 1, 1},
        {"op=resize:20:20:cover", 3, 1, &DEVICE, "UIRID", 3, 1},
        {"op=resize:30:30:cover", 1, 1, &HOST, "P", 1, 1},
        {"op=resize:20&op=blur:1", 4, 1, &HOST, "IMRSMI", 4, 1},
        {"op=resize:20:filter=nearest", 4, 1, &HOST, "IRI", 4, 1},
        {"op=resize:20:20:contain&op=rotate:90", 1, 2, &HOST, "RP", 1, 2},
        {"op=resize:20:20:contain:background=f00", 1, 1, &HOST, "RMPI", 3, 1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Plan) plan =
            plan_for(CASES[i].query, CASES[i].channels, CASES[i].sample_bytes, CASES[i].backend);
        g_autoptr(GString) steps = g_string_new(NULL);
        for (int32_t step = 0; step < graph_step_count(plan->graph); step++)
            g_string_append_c(steps, LETTERS[graph_step(plan->graph, step)->primitive]);
        assert_string_equal(steps->str, CASES[i].steps);

        const Image *result = &plan->results[0].output.image;
        assert_true(result->interleaved);
        assert_int_equal(result->channels, CASES[i].result_channels);
        assert_int_equal(bytes_of_type(result->type), CASES[i].result_bytes);
    }
}

static void orientation_joins_the_moves_that_follow(void **state G_GNUC_UNUSED) {
    ImageHeader header = {FORMAT_JPEG, 40, 30, 1, .type = SAMPLE_U8, .orientation = 6};
    g_autoptr(Plan) undone = try_plan("op=rotate:270", header, &HOST, NULL);
    assert_int_equal(graph_step_count(undone->graph), 0);
    g_autoptr(Plan) joined = try_plan("op=flip&op=crop:5:35", header, &HOST, NULL);
    assert_int_equal(graph_step_count(joined->graph), 1);
    assert_int_equal(joined->results[0].height, 35);
}

static void reduction_leaves_half_to_the_resampler(void **state G_GNUC_UNUSED) {
    static const struct {
        const char *query;
        Format format;
        int32_t orientation, reduction;
    } CASES[] = {{"op=thumbnail:201", FORMAT_JPEG, 1, 1},
                 {"op=thumbnail:200", FORMAT_JPEG, 1, 2},
                 {"op=thumbnail:100", FORMAT_JPEG, 1, 4},
                 {"op=thumbnail:4", FORMAT_JPEG, 1, 8},
                 {"op=thumbnail:100:fit=cover", FORMAT_JPEG, 1, 2},
                 {"op=thumbnail:50:200:fill", FORMAT_JPEG, 1, 1},
                 {"op=thumbnail:50:200:fill", FORMAT_JPEG, 6, 2},
                 {"op=thumbnail:4", FORMAT_PNG, 1, 1},
                 {"op=resize:4", FORMAT_JPEG, 1, 1},
                 {"op=flip&op=thumbnail:4", FORMAT_JPEG, 1, 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        ImageHeader header = {
            CASES[i].format, 800, 400, 3, .type = SAMPLE_U8, .orientation = CASES[i].orientation};
        g_autoptr(Plan) plan = try_plan(CASES[i].query, header, &HOST, NULL);
        assert_int_equal(plan->inputs->reduction, CASES[i].reduction);
    }
}

static bool is_fast(Weights weights) {
    return weights.digits <= 2 && !weights.wide;
}

static void assert_fast(const char *query) {
    g_autoptr(Plan) plan = plan_for(query, 1, 1, &HOST);
    const Step *step = graph_step(plan->graph, 0);
    const Separable *separable = &step->separable;
    bool fast = step->primitive == PRIMITIVE_CONVOLVE
                    ? is_fast(step->convolve.weights)
                    : separable->middle_bytes == 2 && is_fast(separable->horizontal) &&
                          is_fast(separable->vertical);
    if (!fast)
        fail_msg("%.60s misses the fast path", query);
}

static void common_filters_take_the_fast_paths(void **state G_GNUC_UNUSED) {
    char query[64];
    for (int i = 1; i <= 133; i++) {
        g_snprintf(query, sizeof query, "op=blur:%de-1", i);
        assert_fast(query);
        g_snprintf(query, sizeof query, "op=sharpen:%de-1", i);
        assert_fast(query);
        g_snprintf(query, sizeof query, "op=box:%d", i % 40 + 1);
        assert_fast(query);
        g_snprintf(query, sizeof query, "op=motion:%d:%d", i % 126 + 2, i * 7 % 360);
        assert_fast(query);
    }
    assert_fast("op=sharpen:1:3:10");

    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int trial = 0; trial < 20; trial++) {
        g_autoptr(GString) dense = g_string_new("op=convolve:divisor=sum:kernel");
        for (int i = 0; i < 15 * 15; i++)
            g_string_append_printf(dense, "%c%d", i % 15 ? ',' : (i ? '/' : '='),
                                   g_rand_int_range(random, -600000, 1000000));
        assert_fast(dense->str);
    }
}

static void motion_is_a_cropped_line(void **state G_GNUC_UNUSED) {
    g_autoptr(Plan) upright = plan_for("op=motion:127:90", 1, 1, &HOST);
    assert_int_equal(graph_step(upright->graph, 0)->convolve.weights.width, 1);
    assert_int_equal(graph_step(upright->graph, 0)->convolve.weights.height, 127);

    g_autoptr(Plan) rising = plan_for("op=motion:4:45", 1, 1, &HOST);
    const Step *step = graph_step(rising->graph, 0);
    assert_int_equal(step->table_bytes, 9 * sizeof(int32_t));
    for (int i = 0; i < 9; i++)
        assert_int_equal(((const int32_t *)step->table)[i] > 0, i == 2 || i == 4 || i == 6);
}

static void what_the_header_rules_out_is_refused(void **state G_GNUC_UNUSED) {
    static const struct {
        const char *query;
        int32_t width, height;
        ErrorCode code;
    } CASES[] = {{"", 1001, 1000, ERROR_IMAGE_TOO_LARGE},
                 {"", 1, 65536, ERROR_IMAGE_TOO_LARGE},
                 {"op=resize:1001&op=crop:1", 10, 10, ERROR_IMAGE_TOO_LARGE},
                 {"op=resize:1001:1:fill", 1, 1000, ERROR_IMAGE_TOO_LARGE},
                 {"op=resize:65535&format=jpeg", 65000, 1, ERROR_UNENCODABLE},
                 {"format=jpeg", 65535, 1, ERROR_UNENCODABLE},
                 {"format=jpeg&channels=rgba", 1, 1, ERROR_UNENCODABLE},
                 {"op=convolve:999999999.3,-999999999.1", 1, 1, ERROR_BAD_PIPELINE}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        ImageHeader header = {FORMAT_PNG, CASES[i].width, CASES[i].height, 3, .type = SAMPLE_U8};
        g_autoptr(GError) error = NULL;
        assert_null(try_plan(CASES[i].query, header, &HOST, &error));
        assert_int_equal(error->code, CASES[i].code);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plans_have_no_needless_steps),
        cmocka_unit_test(orientation_joins_the_moves_that_follow),
        cmocka_unit_test(reduction_leaves_half_to_the_resampler),
        cmocka_unit_test(common_filters_take_the_fast_paths),
        cmocka_unit_test(motion_is_a_cropped_line),
        cmocka_unit_test(what_the_header_rules_out_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
