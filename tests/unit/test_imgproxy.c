/* imgproxy's URLs, from a path to a plan. Nothing is fetched. */
#include "imgproxy/url.h"
#include "plan/plan.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define KEYS "sign-key = 736563726574\nsign-salt = 68656C6C6F\n"
#define SIGNED "/rs:fill:300:400:0/g:sm/aHR0cDovL2V4YW1w/bGUuY29tL2ltYWdl/cy9jdXJpb3NpdHku/anBn.png"
#define SIGNATURE "oKfUtW34Dvo2BGQehJFR4Nr0_rIjOtdtzJ3QFsUcXH8"

enum { NOW = 1000, ACCEPTED = -1 };

static const ImageHeader PHOTOGRAPH = {FORMAT_JPEG, 4032, 3024, 3, 1, .orientation = 1};

static Dialect *try_with_signer(const char *file, Signer *signer, GError **error) {
    g_autoptr(Settings) settings = settings_new();
    settings->config = g_strdup("prismd.conf");
    return settings_parse_file(settings, file, strlen(file), error) &&
                   signer_load(signer, settings, error)
               ? dialect_load(settings, error)
               : NULL;
}

static Dialect *try_dialect(const char *file, GError **error) {
    g_auto(Signer) signer = {0};
    return try_with_signer(file, &signer, error);
}

static ParsedUrl *try_url(const char *file, const char *path, Hints hints, GError **error) {
    g_auto(Signer) signer = {0};
    g_autoptr(Dialect) dialect = try_with_signer(file, &signer, NULL);
    assert_non_null(dialect);
    return imgproxy_url_parse(dialect, &signer, path, hints, NOW, error);
}

static int verdict(const char *file, const char *path) {
    g_autoptr(GError) error = NULL;
    g_autoptr(ParsedUrl) url = try_url(file, path, (Hints){0}, &error);
    return url ? ACCEPTED : error->code;
}

static ParsedUrl *link_for(const char *file, const char *options, Hints hints) {
    g_autofree char *path = g_strconcat("/-/", options, *options ? "/" : "", "plain/a", NULL);
    g_autoptr(GError) error = NULL;
    ParsedUrl *url = try_url(file, path, hints, &error);
    if (!url)
        fail_msg("%s: %s", options, error->message);
    return url;
}

static void describe(const Step *step G_GNUC_UNUSED, StepWork *work) {
    *work = (StepWork){.pass_count = 1, .passes = {{.units = 1}}};
}

static Plan *plan_on_device(const Pipeline *pipeline, const ImageHeader *header, GError **error) {
    static uint8_t memory;
    static const Backend DEVICE = {.describe = describe, .memory = &memory};
    return plan_new(pipeline, &(Input){.header = *header}, 1,
                    &(PlanOptions){&DEVICE, 1 << 28, .encode = true}, error);
}

static PlanResult result_of(const ParsedUrl *url, const ImageHeader *header) {
    g_autoptr(Pipeline) pipeline = NULL;
    imgproxy_url_pipeline(url, header, NULL, &pipeline, NULL);
    assert_non_null(pipeline);
    g_autoptr(Plan) plan = plan_on_device(pipeline, header, NULL);
    assert_non_null(plan);
    return plan->results[0];
}

static void the_documented_signature_verifies(void **state G_GNUC_UNUSED) {
    g_autoptr(ParsedUrl) url = try_url(KEYS, "/" SIGNATURE SIGNED, (Hints){0}, NULL);
    assert_non_null(url);
    assert_string_equal(url->source, "http://example.com/images/curiosity.jpg");
    assert_int_equal(url->options.format, FORMAT_PNG);
    assert_int_equal(url->options.processing.position.anchor, ANCHOR_SMART);
}

static void any_changed_character_is_refused(void **state G_GNUC_UNUSED) {
    for (size_t index = 1; index < strlen("/" SIGNATURE SIGNED); index++) {
        char path[] = "/" SIGNATURE SIGNED;
        path[index] = path[index] == '9' ? 'x' : '9';
        assert_int_equal(verdict(KEYS, path), ERROR_FORBIDDEN_URL);
    }
}

