#include "tests/support/engine_rig.h"

#include "cpu/cpu.h"

static void count_loss(void *context) {
    ((Fixture *)context)->losses++;
}

void start(Fixture *fixture, size_t device_memory, EngineOptions options) {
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

void stop(Fixture *fixture) {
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

static bool prepare_file(Fixture *fixture, Request *request, const char *query, GBytes *file,
                         GError **error) {
    *request = (Request){.file = file};
    request->job = job_new(fixture->engine, pipeline_parse(query, NULL, 0, fixture->site, NULL),
                           encoded_part(file), error);
    return request->job != NULL;
}

void submit_file(Fixture *fixture, Request *request, const char *query, GBytes *file) {
    assert_true(prepare_file(fixture, request, query, file, NULL));
    job_submit(request->job, mark_done, request);
}

static GBytes *sample_jpeg(int32_t side) {
    return sample_file(&(Sample){NULL, FORMAT_JPEG, 3, .type = SAMPLE_U8}, side, NULL);
}

bool prepare(Fixture *fixture, Request *request, const char *query, int32_t side, GError **error) {
    return prepare_file(fixture, request, query, sample_jpeg(side), error);
}

void submit(Fixture *fixture, Request *request, const char *query, int32_t side) {
    submit_file(fixture, request, query, sample_jpeg(side));
}

const JobOutcome *outcome_of(Request *request) {
    WAIT_UNTIL(request->done);
    return job_outcome(request->job);
}

const char *filter_place(Request *request) {
    return HARDWARE_NAMES[outcome_of(request)->timings[STAGE_FILTER].hardware];
}

int collect(Request *request) {
    const GError *error = outcome_of(request)->error;
    int code = error ? error->code : SUCCEEDED;
    job_free(request->job);
    g_bytes_unref(request->file);
    return code;
}

void assert_same_as_alone(Fixture *fixture, Request *request, const char *query, int32_t side) {
    Request alone;
    assert_null(outcome_of(request)->error);
    submit(fixture, &alone, query, side);
    assert_true(
        g_bytes_equal(outcome_of(request)->results->body, outcome_of(&alone)->results->body));
    collect(&alone);
    collect(request);
}

void block_the_lane(Fixture *fixture, Request *blocker) {
    fixture->gpu->paused = true;
    submit(fixture, blocker, "op=blur:1", SMALL);
    WAIT_UNTIL(fixture->gpu->rounds_started > 0);
}
