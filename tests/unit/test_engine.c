/* The engine against a GPU that is slow, small, or dies. */
#include "base/progress.h"
#include "tests/support/engine_rig.h"
#include "tests/support/sample_animation.h"

static void waiting_jobs_share_launches_and_keep_their_own_results(void **state G_GNUC_UNUSED) {
    enum { COUNT = 12 };
    Fixture fixture;
    start(&fixture, 16 * MIB, (EngineOptions){0});
    Request requests[COUNT], blocker, plain;
    block_the_lane(&fixture, &blocker);
    for (int index = 0; index < COUNT; index++)
        submit(&fixture, &requests[index], index % 2 ? "op=blur:2" : "op=emboss", SMALL + index);
    /* This one needs no lane, and is decoded after all but one of the others. */
    submit(&fixture, &plain, "", SMALL);
    assert_int_equal(collect(&plain), SUCCEEDED);
    fixture.gpu->paused = false;
    for (int index = 0; index < COUNT; index++)
        assert_same_as_alone(&fixture, &requests[index], index % 2 ? "op=blur:2" : "op=emboss",
                             SMALL + index);
    assert_in_range(fixture.gpu->largest_batch, COUNT - 1, COUNT);
    collect(&blocker);
    stop(&fixture);
}

static void a_long_job_is_sliced_under_the_budget_at_low_priority(void **state G_GNUC_UNUSED) {
    Fixture fixture;
    start(&fixture, 16 * MIB, (EngineOptions){.max_launch_ms = 2});
    Request request;
    submit(&fixture, &request, "op=motion:15:30", LARGE);
    assert_string_equal(filter_place(&request), "gpu");
    assert_int_equal(collect(&request), SUCCEEDED);
    assert_true(fixture.gpu->low_priority_rounds > 2);
    assert_int_equal(fixture.gpu->low_priority_rounds, fixture.gpu->rounds_started);
    assert_true(engine_status(fixture.engine).longest_launch_ms <= 2);
    stop(&fixture);
}

static void a_ranked_task_that_is_put_back_keeps_its_place(void **state G_GNUC_UNUSED) {
    Task tasks[] = {{.rank = 20}, {.rank = 30}, {.rank = 10}}, *taken[3];
    TaskQueue queue;
    task_queue_init(&queue);
    task_queue_push_ranked(&queue, &tasks[0]);
    task_queue_push_ranked(&queue, &tasks[1]);
    assert_int_equal(task_queue_take(&queue, taken, 1, 0), 1);
    task_queue_push_ranked(&queue, &tasks[2]);
    task_queue_push_ranked(&queue, taken[0]);
    assert_int_equal(task_queue_take(&queue, taken, 3, 0), 3);
    assert_true(taken[0] == &tasks[2] && taken[1] == &tasks[0] && taken[2] == &tasks[1]);
    task_queue_clear(&queue);
}

static void a_job_too_large_for_the_device_runs_on_the_cpu(void **state G_GNUC_UNUSED) {
    Fixture fixture;
    start(&fixture, 2 * MIB, (EngineOptions){0});
    Request request;
    submit(&fixture, &request, "op=blur:1", LARGE);
    assert_string_equal(filter_place(&request), "cpu");
    assert_int_equal(collect(&request), SUCCEEDED);
    assert_int_equal(engine_status(fixture.engine).fallbacks[FALLBACK_DEVICE_MEMORY], 1);
    stop(&fixture);
}

static void jobs_wait_for_memory_while_small_ones_pass(void **state G_GNUC_UNUSED) {
    Fixture fixture;
    start(&fixture, 5 * MIB, (EngineOptions){0});
    fixture.gpu->paused = true;
    Request first, second, small;
    submit(&fixture, &first, "op=blur:1", LARGE);
    submit(&fixture, &second, "op=blur:1", LARGE);
    submit(&fixture, &small, "op=blur:1", SMALL);
    assert_int_equal(engine_status(fixture.engine).jobs_waiting, 1);
    assert_int_equal(engine_status(fixture.engine).jobs_running, 2);
    fixture.gpu->paused = false;
    assert_string_equal(filter_place(&second), "gpu");
    assert_int_equal(collect(&first), SUCCEEDED);
    assert_int_equal(collect(&second), SUCCEEDED);
    assert_int_equal(collect(&small), SUCCEEDED);
    stop(&fixture);
}

