#include "format/format_keys.h"

/* clang-format off */
const char *const FORMAT_KEYS[FORMAT_KEY_COUNT] = {
    "jpeg.quality", "jpeg.subsampling", "jpeg.optimize", "jpeg.progressive", "jpeg.effort",
    "png.progressive", "png.effort", "png.palette", "png.colors",
    "gif.colors",
    "webp.quality", "webp.lossless", "webp.effort",
    "tiff.effort",
    "avif.quality", "avif.subsampling", "avif.lossless", "avif.effort",
    "jxl.quality", "jxl.lossless", "jxl.effort",
};
/* clang-format on */

Format format_key_format(const char *key) {
    g_autofree char *name = g_strndup(key, strcspn(key, "."));
    return format_by_name(name);
}

const char *format_key_plain(const char *key) {
    const char *dot = strchr(key, '.');
    return dot ? dot + 1 : "";
}

int32_t format_key_find(const char *key) {
    for (int32_t index = 0; index < FORMAT_KEY_COUNT; index++) {
        const char *known = FORMAT_KEYS[index];
        if (g_ascii_strcasecmp(format_key_plain(key), format_key_plain(known)) == 0 &&
            format_key_format(key) == format_key_format(known))
            return index;
    }
    return -1;
}
