/* The two forms of a pipeline, presets, and the reference page. */
#include "base/suggest.h"
#include "pipeline/parsed.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

static int add_presets(void **state) {
    Site *site = *state = site_new();
    return !site_add_preset(site, "soft", " op=convolve:1,2,1:sum&format=png&quality=50\r\n",
                            NULL) ||
           !site_add_preset(site, "grey", "\xef\xbb\xbf {\"ops\":[{\"op\":\"grayscale\"}]}", NULL);
}

static int free_presets(void **state) {
    site_unref(*state);
    return 0;
}

static Pipeline *parse(const char *text, const Site *site, GError **error) {
    bool is_json = strchr("{[\xef", *text) && *text;
    return is_json ? pipeline_parse(NULL, text, strlen(text), site, error)
                   : pipeline_parse(text, NULL, 0, site, error);
}

static void spell_values(GString *text, Arguments arguments, const Value *values) {
    for (int32_t i = 0; i < arguments.count; i++) {
        if (arguments.items[i].type != ARGUMENT_KERNEL) {
            g_string_append_printf(text, " %d/%a", values[i].keyword, values[i].number);
            continue;
        }
        const Kernel *kernel = values[i].kernel;
        g_string_append_printf(text, " %dx%d", kernel->width, kernel->height);
        for (int32_t j = 0; j < kernel->width * kernel->height; j++)
            g_string_append_printf(text, ",%g", kernel->weights[j]);
    }
}

/* Everything that the text comes to, in one string. */
static char *meaning(const char *source, const Site *site) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Pipeline) pipeline = parse(source, site, &error);
    if (!pipeline) {
        fail_msg("%s: %s", source, error->message);
        return NULL;
    }
    GString *text = g_string_new(NULL);
    for (int32_t i = 0; i < pipeline->call_count; i++) {
        const Call *call = &pipeline->calls[i];
        g_string_append(text, call->operation->name);
        spell_values(text, call->operation->arguments, call->values);
    }
    spell_values(text, OUTPUT_KEYS, pipeline->output);
    return g_string_free(text, FALSE);
}

