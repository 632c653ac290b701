#include "executor/packer.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { GRAPHS = 20, VARIANTS = 4, BUDGET_MS = 10 };

/* Work is in milliseconds. The second pass is cheap unless its data is bad. */
enum { CYCLES_PER_MS = 8 };

static void describe(const Step *step, StepWork *work) {
    uint32_t units = (uint32_t)step->source.width;
    if (step->primitive == PRIMITIVE_PNG_DECODE) {
        *work = (StepWork){
            .pass_count = 2,
            .passes = {{0, units, .unit_work = 1, .serial = SERIAL_JPEG_WALK, .resident_units = 4},
                       {1, 1, .unit_work = 1}}};
        return;
    }
    *work = (StepWork){.pass_count = 2,
                       .passes = {{step->source.height % (VARIANTS - 1), units, .unit_work = 0.25f},
                                  {VARIANTS - 1, units, 0.001f, .worst_unit_work = CYCLES_PER_MS}}};
}

static const Backend BACKEND = {.variant_count = VARIANTS,
                                .work_per_ms = 1,
                                .cycles_per_ms = CYCLES_PER_MS,
                                .describe = describe};

static Graph *graph_of(Primitive primitive, int32_t units, int32_t variant) {
    Graph *graph = graph_new();
    Image shape = image_planar(units, variant + VARIANTS - 1, 1, SAMPLE_U8);
    View source = graph_add_image(graph, SPACE_WORKSPACE, shape);
    graph_add_step(graph, &(Step){.primitive = primitive}, source,
                   graph_add_image(graph, SPACE_WORKSPACE, shape), NULL);
    graph_lay_out(graph, &BACKEND);
    return graph;
}

/* `done` counts each graph's units through both passes. */
static void check_round(const Round *round, const Cursor *cursors, uint32_t *done) {
    double predicted_ms = 0;
    for (const Launch *launch = round->launches; launch < round->launches + round->launch_count;
         launch++) {
        uint32_t units = 0;
        for (const Slice *slice = launch->slices; slice < launch->slices + launch->slice_count;
             slice++) {
            uint32_t *count = &done[round->owners[slice - round->slices] - cursors];
            assert_int_equal(*count, (uint32_t)(slice->pass * slice->step->source.width) +
                                         slice->first_unit);
            *count += slice->unit_count;
            units += slice->unit_count;
        }
        if (launch->variant == VARIANTS - 1)
            assert_in_range(units, 1, BUDGET_MS);
        predicted_ms += launch->work;
    }
    assert_true(predicted_ms <= BUDGET_MS);
}

static void every_unit_runs_once_in_order_and_within_the_budget(void **state G_GNUC_UNUSED) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    CostModel *model = cost_model_new(&BACKEND, BUDGET_MS);
    Graph *graphs[GRAPHS];
    Cursor cursors[GRAPHS], *pointers[GRAPHS];
    uint32_t done[GRAPHS] = {0};
    for (int index = 0; index < GRAPHS; index++) {
        graphs[index] =
            graph_of(PRIMITIVE_MAP, g_rand_int_range(random, 1, index % 4 ? 5 : 300), index);
        cursors[index] = cursor_start(graphs[index]);
        pointers[index] = &cursors[index];
    }
    g_autofree Round *round = g_new(Round, 1);
    do {
        pack_round(round, pointers, GRAPHS, model, BUDGET_MS);
        check_round(round, cursors, done);
    } while (round->launch_count > 0);
    for (int index = 0; index < GRAPHS; index++) {
        assert_int_equal(done[index], 2 * graph_step(graphs[index], 0)->source.width);
        graph_free(graphs[index]);
    }
    cost_model_free(model);
}

static void a_budget_below_one_unit_still_makes_progress(void **state G_GNUC_UNUSED) {
    CostModel *model = cost_model_new(&BACKEND, 1e-6);
    g_autoptr(Graph) graph = graph_of(PRIMITIVE_MAP, 3, 0);
    Cursor cursor = cursor_start(graph);
    g_autofree Round *round = g_new(Round, 1);
    for (int unit = 0; unit < 6; unit++) {
        pack_round(round, (Cursor *[]){&cursor}, 1, model, 1e-6);
        assert_int_equal(round->slice_count, 1);
    }
    assert_true(cursor_finished(&cursor));
    cost_model_free(model);
}

static void long_units_leave_room_for_their_last_wave(void **state G_GNUC_UNUSED) {
    static const struct {
        double budget_ms;
        uint32_t units;
    } CASES[] = {{10.1, 24}, {2.1, 4}, {1, 1}};
    g_autoptr(Graph) graph = graph_of(PRIMITIVE_MAP, 100, 0);
    g_autofree Round *round = g_new(Round, 1);
    for (size_t index = 0; index < G_N_ELEMENTS(CASES); index++) {
        CostModel *model = cost_model_new(&BACKEND, CASES[index].budget_ms);
        Cursor cursor = cursor_start(graph);
        pack_round(round, (Cursor *[]){&cursor}, 1, model, CASES[index].budget_ms);
        assert_int_equal(round->slices->unit_count, CASES[index].units);
        cost_model_free(model);
    }
}

