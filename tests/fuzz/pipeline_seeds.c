/* Writes pipelines in both forms for every operation and output key, and prints their words. */
#include "pipeline/parsed.h"
#include "tests/fuzz/text.h"

static void save_argument(const char *prefix, const Argument *argument) {
    print_word(argument->name);
    print_words(argument->keywords);
    for (const char *const *word = argument->keywords; word && *word; word++)
        save_seed("%s%s=%s", prefix, argument->name, *word);
    if (argument->maximum > argument->minimum) {
        save_seed("%s%s=%.9g", prefix, argument->name, argument->minimum);
        save_seed("%s%s=%.9g", prefix, argument->name, argument->maximum);
    }
}

static void save_operation(const Operation *operation) {
    g_autofree char *call = g_strdup_printf("&op=%s", operation->example);
    g_autofree char *prefix = g_strdup_printf("op=%s:", operation->example);
    g_autofree char *bare = g_strdup_printf("op=%s:", operation->name);
    print_word(operation->name);
    print_word(call);
    save_seed("preset=soft%s&format=jpeg", call);
    save_seed("{\"ops\": [\"%s\", {\"op\": \"%s\"}]}", operation->example, operation->name);
    save_seed("{\"renditions\":{\"a\":\"op=thumbnail:16%s\",\"b\":{\"ops\":[\"thumbnail:4\"]}}}",
              call);
    for (int32_t index = 0; index < operation->arguments.count; index++)
        save_argument(index == 0 ? bare : prefix, &operation->arguments.items[index]);
}

int main(void) {
    print_words((const char *const[]){
        "&op=", "preset", "pipeline=", "\"ops\":[",    "{\"op\":",         "null", "true",
        "%2B",  "%00",    "\\u0000",   "\xef\xbb\xbf", "1e-320",           "1e30", "65535",
        "0.5",  "-1",     "nan",       "&format=npy",  "\"renditions\":{", NULL});
    g_autoptr(Site) site = site_new();
    Image mark = image_interleaved(1, 1, 1, SAMPLE_U8);
    mark.data = g_malloc0(image_bytes(&mark));
    site_add_watermark(site, "logo", mark, 1);
    for (const Operation *const *operation = site_operations(site); *operation; operation++)
        save_operation(*operation);
    for (int32_t index = 0; index < OUTPUT_KEYS.count; index++)
        save_argument("op=convolve:1,2,1&", &OUTPUT_KEYS.items[index]);
    save_seed("format=npy&dtype=float32&mean=0.5,0.4,0.3&std=2&background=%%23f80");
    save_seed("op=laplace&op=autocontrast:1&format=tiff&depth=float");
    save_seed("op=text:At 12:30, E=mc%%C2%%B2:font=Serif Bold:gravity=0.2,0.8&op=round:max");
    save_seed("op=combine:a:flatfield:b&with.a=https://example.com/a.png&with.B=s3://b/c");
    save_seed("op=convolve:1e20,2e20/1e-20,0:divisor=sum");
    save_seed("op=flip&pipeline={\"preset\":\"soft\",\"ops\":[{\"op\":\"convolve\",\"kernel\":"
              "[[1,0],[0,1e-3]]}],\"format\":\"npy\",\"mean\":[1,2,3],\"page\":null}");
    return 0;
}