enum { FRAMES = 40 };

static void submit_animation(Fixture *fixture, Request *request, const char *query) {
    submit_file(fixture, request, query, sample_animation(FORMAT_GIF, FRAMES, SMALL));
}

/* Leaves a window of its frames waiting for the lane. */
static void block_an_animation(Fixture *fixture, Request *blocker, Request *request) {
    block_the_lane(fixture, blocker);
    submit_animation(fixture, request, "op=blur:1");
    TaskQueue *tasks = &fixture->engine->devices[0]->quick_tasks;
    for (guint waiting = 0; waiting < 2; g_usleep(500)) {
        pthread_mutex_lock(&tasks->lock);
        waiting = tasks->tasks.length;
        pthread_mutex_unlock(&tasks->lock);
    }
}

static void frames_share_launches_and_count_as_one_job(void **state G_GNUC_UNUSED) {
    Fixture fixture;
    Request blocker, request;
    start(&fixture, 16 * MIB, (EngineOptions){.max_queue = 2});
    block_an_animation(&fixture, &blocker, &request);
    assert_int_equal(engine_status(fixture.engine).jobs_running, 2);
    fixture.gpu->paused = false;
    assert_int_equal(outcome_of(&request)->results->frames, FRAMES);
    assert_true(fixture.gpu->largest_batch > 1);
    assert_int_equal(collect(&blocker), SUCCEEDED);
    assert_int_equal(collect(&request), SUCCEEDED);
    assert_int_equal(engine_status(fixture.engine).jobs_succeeded, 2);
    stop(&fixture);
}

static void an_animation_outlives_its_gpu(void **state G_GNUC_UNUSED) {
    Fixture fixture;
    Request sound, blocker, request;
    start(&fixture, 16 * MIB, (EngineOptions){0});
    submit_animation(&fixture, &sound, "op=blur:1");
    assert_null(outcome_of(&sound)->error);
    fixture.gpu->rounds_started = 0;
    block_an_animation(&fixture, &blocker, &request);
    fixture.gpu->dead = true;
    fixture.gpu->paused = false;
    assert_null(outcome_of(&request)->error);
    assert_true(
        g_bytes_equal(outcome_of(&request)->results->body, outcome_of(&sound)->results->body));
    collect(&sound);
    collect(&blocker);
    collect(&request);
    stop(&fixture);
}

static void an_abandoned_animation_gives_back_its_frames(void **state G_GNUC_UNUSED) {
    Fixture fixture;
    Request blocker, request;
    start(&fixture, 16 * MIB, (EngineOptions){0});
    block_an_animation(&fixture, &blocker, &request);
    job_abandon(request.job);
    fixture.gpu->paused = false;
    assert_int_equal(collect(&request), ERROR_DEADLINE);
    collect(&blocker);
    stop(&fixture);
}

static void submit_png(Fixture *fixture, Request *request, int32_t side) {
    submit_file(fixture, request, "op=blur:1",
                sample_file(&(Sample){NULL, FORMAT_PNG, 3, .type = SAMPLE_U8}, side, NULL));
}

static void serial_passes_share_turns_and_delay_no_quick_job(void **state G_GNUC_UNUSED) {
    enum { COUNT = 80 };
    Fixture fixture;
    start(&fixture, 16 * MIB, (EngineOptions){.gpu_decoding = GPU_DECODING_ALWAYS});
    fixture.gpu->backend.runs_codecs = true;
    fixture.gpu->holds_serial_passes = true;
    Request requests[COUNT], quick;
    for (int index = 0; index < COUNT; index++)
        submit_png(&fixture, &requests[index], SMALL);
    WAIT_UNTIL(fixture.gpu->largest_batch == COUNT);
    submit(&fixture, &quick, "op=blur:1", SMALL);
    assert_int_equal(collect(&quick), SUCCEEDED);
    job_abandon(requests[0].job);
    assert_int_equal(collect(&requests[0]), ERROR_DEADLINE);
    assert_false(requests[1].done);
    fixture.gpu->holds_serial_passes = false;
    for (int index = 1; index < COUNT; index++) {
        assert_int_equal(outcome_of(&requests[index])->timings[STAGE_DECODE].hardware,
                         HARDWARE_GPU);
        assert_int_equal(collect(&requests[index]), SUCCEEDED);
    }
    stop(&fixture);
}

