/* The engine against a GPU that is slow, small, or dies. */
#include "base/progress.h"
#include "cpu/cpu.h"
#include "engine/internal.h"
#include "engine/sample_run.h"
#include "pipeline/site.h"
#include "tests/support/fake_gpu.h"
#include "tests/support/sample_animation.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { MIB = 1 << 20, SMALL = 40, LARGE = 700, SUCCEEDED = -1 };

typedef struct {
    Engine *engine;
    FakeGpu *gpu;
    Site *site;
    atomic_int losses;
} Fixture;

typedef struct {
    GBytes *file;
    Job *job;
    atomic_bool done;
} Request;

#define WAIT_UNTIL(condition)                                                                      \
    for (int waited = 0; !(condition); waited++, g_usleep(500))                                    \
    assert_in_range(waited, 0, 120000)

static void count_loss(void *context) {
    ((Fixture *)context)->losses++;
}

/* Fields of `options` that are 0 get roomy values. */
static void start(Fixture *fixture, size_t device_memory, EngineOptions options) {
    *fixture = (Fixture){.gpu = fake_gpu_new(device_memory)};
    options.gpus[options.gpu_count++] = &fixture->gpu->backend;
    options.cpu = cpu_backend_new(2);
    options.threads = 2;
    options.max_pixels = options.max_frames = options.max_total_pixels = UINT32_MAX;
    options.host_memory = options.host_memory ? options.host_memory : (size_t)256 * MIB;
    options.max_queue = options.max_queue ? options.max_queue : 100;
    options.timeout_seconds = options.timeout_seconds > 0 ? options.timeout_seconds : 600;
    options.on_device_lost = count_loss;
    options.context = fixture;
    GError *error = NULL;
    fixture->engine = engine_new(&options, &error);
    if (!fixture->engine)
        fail_msg("%s", error->message);
    fixture->gpu->rounds_started = 0;
}

static void stop(Fixture *fixture) {
    engine_drain(fixture->engine, 600);
    EngineStatus status = engine_status(fixture->engine);
    assert_int_equal(status.job_bytes + status.body_bytes + status.device_bytes, 0);
    assert_int_equal(status.jobs_waiting + status.jobs_running, 0);
    for (int32_t index = 0; index < CODEC_POOL_COUNT; index++)
        assert_int_equal(fixture->engine->codec_pools[index].backlog.microseconds, 0);
    assert_true(executor_backlog_ms(fixture->engine->devices[0]) == 0);
    assert_int_equal(fixture->engine->whole_backlogs[false].microseconds, 0);
    if (!status.device_lost)
        assert_int_equal(status.pool.used, 0);
    site_unref(fixture->site);
    assert_int_equal(fixture->gpu->loaded_filters, 0);
    engine_free(fixture->engine);
}

static void mark_done(void *context) {
    ((Request *)context)->done = true;
}

static bool prepare(Fixture *fixture, Request *request, const char *query, int32_t side,
                    GError **error) {
    *request = (Request){
        .file = sample_file(&(Sample){NULL, FORMAT_JPEG, 3, .type = SAMPLE_U8}, side, NULL)};
    request->job = job_new(fixture->engine, pipeline_parse(query, NULL, 0, fixture->site, NULL),
                           encoded_part(request->file), error);
    return request->job != NULL;
}

static void submit(Fixture *fixture, Request *request, const char *query, int32_t side) {
    assert_true(prepare(fixture, request, query, side, NULL));
    job_submit(request->job, mark_done, request);
}

static const JobOutcome *outcome_of(Request *request) {
    WAIT_UNTIL(request->done);
    return job_outcome(request->job);
}

static const char *filter_place(Request *request) {
    return HARDWARE_NAMES[outcome_of(request)->timings[STAGE_FILTER].hardware];
}

/* Frees the request and returns its error code, or SUCCEEDED. */
static int collect(Request *request) {
    const GError *error = outcome_of(request)->error;
    int code = error ? error->code : SUCCEEDED;
    job_free(request->job);
    g_bytes_unref(request->file);
    return code;
}

static void assert_same_as_alone(Fixture *fixture, Request *request, const char *query,
                                 int32_t side) {
    Request alone;
    assert_null(outcome_of(request)->error);
    submit(fixture, &alone, query, side);
    assert_true(
        g_bytes_equal(outcome_of(request)->results->body, outcome_of(&alone)->results->body));
    collect(&alone);
    collect(request);
}

/* Leaves the one quick lane stuck inside a round. */
static void block_the_lane(Fixture *fixture, Request *blocker) {
    fixture->gpu->paused = true;
    submit(fixture, blocker, "op=blur:1", SMALL);
    WAIT_UNTIL(fixture->gpu->rounds_started > 0);
}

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

static bool never_overdue(const void *owner G_GNUC_UNUSED) {
    return false;
}

static void ignore_decision(void *owner G_GNUC_UNUSED) {}

static void quick_jobs_stay_within_the_pinned_pool(void **state G_GNUC_UNUSED) {
    Admission admission;
    admission_init(&admission, MIB, 100, 10, 1, (AdmissionHooks){never_overdue, ignore_decision});
    Claim claims[4];
    for (int index = 0; index < 4; index++) {
        claims[index] = (Claim){.pinned_input_bytes = 20, .pinned_result_bytes = 20};
        assert_int_equal(admission_enter(&admission, &claims[index], NULL), index < 3);
        assert_int_equal(claims[index].held, index < 2);
    }
    admission_leave(&admission, &claims[0], 0);
    assert_true(claims[2].held && admission_check_room(&admission, NULL));
    claims[0] = (Claim){.pinned_input_bytes = 90, .serial_share = admission.serial_shares};
    assert_true(admission_enter(&admission, &claims[0], NULL) &&
                admission_check_room(&admission, NULL));
    admission_clear(&admission);
}