static void signatures_follow_the_settings(void **state G_GNUC_UNUSED) {
    static const struct {
        const char *file, *path;
        int verdict;
    } CASES[] = {
        {KEYS, "/" SIGNATURE SIGNED "?v=2", ACCEPTED},
        {KEYS, "/insecure" SIGNED, ERROR_FORBIDDEN_URL},
        {KEYS, "/oKfUtW34Dvo" SIGNED, ERROR_FORBIDDEN_URL},
        {KEYS "sign-size = 8", "/oKfUtW34Dvo" SIGNED, ACCEPTED},
        {KEYS "sign-size = 8", "/" SIGNATURE SIGNED, ERROR_FORBIDDEN_URL},
        {KEYS "sign-trusted = one, two", "/two" SIGNED, ACCEPTED},
        {KEYS "sign-trusted = one, two", "/tw" SIGNED, ERROR_FORBIDDEN_URL},
        {KEYS "sign-trusted = one, two", "/" SIGNED, ERROR_NOT_FOUND},
        {"sign-key = 00, 736563726574\nsign-salt = 11,68656c6c6f", "/" SIGNATURE SIGNED, ACCEPTED},
        {"sign-key = 736563726574,00\nsign-salt = 11,68656c6c6f", "/" SIGNATURE SIGNED,
         ERROR_FORBIDDEN_URL},
        {"", "/insecure" SIGNED, ACCEPTED},
        {"", SIGNED, ERROR_FORBIDDEN_URL},
        {KEYS,
         "/" SIGNATURE "/rs%3Afill%3A300:400:0/g%3Asm/aHR0cDovL2V4YW1w/bGUuY29tL2ltYWdl/"
         "cy9jdXJpb3NpdHku/anBn.png",
         ACCEPTED},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(CASES); index++) {
        if (verdict(CASES[index].file, CASES[index].path) != CASES[index].verdict)
            fail_msg("case %zu", index);
    }
}

