/* The trials that keep a site filter within the launch budget. */
#include "tests/support/engine_rig.h"

/* Slow on white, in proportion to the first argument and to how low the second is. */
static double spin_ms(const Step *step) {
    const float *arguments = step->site_filter.arguments;
    const bool white = step->source.data[0] == UINT8_MAX && step->source.data[1] == UINT8_MAX;
    const double block_ms = 0.001 + white * 1e-4 * arguments[0] / arguments[1];
    assert_true(block_ms < 1000); /* a display's watchdog would fire */
    return block_ms;
}

static bool load_spin(Fixture *fixture, int most_turns, GError **error) {
    g_autofree char *text = g_strdup_printf("// @summary Spins\n// @radius 0\n"
                                            "// @integer turns 0 to %d, default 1: Slower\n"
                                            "// @number haste 0.1 to 2, default 1: Faster\n",
                                            most_turns);
    g_autoptr(GBytes) file = g_bytes_new(text, strlen(text));
    SiteFilterOperation *operation = site_filter_operation_new("spin", "spin.cu", file, NULL);
    fixture->gpu->filter_block_ms = spin_ms;
    fixture->site = site_new();
    bool loaded = engine_load_filter(fixture->engine, 0, operation, file, error);
    site_add_filter(fixture->site, (FilterEntry){g_strdup("spin"), operation, NULL});
    return loaded;
}

static void a_site_filter_keeps_to_the_budget_at_its_slowest(void **state G_GNUC_UNUSED) {
    Fixture fixture;
    start(&fixture, 16 * MIB, (EngineOptions){.max_launch_ms = 4});
    assert_true(load_spin(&fixture, 1000, NULL));
    /* Quick runs first, which must not teach the cost model to expect too little. */
    for (int index = 0; index < 3; index++) {
        Request request;
        fixture.gpu->low_priority_rounds = 0;
        submit(&fixture, &request,
               index < 2 ? "op=spin" : "op=convolve:0:bias=255&op=spin:1000:0.1", LARGE);
        assert_int_equal(collect(&request), SUCCEEDED);
    }
    const double longest_ms = engine_status(fixture.engine).longest_launch_ms;
    assert_true(fixture.gpu->low_priority_rounds > 0);
    assert_true(longest_ms > 1 && longest_ms <= 4);
    stop(&fixture);
}

static void a_site_filter_whose_block_passes_the_budget_is_refused(void **state G_GNUC_UNUSED) {
    Fixture fixture;
    g_autoptr(GError) error = NULL;
    start(&fixture, 16 * MIB, (EngineOptions){0});
    assert_false(load_spin(&fixture, 16000000, &error));
    assert_true(g_str_has_prefix(error->message, "spin.cu: spin:turns=1"));
    assert_int_equal(fixture.losses, 0);
    stop(&fixture);
}

static void a_device_lost_in_a_trial_is_reported(void **state G_GNUC_UNUSED) {
    Fixture fixture;
    g_autoptr(GError) error = NULL;
    start(&fixture, 16 * MIB, (EngineOptions){0});
    fixture.gpu->dead = true;
    assert_false(load_spin(&fixture, 1, &error));
    assert_int_equal(error->code, ERROR_DEVICE);
    assert_int_equal(fixture.losses, 1);
    stop(&fixture);
}

static void a_site_filter_has_no_fallback_and_says_why(void **state G_GNUC_UNUSED) {
    Fixture fixture;
    Request request;
    g_autoptr(GError) error = NULL;
    start(&fixture, 16 * MIB, (EngineOptions){0});
    assert_true(load_spin(&fixture, 1, NULL));
    assert_false(prepare(&fixture, &request, "op=resize:4000&op=spin", SMALL, &error));
    g_bytes_unref(request.file);
    assert_int_equal(error->code, ERROR_IMAGE_TOO_LARGE);
    fixture.gpu->dead = true;
    submit(&fixture, &request, "op=spin", SMALL);
    assert_int_equal(collect(&request), ERROR_DEVICE);
    stop(&fixture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_site_filter_keeps_to_the_budget_at_its_slowest),
        cmocka_unit_test(a_site_filter_whose_block_passes_the_budget_is_refused),
        cmocka_unit_test(a_device_lost_in_a_trial_is_reported),
        cmocka_unit_test(a_site_filter_has_no_fallback_and_says_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
