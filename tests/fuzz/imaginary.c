/* A libFuzzer target for imaginary's API. The input is an operation's name and a query. It is
 * refused with a reason or gives sound plans, and no signature that the fuzzer writes is right. */
#include "imaginary/signature.h"
#include "imaginary/translation.h"
#include "tests/fuzz/pipeline_plans.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *name = g_strdup_printf("%.*s", (int)size, size ? (const char *)data : "");
    char *query = strchr(name, '?');
    if (query)
        *query++ = '\0';
    g_autoptr(GBytes) key = g_bytes_new_static("key", 3);
    g_assert(!imaginary_signature_check(key, name, query, name, NULL));
    g_autoptr(GError) error = NULL;
    g_autoptr(ImaginaryUrl) url = imaginary_url_parse(name, query, "image/png", &error);
    check_verdict(url != NULL, error);
    for (size_t index = 0; url && index < G_N_ELEMENTS(HEADERS); index++) {
        g_autoptr(GError) refusal = NULL;
        g_autoptr(Pipeline) pipeline = imaginary_translate(url, &HEADERS[index], &refusal);
        check_verdict(pipeline != NULL, refusal);
        if (pipeline)
            check_plans(pipeline, &HEADERS[index]);
    }
    return 0;
}