static void sources_are_decoded_and_rewritten(void **state G_GNUC_UNUSED) {
    static const char *const CASES[][3] = {
        {"", "/-/plain/local:///a%20b+c%40%252F.jpg@png", "local:///a b+c@%2F.jpg"},
        {"", "/-/plain/local:/a.jpg@", "local:///a.jpg"},
        {"", "/-/w:1/plain/s3:/bucket/a%3A.jpg", "s3://bucket/a:.jpg"},
        {"", "/-/bG9jYWw6/Ly8vfn5-Pz8_YQ==.webp", "local:///~~~???a"},
        {"imgproxy-file-names = on", "/-/YS5qcGc.png/my.photo.png", "a.jpg"},
        {"imgproxy-base-url = local:///in/", "/-/plain/a.jpg", "local:///in/a.jpg"},
        {"imgproxy-base-url = local:///in/", "/-/plain/local:///in/a.jpg", "local:///in/a.jpg"},
        {"imgproxy-replace = m.y://*/*/=s3://${2}/$1/\\; z=y", "/-/plain/m.y://a/b/c",
         "s3://b/a/\\c"},
        {"imgproxy-replace = m.y://=s3://", "/-/plain/may://m.y://", "may://m.y://"},
        {"imgproxy-separator = ~", "/-/rs~fit~9/plain/local:///a", "local:///a"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(CASES); index++) {
        g_autoptr(ParsedUrl) url = try_url(CASES[index][0], CASES[index][1], (Hints){0}, NULL);
        assert_non_null(url);
        assert_string_equal(url->source, CASES[index][2]);
    }
}

static void bad_paths_name_their_cause(void **state G_GNUC_UNUSED) {
    static const char *const CASES[][2] = {
        {"/-", "too short"},
        {"/-/w:1", "source is missing"},
        {"/-/plain/", "source is missing"},
        {"/-/fill/300/400/plain/a", "old form"},
        {"/-/plain/a@b@png", "%40"},
        {"/-/plain/a%2", "percent"},
        {"/-/plain/a%00", "percent"},
        {"/-/YQ.b.png", "no format"},
        {"/-/YQ*", "base64url"},
        {"/-/YQBi", "base64url"},
        {"/-/w:-1/YQ", "width takes"},
        {"/-/w:/YQ", "width takes"},
        {"/-/w:1:2/YQ", "width takes"},
        {"/-/w:1.5/YQ", "width takes"},
        {"/-/dpr:nan/YQ", "dpr takes"},
        {"/-/z:0/YQ", "zoom takes"},
        {"/-/rot:45/YQ", "multiple of 90"},
        {"/-/g:sm:1/YQ", "gravity takes"},
        {"/-/g:fp:0.5/YQ", "gravity takes"},
        {"/-/g:fp:2:0/YQ", "gravity takes"},
        {"/-/g:re/YQ", "gravity takes"},
        {"/-/ex:1:sm/YQ", "extend takes"},
        {"/-/wm:1:fp:0:0/YQ", "watermark takes"},
        {"/-/bg:1:2/YQ", "background takes"},
        {"/-/bg:ffff/YQ", "background takes"},
        {"/-/q:101/YQ", "quality takes"},
        {"/-/fq:png/YQ", "pairs"},
        {"/-/skp:doc/YQ", "formats"},
        {"/-/br:10/YQ", "unknown option \"br\""},
        {"/-/pr:x/YQ", "unknown preset \"x\""},
        {"/-/exp:999/YQ", "expired 1 s ago"},
        {"/-/mrd:9/YQ", "imgproxy-allow-limits"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(CASES); index++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(ParsedUrl) url = try_url("", CASES[index][0], (Hints){0}, &error);
        if (url || !strstr(error->message, CASES[index][1]))
            fail_msg("%s: %s", CASES[index][0], url ? "accepted" : error->message);
    }
}

static void bad_settings_name_their_cause_and_no_secret(void **state G_GNUC_UNUSED) {
    static const char *const CASES[][2] = {
        {"sign-key = c0ffee1\nsign-salt = 00", "sign-key: entry 1"},
        {"sign-key = 00\nsign-salt = 00,c0ffeez0", "sign-salt: entry 2"},
        {"sign-key = c0ffee", "a salt for each key"},
        {"sign-key: c0ffee", "name = value"},
        {"sign-key = ,\nsign-salt = ,", "empty"},
        {"sign-trusted = c0ffee", "set sign-key"},
        {"sign-key = c0ffee\nsign-key-file = a", "keep one"},
        {"imgproxy-prefix = /a?", "path such as"},
        {"imgproxy-replace = a=b;c", "rule 2"},
        {"imgproxy-auto-formats = jxl", "webp, avif"},
        {"imgproxy-output = op=invert", "takes optimize"},
        {"imgproxy-output = effort=0", "effort"},
        {"imgproxy-output = quality=50", "keys for one format"},
        {"imgproxy-output = png.quality=50", "Use png.progressive"},
        {"imgproxy-separator = /", "punctuation"},
        {"[imgproxy-presets]\n\na = w:x", "line 3: width takes"},
        {"[imgproxy-presets]\na = pr:b", "unknown preset"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(CASES); index++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Dialect) dialect = try_dialect(CASES[index][0], &error);
        if (dialect || !strstr(error->message, CASES[index][1]) || strstr(error->message, "c0ffee"))
            fail_msg("%s: %s", CASES[index][0], dialect ? "accepted" : error->message);
    }
}

#define PRESETS                                                                                    \
    "[imgproxy-presets]\ndefault = h:900\nsmall = w:100/pr:tall\ntall = h:30/pr:small/mrd:99\n"

/* Each size is worked out from imgproxy's rules, for an image of 400x300. */
static void sizes_are_imgproxys(void **state G_GNUC_UNUSED) {
    static const struct {
        const char *file, *options;
        int32_t width, height;
    } CASES[] = {
        {"", "", 400, 300},
        {"", "rs::102", 102, 77},
        {"", "rs::800:::t", 800, 300},
        {"", "w:800/el:true", 800, 600},
        {"", "w:800/el:yes", 400, 300},
        {"", "rs:force:100", 100, 300},
        {"", "rs:fill:100:100", 100, 100},
        {"", "rs:fill:800:100", 400, 100},
        {"", "rs:fill-down:800:100", 400, 50},
        {"", "rs:auto:100:100", 100, 100},
        {"", "rs:auto:100:101", 100, 75},
        {"", "w:100/dpr:2/pd:1:2", 208, 154},
        {"", "w:200/dpr:4/pd::::3", 406, 300},
        {"", "w:100/z:2/pd:5", 210, 160},
        {"", "w:100/mh:150", 100, 150},
        {"", "s:100:100/exar:1", 100, 100},
        {"", "s:800:800/exar:1", 400, 400},
        {"", "c:0.5:100/rot:-90", 150, 100},
        {"", "z:0.0001", 1, 1},
        {"", "w:2147483647/exp:1000/wm:0.5::::0/bl:0/q:0", 400, 300},
        {"", "rs:force:20000:2:1/f:webp", 16383, 2},
        {"imgproxy-allow-limits = 1", "pd:50/mrd:250", 250, 200},
        {PRESETS, "el:1", 1200, 900},
        {PRESETS, "pr:small", 40, 30},
        {PRESETS, "pr:small/h:0", 99, 74},
        {"imgproxy-only-presets = 1\n" PRESETS, "tall:default", 99, 74},
    };
    const ImageHeader header = {FORMAT_PNG, 400, 300, 3, 1, .orientation = 1};
    for (size_t index = 0; index < G_N_ELEMENTS(CASES); index++) {
        if (strstr(CASES[index].options, "webp") && !format_can_write(FORMAT_WEBP))
            continue;
        g_autoptr(ParsedUrl) url = link_for(CASES[index].file, CASES[index].options, (Hints){0});
        const PlanResult result = result_of(url, &header);
        if (result.width != CASES[index].width || result.height != CASES[index].height)
            fail_msg("%s gives %dx%d", CASES[index].options, result.width, result.height);
    }
}

static void hints_come_before_options(void **state G_GNUC_UNUSED) {
    const Hints hints = {.dpr = "2", .width = "300"};
    g_autoptr(ParsedUrl) hinted = link_for("imgproxy-client-hints = 1", "", hints);
    g_autoptr(ParsedUrl) overridden = link_for("imgproxy-client-hints = 1", "w:100", hints);
    g_autoptr(ParsedUrl) ignored = link_for("", "", hints);
    assert_int_equal(result_of(hinted, &PHOTOGRAPH).width, 300);
    assert_int_equal(result_of(overridden, &PHOTOGRAPH).width, 200);
    assert_int_equal(result_of(ignored, &PHOTOGRAPH).width, 4032);
}

static void a_thumbnail_takes_the_usual_steps(void **state G_GNUC_UNUSED) {
    g_autoptr(ParsedUrl) url = link_for("", "rs:fit:512:512", (Hints){0});
    g_autoptr(Pipeline) usual = pipeline_parse("op=thumbnail:512", NULL, 0, NULL, NULL);
    for (ImageHeader header = PHOTOGRAPH; header.orientation <= 8; header.orientation++) {
        g_autoptr(Pipeline) pipeline = NULL;
        imgproxy_url_pipeline(url, &header, NULL, &pipeline, NULL);
        g_autoptr(Plan) plan = plan_on_device(pipeline, &header, NULL);
        g_autoptr(Plan) expected = plan_on_device(usual, &header, NULL);
        assert_int_equal(plan->inputs->reduction, 2);
        assert_int_equal(plan->inputs->reduction, expected->inputs->reduction);
        assert_true(plan->results[0].encoded);
        assert_int_equal(graph_step_count(plan->graph), graph_step_count(expected->graph));
        for (int32_t index = 0; index < graph_step_count(plan->graph); index++) {
            const Step *step = graph_step(plan->graph, index),
                       *other = graph_step(expected->graph, index);
            assert_int_equal(step->primitive, other->primitive);
            if (step->primitive != PRIMITIVE_DELIVER)
                assert_int_equal(step->source.width, other->source.width);
        }
    }
}

static void huge_results_are_refused(void **state G_GNUC_UNUSED) {
    static const char *const CASES[] = {"w:2147483647/el:1",  "pd:2147483647",
                                        "z:1e6/dpr:1e6/el:1", "s:70000:9:0:1",
                                        "mw:99999",           "rs:force:2147483647:1/exar:1/ex:1"};
    for (size_t index = 0; index < G_N_ELEMENTS(CASES); index++) {
        g_autoptr(ParsedUrl) url = link_for("", CASES[index], (Hints){0});
        g_autoptr(Pipeline) pipeline = NULL;
        imgproxy_url_pipeline(url, &PHOTOGRAPH, NULL, &pipeline, NULL);
        g_autoptr(GError) error = NULL;
        g_autoptr(Plan) plan = plan_on_device(pipeline, &PHOTOGRAPH, &error);
        if (plan || error->code != ERROR_IMAGE_TOO_LARGE)
            fail_msg("%s", CASES[index]);
    }
}

static void every_sigma_has_weights(void **state G_GNUC_UNUSED) {
    for (int32_t step = 0; step <= 120; step++) {
        const double sigma = 300 * pow(0.94, step);
        const ImageHeader header = {FORMAT_PNG,      9, 9, 3 + step % 2, 1 + step / 2 % 2,
                                    .orientation = 1};
        g_autofree char *options = g_strdup_printf("bl:%f/sh:%f", sigma, sigma);
        g_autoptr(ParsedUrl) url = link_for("", options, (Hints){0});
        g_autoptr(Pipeline) pipeline = NULL;
        imgproxy_url_pipeline(url, &header, NULL, &pipeline, NULL);
        g_autoptr(Plan) plan = plan_on_device(pipeline, &header, NULL);
        int32_t filters = 0;
        for (int32_t index = 0; index < graph_step_count(plan->graph); index++)
            filters += graph_step(plan->graph, index)->primitive == PRIMITIVE_SEPARABLE;
        assert_int_equal(filters, (sigma > 0.558) + (sigma > 0.466));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_documented_signature_verifies),
        cmocka_unit_test(any_changed_character_is_refused),
        cmocka_unit_test(signatures_follow_the_settings),
        cmocka_unit_test(sources_are_decoded_and_rewritten),
        cmocka_unit_test(bad_paths_name_their_cause),
        cmocka_unit_test(bad_settings_name_their_cause_and_no_secret),
        cmocka_unit_test(sizes_are_imgproxys),
        cmocka_unit_test(hints_come_before_options),
        cmocka_unit_test(a_thumbnail_takes_the_usual_steps),
        cmocka_unit_test(every_sigma_has_weights),
        cmocka_unit_test(huge_results_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