static void a_job_in_a_serial_pass_outlives_the_gpu(void **state G_GNUC_UNUSED) {
    Fixture fixture;
    start(&fixture, 16 * MIB, (EngineOptions){.gpu_decoding = GPU_DECODING_ALWAYS});
    fixture.gpu->backend.runs_codecs = true;
    fixture.gpu->holds_serial_passes = true;
    Request request;
    submit_png(&fixture, &request, SMALL);
    WAIT_UNTIL(fixture.gpu->turns > 1);
    fixture.gpu->dead = true;
    assert_string_equal(filter_place(&request), "cpu");
    assert_int_equal(collect(&request), SUCCEEDED);
    stop(&fixture);
}

static void a_job_that_can_never_fit_is_refused_at_once(void **state G_GNUC_UNUSED) {
    Fixture fixture;
    start(&fixture, 16 * MIB, (EngineOptions){.host_memory = 2 * MIB});
    Request request;
    g_autoptr(GError) error = NULL;
    assert_false(prepare(&fixture, &request, "op=blur:1", LARGE, &error));
    assert_int_equal(error->code, ERROR_IMAGE_TOO_LARGE);
    assert_non_null(strstr(error->message, "host-memory"));
    g_bytes_unref(request.file);
    stop(&fixture);
}

static void a_full_queue_and_a_drained_engine_refuse(void **state G_GNUC_UNUSED) {
    Fixture fixture;
    start(&fixture, 16 * MIB, (EngineOptions){.max_queue = 1});
    Request blocker, refused;
    block_the_lane(&fixture, &blocker);
    submit(&fixture, &refused, "op=blur:1", SMALL);
    assert_int_equal(collect(&refused), ERROR_OVERLOADED);
    fixture.gpu->paused = false;
    engine_drain(fixture.engine, 600);
    assert_true(blocker.done);
    assert_int_equal(collect(&blocker), SUCCEEDED);
    submit(&fixture, &refused, "op=blur:1", SMALL);
    assert_int_equal(collect(&refused), ERROR_STOPPING);
    stop(&fixture);
}

static void a_deadline_stops_a_job_between_rounds(void **state G_GNUC_UNUSED) {
    Fixture fixture;
    start(&fixture, 16 * MIB, (EngineOptions){.max_launch_ms = 1, .timeout_seconds = 0.3});
    fixture.gpu->paused = true;
    Request request;
    submit(&fixture, &request, "op=motion:31:30", LARGE);
    g_usleep(G_USEC_PER_SEC * 35 / 100);
    fixture.gpu->paused = false;
    assert_int_equal(collect(&request), ERROR_DEADLINE);
    assert_in_range(fixture.gpu->rounds_started, 0, 1);
    stop(&fixture);
}

static void an_abandoned_job_stops_between_rounds(void **state G_GNUC_UNUSED) {
    Fixture fixture;
    start(&fixture, 16 * MIB, (EngineOptions){.max_launch_ms = 1});
    fixture.gpu->paused = true;
    Request request;
    submit(&fixture, &request, "op=motion:31:30", LARGE);
    WAIT_UNTIL(fixture.gpu->rounds_started > 0);
    job_abandon(request.job);
    fixture.gpu->paused = false;
    assert_int_equal(collect(&request), ERROR_DEADLINE);
    assert_int_equal(fixture.gpu->rounds_started, 1);
    stop(&fixture);
}

static void a_backlog_refuses_only_the_jobs_that_would_wait_for_it(void **state G_GNUC_UNUSED) {
    Fixture fixture;
    start(&fixture, 16 * MIB, (EngineOptions){.max_launch_ms = 1});
    Backlog *backlog = &fixture.engine->devices[0]->long_backlog;
    const Load load = {backlog, (int64_t)200 * G_USEC_PER_SEC};
    load_add(load);
    Request slow, quick;
    submit(&fixture, &slow, "op=motion:31:30", LARGE);
    submit(&fixture, &quick, "op=blur:1", SMALL);
    assert_true(slow.done);
    assert_int_equal(collect(&slow), ERROR_OVERLOADED);
    assert_int_equal(collect(&quick), SUCCEEDED);
    load_remove(load);
    stop(&fixture);
}