/* Their rate is measured one at a time, so they seem to take the whole device for that long. */
static void lone_long_units_share_a_launch(void **state G_GNUC_UNUSED) {
    Backend wide = BACKEND;
    wide.device.processors = GRAPHS;
    CostModel *model = cost_model_new(&wide, BUDGET_MS);
    g_autoptr(Graph) graph = graph_of(PRIMITIVE_MAP, 1, 0);
    Cursor cursors[GRAPHS], *pointers[GRAPHS];
    for (int index = 0; index < GRAPHS; index++) {
        cursors[index] = cursor_start(graph);
        pointers[index] = &cursors[index];
    }
    g_autofree Round *round = g_new(Round, 1);
    pack_round(round, pointers, GRAPHS, model, BUDGET_MS);
    assert_int_equal(round->launches->slice_count, GRAPHS);
    cost_model_free(model);
}

/* On this device, a launch lasts a unit's time for each wave, however few units a wave has. For a
 * while, something else slows it down. */
static void units_near_the_budget_keep_the_processors_busy(void **state G_GNUC_UNUSED) {
    enum { PROCESSORS = 32, WAVES = 500, SLOW_FROM = 50, SLOW_UNTIL = 80 };
    Backend wide = BACKEND;
    wide.hardware = HARDWARE_GPU;
    wide.variants = (Variant[VARIANTS]){0};
    wide.device.processors = PROCESSORS;
    g_autoptr(Graph) graph = graph_of(PRIMITIVE_MAP, PROCESSORS * WAVES, 0);
    g_autofree Round *round = g_new(Round, 1);
    for (int wave_ms = 1; wave_ms <= BUDGET_MS; wave_ms++) {
        CostModel *model = cost_model_new(&wide, BUDGET_MS);
        Cursor cursor = cursor_start(graph);
        int waves = 0;
        while (cursor.pass == 0) {
            pack_round(round, (Cursor *[]){&cursor}, 1, model, BUDGET_MS);
            const int more = divide_up((int32_t)round->slices->unit_count, PROCESSORS);
            const bool is_slowed = waves >= SLOW_FROM && waves < SLOW_UNTIL;
            round->launches->elapsed_ms = more * wave_ms * (is_slowed ? 4 : 1);
            cost_model_observe(model, round->launches);
            waves += more;
        }
        assert_in_range(waves, WAVES, 2 * WAVES);
        cost_model_free(model);
    }
}

/* The budget holds three waves of a turn, of four units each. */
static void a_serial_pass_repeats_until_it_is_finished(void **state G_GNUC_UNUSED) {
    CostModel *model = cost_model_new(&BACKEND, BUDGET_MS);
    g_autoptr(Graph) graph = graph_of(PRIMITIVE_PNG_DECODE, 5, 0);
    Cursor cursors[] = {cursor_start(graph), cursor_start(graph), cursor_start(graph)};
    Cursor *pointers[] = {&cursors[0], &cursors[1], &cursors[2]};
    g_autofree Round *round = g_new(Round, 1);
    pack_round(round, pointers, 3, model, BUDGET_MS);
    assert_int_equal(round->slice_count, 2);
    assert_int_equal(round->slices->unit_count, 5);
    assert_int_equal(round->slices->turn->cycles, 2);
    round->slices->turn->is_unfinished = true;
    round_finish(round);
    assert_true(cursor_serial(&cursors[0]) && !cursor_serial(&cursors[1]) &&
                cursor_serial(&cursors[2]));

    pack_round(round, pointers, 3, model, BUDGET_MS);
    assert_true(round->slice_count == 1 && !round->slices->turn && cursor_finished(&cursors[1]));
    pack_round(round, pointers, 3, model, BUDGET_MS);
    assert_true(round->owners[0] == &cursors[0] && round->owners[1] == &cursors[2]);
    for (uint32_t turn = 0; turn < 4; turn++) {
        assert_int_equal(round->slices->turn->cycles, MIN(4U << turn, 16));
        pack_round(round, pointers, 3, model, BUDGET_MS);
    }
    cost_model_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_unit_runs_once_in_order_and_within_the_budget),
        cmocka_unit_test(a_serial_pass_repeats_until_it_is_finished),
        cmocka_unit_test(a_budget_below_one_unit_still_makes_progress),
        cmocka_unit_test(long_units_leave_room_for_their_last_wave),
        cmocka_unit_test(lone_long_units_share_a_launch),
        cmocka_unit_test(units_near_the_budget_keep_the_processors_busy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
