/* A libFuzzer target for imgproxy's URLs. A path is refused with a reason or gives sound plans, and
 * a server with a key accepts none that the fuzzer writes. */
#include "imgproxy/url.h"
#include "tests/fuzz/pipeline_plans.h"

static Dialect *dialect_from(const char *file, Signer *signer) {
    g_autoptr(Settings) settings = settings_new();
    const bool parsed = settings_parse_file(settings, file, strlen(file), NULL);
    const bool has_signer = signer_load(signer, settings, NULL);
    Dialect *dialect = dialect_load(settings, NULL);
    g_assert(parsed && dialect && has_signer);
    return dialect;
}

static Site *site_with_watermark(void) {
    Site *site = site_new();
    Image mark = image_interleaved(7, 3, 4, SAMPLE_U8);
    mark.data = g_aligned_alloc0(1, image_bytes(&mark), IMAGE_ROW_ALIGNMENT);
    site_add_watermark(site, PROCESSING_WATERMARK, mark, 6);
    return site;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Dialect *open, *keyed;
    static Signer no_keys, keys;
    static Site *site;
    if (!site) {
        site = site_with_watermark();
        keyed = dialect_from("sign-key = 00\nsign-salt = 01", &keys);
        open = dialect_from("imgproxy-allow-limits = on\nimgproxy-replace = *://*/=${2}\n"
                            "[imgproxy-presets]\na = w:9/pr:b:a\nb = pr:a/fn:b",
                            &no_keys);
    }
    g_autofree char *path = g_strdup_printf("/%.*s", (int)size, size ? (const char *)data : "");
    g_autoptr(GError) error = NULL;
    g_autoptr(ParsedUrl) forged = imgproxy_url_parse(keyed, &keys, path, (Hints){0}, 1000, NULL);
    g_assert(!forged);
    g_free(imgproxy_url_show_options(open, path));
    g_autoptr(ParsedUrl) url = imgproxy_url_parse(open, &no_keys, path, (Hints){0}, 1000, &error);
    check_verdict(url != NULL, error);
    for (size_t index = 0; url && !error && index < G_N_ELEMENTS(HEADERS); index++) {
        g_autoptr(Pipeline) pipeline = NULL;
        const bool chosen = imgproxy_url_pipeline(url, &HEADERS[index], site, &pipeline, &error);
        check_verdict(chosen, error);
        if (pipeline)
            check_plans(pipeline, &HEADERS[index]);
    }
    return 0;
}