static void parts_pass_whatever_waits_for_their_whole(void **state G_GNUC_UNUSED) {
    Admission admission;
    admission_init(&admission, 1000, 100, 3, 9, (AdmissionHooks){never_overdue, ignore_decision});
    const Claim whole = {.host_bytes = 200, .is_slow = true, .whole_share = admission.whole_shares};
    Claim first = whole, second = whole, large = {.host_bytes = 900};
    Claim part = {.host_bytes = 500, .is_part = true};
    Claim *const claims[] = {&first, &second, &large, &part};
    for (size_t index = 0; index < G_N_ELEMENTS(claims); index++)
        assert_true(admission_enter(&admission, claims[index], NULL));
    assert_true(first.held && !second.held && !large.held && part.held);
    assert_int_equal(admission_status(&admission).running, 1);
    assert_true(admission_grow(&admission, &first, 300) && !admission_grow(&admission, &first, 1));
    admission_leave(&admission, &part, 0);
    admission_leave(&admission, &first, 0);
    assert_true(large.held);
    admission_leave(&admission, &large, 0);
    assert_true(second.held);
    admission_leave(&admission, &second, 0);
    assert_int_equal(admission.host_used + admission.whole_shares->bytes, 0);
    admission_clear(&admission);
}

static void short_wholes_pass_long_ones(void **state G_GNUC_UNUSED) {
    Admission admission;
    admission_init(&admission, 1000, 100, 9, 1, (AdmissionHooks){never_overdue, ignore_decision});
    Claim claims[3];
    for (int index = 0; index < 3; index++) {
        claims[index] = (Claim){.host_bytes = 9, .whole_share = &admission.whole_shares[index < 2]};
        assert_true(admission_enter(&admission, &claims[index], NULL));
        assert_int_equal(claims[index].held, index != 1);
    }
    admission_clear(&admission);
}

enum { FRAMES = 40 };

static void submit_animation(Fixture *fixture, Request *request, const char *query) {
    *request = (Request){.file = sample_animation(FORMAT_GIF, FRAMES, SMALL)};
    request->job = job_new(fixture->engine, pipeline_parse(query, NULL, 0, NULL, NULL),
                           encoded_part(request->file), NULL);
    assert_non_null(request->job);
    job_submit(request->job, mark_done, request);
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

/* Four of the claims fit their share. */
static void check_serial_share(Claim serial, Claim quick) {
    Admission admission;
    admission_init(&admission, MIB, 100, 10, 1, (AdmissionHooks){never_overdue, ignore_decision});
    static _Alignas(ARENA_ALIGNMENT) uint8_t block[MIB];
    serial.serial_share = admission.serial_shares;
    serial.arena = quick.arena = arena_new(block, MIB);
    Claim claims[5];
    for (int index = 0; index < 5; index++) {
        claims[index] = serial;
        assert_true(admission_enter(&admission, &claims[index], NULL));
        assert_int_equal(claims[index].held, index < 4);
    }
    assert_true(admission_enter(&admission, &quick, NULL) && quick.held);
    assert_int_equal(admission_status(&admission).waiting, 1);
    admission_leave(&admission, &quick, 0);
    for (int index = 0; index < 5; index++) {
        assert_true(claims[index].held);
        admission_leave(&admission, &claims[index], 0);
    }
    assert_int_equal(serial.serial_share->bytes + admission.pinned_results[true], 0);
    arena_free(serial.arena);
    admission_clear(&admission);
}

static void serial_jobs_leave_memory_for_quick_ones(void **state G_GNUC_UNUSED) {
    const Claim quick = {.pinned_result_bytes = 1, .device_bytes = MIB / 8};
    check_serial_share(
        (Claim){.pinned_input_bytes = 2, .pinned_result_bytes = 20, .device_bytes = 1}, quick);
    check_serial_share((Claim){.device_bytes = MIB / 6}, quick);
}

static void submit_png(Fixture *fixture, Request *request, int32_t side) {
    *request = (Request){
        .file = sample_file(&(Sample){NULL, FORMAT_PNG, 3, .type = SAMPLE_U8}, side, NULL)};
    request->job = job_new(fixture->engine, pipeline_parse("op=blur:1", NULL, 0, NULL, NULL),
                           encoded_part(request->file), NULL);
    job_submit(request->job, mark_done, request);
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
        cmocka_unit_test(quick_jobs_stay_within_the_pinned_pool),
        cmocka_unit_test(parts_pass_whatever_waits_for_their_whole),
        cmocka_unit_test(short_wholes_pass_long_ones),
        cmocka_unit_test(frames_share_launches_and_count_as_one_job),
        cmocka_unit_test(an_animation_outlives_its_gpu),
        cmocka_unit_test(an_abandoned_animation_gives_back_its_frames),
        cmocka_unit_test(serial_jobs_leave_memory_for_quick_ones),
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
        cmocka_unit_test(a_site_filter_keeps_to_the_budget_at_its_slowest),
        cmocka_unit_test(a_site_filter_whose_block_passes_the_budget_is_refused),
        cmocka_unit_test(a_device_lost_in_a_trial_is_reported),
        cmocka_unit_test(a_site_filter_has_no_fallback_and_says_why),
        cmocka_unit_test(the_self_test_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
