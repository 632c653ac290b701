/* A libFuzzer target for pipelines. A refusal is valid text. What is accepted means the same as a
 * query, as JSON and as a preset, and is then planned for an image. */
#include "tests/fuzz/pipeline_forms.h"
#include "tests/fuzz/pipeline_plans.h"

static Site *make_site(void) {
    Site *site = site_new();
    Image mark = image_interleaved(9, 5, 4, SAMPLE_U8);
    mark.data = g_malloc0(image_bytes(&mark));
    site_add_watermark(site, "logo", mark, 6);
    if (!site_add_preset(site, "soft", "op=convolve:1,2,1&quality=70", NULL))
        g_error("the site's own preset is refused");
    return site;
}

static void check_means(const Forms *meaning, const char *query, const char *json,
                        const Site *site) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Pipeline) pipeline =
        pipeline_parse(query, json, json ? strlen(json) : 0, site, &error);
    g_assert_no_error(error);
    g_auto(Forms) forms = forms_of(pipeline);
    g_assert_cmpstr(forms.query->str, ==, meaning->query->str);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(Site) site = make_site();
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(GError) error = NULL, preset_error = NULL;
    const bool is_json = *text == '{' || *text == '\xef';
    g_autoptr(Pipeline) pipeline =
        is_json ? pipeline_parse(NULL, (const char *)data, size, site, &error)
                : pipeline_parse(text, NULL, 0, site, &error);
    check_verdict(pipeline != NULL, error);
    const bool is_preset = site_add_preset(site, "fuzzed", text, &preset_error);
    check_verdict(is_preset, preset_error);
    if (!pipeline) {
        g_assert(error->code == ERROR_BAD_PIPELINE || error->code == ERROR_NOT_IMPLEMENTED);
        g_assert(g_utf8_validate(error->message, -1, NULL));
        return 0;
    }

    check_plans(pipeline, &HEADERS[size % G_N_ELEMENTS(HEADERS)]);
    if (pipeline_has_renditions(pipeline))
        return 0; /* they have no query form */
    g_auto(Forms) forms = forms_of(pipeline);
    if (!forms.lacks_query)
        check_means(&forms, forms.query->str, NULL, site);
    check_means(&forms, NULL, forms.json->str, site);
    if (forms.query->len > 0)
        check_means(&forms, "preset=fuzzed", NULL, site);
    return 0;
}