static void a_job_goes_to_the_least_busy_gpu_that_holds_it(void **state G_GNUC_UNUSED) {
    Fixture fixture;
    FakeGpu *small_gpu = fake_gpu_new(2 * MIB);
    start(&fixture, 16 * MIB, (EngineOptions){.gpus = {&small_gpu->backend}, .gpu_count = 1});
    Request large, blocker, passing;
    submit(&fixture, &large, "op=blur:1", LARGE);
    assert_string_equal(filter_place(&large), "gpu");
    assert_int_equal(collect(&large), SUCCEEDED);

    small_gpu->paused = true;
    submit(&fixture, &blocker, "op=blur:1", SMALL);
    submit(&fixture, &passing, "op=blur:1", SMALL);
    assert_int_equal(collect(&passing), SUCCEEDED);
    assert_false(blocker.done);
    small_gpu->paused = false;
    assert_int_equal(collect(&blocker), SUCCEEDED);
    stop(&fixture);
}

static void a_stuck_lane_is_found_and_an_idle_one_is_not(void **state G_GNUC_UNUSED) {
    Fixture fixture;
    start(&fixture, 16 * MIB, (EngineOptions){0});
    assert_null(progress_find_overdue(INT64_MAX));
    Request blocker;
    block_the_lane(&fixture, &blocker);
    assert_string_equal(progress_find_overdue(g_get_monotonic_time() + 1), "a GPU lane");
    fixture.gpu->paused = false;
    collect(&blocker);
    WAIT_UNTIL(!progress_find_overdue(INT64_MAX));
    stop(&fixture);
}

static void accepted_work_survives_a_dead_device(void **state G_GNUC_UNUSED) {
    Fixture fixture;
    start(&fixture, 16 * MIB, (EngineOptions){0});
    Request before, blocker, waiting;
    submit(&fixture, &before, "op=blur:1", SMALL);
    assert_string_equal(filter_place(&before), "gpu");
    fixture.gpu->rounds_started = 0;
    block_the_lane(&fixture, &blocker);
    submit(&fixture, &waiting, "op=emboss", SMALL);
    fixture.gpu->dead = true;
    fixture.gpu->paused = false;

    assert_string_equal(filter_place(&blocker), "cpu");
    assert_true(
        g_bytes_equal(outcome_of(&blocker)->results->body, outcome_of(&before)->results->body));
    assert_same_as_alone(&fixture, &waiting, "op=emboss", SMALL);
    assert_int_equal(fixture.losses, 1);
    assert_int_equal(fixture.gpu->rounds_after_death, 0);
    assert_true(engine_status(fixture.engine).device_lost);
    collect(&before);
    collect(&blocker);
    stop(&fixture);
}

static void the_self_test_passes(void **state G_GNUC_UNUSED) {
    Fixture fixture;
    start(&fixture, 16 * MIB, (EngineOptions){0});
    g_autoptr(GError) error = NULL;
    if (!engine_self_test(fixture.engine, &error))
        fail_msg("%s", error->message);
    stop(&fixture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waiting_jobs_share_launches_and_keep_their_own_results),
        cmocka_unit_test(a_long_job_is_sliced_under_the_budget_at_low_priority),
        cmocka_unit_test(a_ranked_task_that_is_put_back_keeps_its_place),
        cmocka_unit_test(a_job_too_large_for_the_device_runs_on_the_cpu),
        cmocka_unit_test(jobs_wait_for_memory_while_small_ones_pass),
        cmocka_unit_test(frames_share_launches_and_count_as_one_job),
        cmocka_unit_test(an_animation_outlives_its_gpu),
        cmocka_unit_test(an_abandoned_animation_gives_back_its_frames),
        cmocka_unit_test(serial_passes_share_turns_and_delay_no_quick_job),
        cmocka_unit_test(a_job_in_a_serial_pass_outlives_the_gpu),
        cmocka_unit_test(a_job_that_can_never_fit_is_refused_at_once),
        cmocka_unit_test(a_full_queue_and_a_drained_engine_refuse),
        cmocka_unit_test(a_deadline_stops_a_job_between_rounds),
        cmocka_unit_test(an_abandoned_job_stops_between_rounds),
        cmocka_unit_test(a_backlog_refuses_only_the_jobs_that_would_wait_for_it),
        cmocka_unit_test(a_job_goes_to_the_least_busy_gpu_that_holds_it),
        cmocka_unit_test(a_stuck_lane_is_found_and_an_idle_one_is_not),
        cmocka_unit_test(accepted_work_survives_a_dead_device),
        cmocka_unit_test(the_self_test_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