static void spellings_of_one_pipeline_agree(void **state) {
    static const char *const PAIRS[][2] = {
        {"op=sharpen", "op=sharpen:1:1:0:nearest"},
        {"op=sharpen::2", "op=sharpen:amount=2"},
        {"op=blur:2:wrap", "&OP=Blur%3A+Sigma+=+2+:BORDER=Wrap:&"},
        {"op=convolve:1e+06,2.E+1:1e+06", "op=convolve:1000000,+20:1000000"},
        {"op=convolve:1,2/3,4:SUM:flip=1",
         "{\"ops\":[{\"kernel\":[[1,2],[3,4]],\"Op\":\"convolve\",\"divisor\":\"sum\","
         "\"flip\":true,\"bias\":null}]}"},
        {"op=convolve:1,2,3", "{\"ops\":[{\"op\":\"convolve\",\"kernel\":[1,2,3]}]}"},
        {"op=box:3&subsampling=444",
         "\xef\xbb\xbf{\"ops\":[\"box:3\"],\r\n\"subsampling\":444}\r\n"},
        {"op=convolve:1000&quality=7",
         "quality=7&pipeline={\"ops\":[{\"op\":\"convolve\",\"kernel\":[1e+03]}],\"quality\":9}"},
        {"op=pad:10:right=001122", "op=pad:10:1122"},
        {"op=pad:000010:background=000000", "op=pad:10::::000000"},
        {"op=pad:010", "op=pad:top=10"},
        {"op=crop:000010", "op=crop:10"},
        {"background=f80", "background=%23FF8800ff"},
        {"op=edges&preset=Soft&quality=9", "op=convolve:1,2,1:sum&op=edges&format=png&quality=9"},
        {"{\"preset\":\"grey\",\"ops\":[\"emboss\"]}", "op=grayscale&op=emboss"},
        {"", "{}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(PAIRS); i++) {
        g_autofree char *first = meaning(PAIRS[i][0], *state);
        g_autofree char *second = meaning(PAIRS[i][1], *state);
        assert_string_equal(first, second);
    }
}

static void assert_refused(const char *text, const Site *site, const char *expected) {
    g_autoptr(GError) error = NULL;
    if (parse(text, site, &error) || !error) {
        fail_msg("%.80s was accepted", text);
        return;
    }
    assert_true(g_error_matches(error, PRISMD_ERROR, ERROR_BAD_PIPELINE));
    assert_true(g_utf8_validate(error->message, -1, NULL));
    if (!strstr(error->message, expected))
        fail_msg("%.80s: '%s' lacks '%s'", text, error->message, expected);
}

static void refusals_name_the_cause_and_the_mend(void **state) {
    static const char *const CASES[][2] = {
        {"op=blur", "blur: sigma is missing; give a number from 0.1 to 300"},
        {"op=blur:301", "blur: sigma must be a number from 0.1 to 300, not '301'"},
        {"op=blur:nan", "not 'nan'"},
        {"op=blur:1,5", "not '1,5'"},
        {"op=blur:sigma=", "sigma is empty"},
        {"op=blur:1:sigma=2", "sigma is given twice"},
        {"op=blur:1:wrap:3", "'3' is one too many"},
        {"op=blur:1:relfect", "did you mean 'reflect'?"},
        {"op=blur:sgima=1", "Did you mean 'sigma'?"},
        {"op=sharpen:amount=2:1", "needs a name"},
        {"op=box:1.5", "a whole number from 1 to 500"},
        {"op=greyscale", "Did you mean 'grayscale'?"},
        {"op=erosion:2", "Did you mean 'erode'?"},
        {"op=dilation:2", "Did you mean 'dilate'?"},
        {"op=closing:2", "Did you mean 'close'?"},
        {"op=convolution:1", "Did you mean 'convolve'?"},
        {"op=adjust:saturate=2", "Did you mean 'saturation'?"},
        {"op=blur:1:reflection", "did you mean 'reflect'?"},
        {"op=brightness:1.2", "Did you mean 'adjust:brightness=VALUE'?"},
        {"op=contrast:1.2", "Did you mean 'adjust:contrast=VALUE'?"},
        {"op=saturation:2", "Did you mean 'adjust:saturation=VALUE'?"},
        {"op=saturate:2", "Did you mean 'adjust:saturation=VALUE'?"},
        {"{\"ops\":[{\"op\":\"Gamma\"}]}", "Did you mean 'adjust:gamma=VALUE'?"},
        {"op=width:10", "'width'. Use blur"},
        {"op=scale:2", "'scale'. Use blur"},
        {"op=invert:cutoff=2", "takes no arguments; leave out 'cutoff'"},
        {"op=invert:2", "takes no arguments; leave out '2'"},
        {"{\"ops\":[{\"op\":\"invert\",\"x\":1}]}", "takes no arguments"},
        {"op=grayscale:blur:2", "its own op="},
        {"op=blur:2:sharpen", "its own op="},
        {"op=crop:100:100:smart", "write gravity=smart"},
        {"op=crop:width=100:smart", "write gravity=smart"},
        {"op=resize:100:cover", "write fit=cover"},
        {"op=resize:100:linear", "write linear=true"},
        {"op=adjust:contrast:2", "write contrast=VALUE"},
        {"op=pad:10:%23fff", "write background=fff"},
        {"op=pad:10:112233", "65535, not '112233'. If it is out of position, write background="},
        {"op=pad:10:000000", "a colour or a number; write background=000000"},
        {"op=pad:10:001122:5", "write background=001122"},
        {"op=pad:10:00000080", "write background=00000080"},
        {"{\"ops\":[\"resize:100:000080:contain\"]}", "write background=000080"},
        {"op=rotate:000000", "write background=000000"},
        {"op=matrix:1,0,0/0,1/0,0,1", "row 2 has 2; '/' parts rows, so write fractions as"},
        {"op=matrix:a", "row 1, column 1; give 3 rows of 3 or 4 numbers"},
        {"op=matrix:1e40", "weights from -100 to 100 and offsets from -100000 to 100000"},
        {"op=matrix:[1]", "no brackets; give 3 rows"},
        {"{\"ops\":[{\"op\":\"matrix\",\"matrix\":[]}]}", "is 0x1; give 3 rows"},
        {"op=", "op is empty"},
        {"op=%ff", "unknown operation"},
        {"op=blur:1%00", "bad escape"},
        {"quality=50%", "%25"},
        {"op=convolve:1,2/3", "row 1 has 2 weights and row 2 has 1"},
        {"op=convolve:1/9,1/9,1/9", "1 weight and row 2 has 2; '/' parts rows"},
        {"op=convolve:1/9,1/9,1/9", "use divisor"},
        {"op=convolve:[[1,2],[3,4]]", "as in 1,2/3,4"},
        {"op=resize:800x600", "write 800:600"},
        {"op=crop:80X60", "write 80:60"},
        {"blur=2", "op=blur:2"},
        {"grayscale=true", "op=grayscale"},
        {"width=100", "op=resize:100"},
        {"height=100", "op=resize:height=100"},
        {"watermark_url=x", "Use op, preset, pipeline, format"},
        {"op=swirl:3", "Use blur, box"},
        {"op=convolve:1,inf", "row 1, column 2"},
        {"op=convolve:1,,1", "row 1, column 2"},
        {"op=convolve:1/2x", "row 2, column 1"},
        {"op=convolve:0.1,0.2,-0.3:sum", "adds up to 0"},
        {"op=convolve:1:0", "must not be 0"},
        {"op=convolve:1:1e-300", "weights over divisor"},
        {"qualty=5", "Did you mean 'quality'?"},
        {"avif.quality=0", "avif.quality must be a whole number from 1 to 100"},
        {"jpg.quality=5&jpeg.quality=6", "jpeg.quality is given twice"},
        {"avif.qualty=5", "Did you mean 'avif.quality'?"},
        {"avf.quality=5", "Did you mean 'avif.quality'?"},
        {"avif_quality=5", "Did you mean 'avif.quality'?"},
        {"png.quality=5",
         "'png.quality'. Use png.progressive, png.effort, png.palette or png.colors"},
        {"npy.effort=5", "npy has no keys of its own"},
        {"jpeg.metadata=keep", "metadata cannot be set for one format alone"},
        {"{\"webp\": {\"quality\": 5}}", "Use webp.quality, webp.lossless or webp.effort"},
        {"background=", "omit #"},
        {"format=heic", "jpeg, jpg, png, webp"},
        {"metadata=all", "must be strip or keep"},
        {"format=png&format=jpeg", "given twice"},
        {"optimize", "optimize is empty"},
        {"preset=sofft", "Did you mean 'soft'?"},
        {"preset=soft&pipeline={\"preset\":\"grey\"}", "given twice"},
        {"{\"ops\":[{\"op\":\"blur\",\"sigma\":NaN}]}", "not valid JSON at line 1"},
        {"{\"ops\":[{\"op\":\"blur\",\"sigma\":[1]}]}", "sigma must be a number"},
        {"{\"ops\":[{\"op\":\"convolve\",\"kernel\":[[1,2],[3]]}]}", "equal length"},
        {"{\"ops\":[{\"op\":\"convolve\",\"kernel\":[]}]}", "from 1 to 127"},
        {"{\"ops\":[{\"op\":\"convolve\",\"kernel\":[1,\"2\"]}]}", "row 1, column 2"},
        {"{\"ops\":[7]}", "item 1 of ops"},
        {"{\"ops\":{}}", "must be an array"},
        {"{\"op\":\"blur\"}", "belongs inside ops"},
        {"[]", "must be a JSON object"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        assert_refused(CASES[i][0], *state, CASES[i][1]);
}

static char *repeated(const char *start, const char *piece, int count) {
    GString *text = g_string_new(start);
    for (int i = 0; i < count; i++)
        g_string_append(text, piece);
    return g_string_free(text, FALSE);
}

static void limits_hold_exactly(void **state) {
    static const struct {
        const char *start, *piece;
        int most;
        const char *refusal;
    } LIMITS[] = {{"", "&op=edges", 32, "at most 32"},
                  {"preset=soft", "&op=edges", 31, "at most 32"},
                  {"op=convolve:1", ",1", 126, "is 128x1"},
                  {"op=convolve:1", "/1", 126, "is 1x128"}};
    for (size_t i = 0; i < G_N_ELEMENTS(LIMITS); i++) {
        g_autofree char *full = repeated(LIMITS[i].start, LIMITS[i].piece, LIMITS[i].most);
        g_autofree char *over = repeated(full, LIMITS[i].piece, 1);
        g_autoptr(Pipeline) pipeline = parse(full, *state, NULL);
        assert_non_null(pipeline);
        assert_refused(over, *state, LIMITS[i].refusal);
    }
}

static void a_bad_preset_is_refused_when_it_is_added(void **state) {
    g_autoptr(GError) error = NULL;
    assert_false(site_add_preset(*state, "bad", "op=blur:0", &error));
    assert_true(g_str_has_prefix(error->message, "preset 'bad': blur: sigma"));
    assert_false(site_add_preset(*state, "SOFT", "op=blur:1", NULL));
}

static void only_near_names_are_suggested(void **state G_GNUC_UNUSED) {
    static const char *const NAMES[] = {"blur", "box", "sharpen"};
    assert_string_equal(suggest_nearest("BULR", NAMES, 3), "blur");
    assert_string_equal(suggest_nearest("sharp", NAMES, 3), "sharpen");
    assert_null(suggest_nearest("resize", NAMES, 3));
    assert_null(suggest_nearest("", NAMES, 3));
}

static void operations_are_described_with_typed_defaults(void **state G_GNUC_UNUSED) {
    json_auto_t *description = pipeline_describe_operations(NULL);
    const char *name, *argument;
    double fallback, maximum;
    assert_int_equal(json_unpack(json_array_get(json_object_get(description, "ops"), 2),
                                 "{ss s[{ss sF sF}]}", "name", &name, "args", "name", &argument,
                                 "default", &fallback, "maximum", &maximum),
                     0);
    assert_string_equal(name, "sharpen");
    assert_string_equal(argument, "sigma");
    assert_true(fallback == 1 && maximum == 300);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_one_pipeline_agree),
        cmocka_unit_test(refusals_name_the_cause_and_the_mend),
        cmocka_unit_test(limits_hold_exactly),
        cmocka_unit_test(a_bad_preset_is_refused_when_it_is_added),
        cmocka_unit_test(only_near_names_are_suggested),
        cmocka_unit_test(operations_are_described_with_typed_defaults),
    };
    return cmocka_run_group_tests(tests, add_presets, free_presets);
}
