#include "pipeline/accept.h"

/* Of the first range that names `type`; `otherwise` if none does. */
static float weight_of(char **ranges, const char *type, float otherwise) {
    const size_t length = strlen(type);
    for (; *ranges; ranges++) {
        const char *range = *ranges;
        if (strcspn(range, "; \t") != length || strncmp(range, type, length) != 0)
            continue;
        const char *weight = strstr(range, "q=");
        return weight ? (float)g_ascii_strtod(weight + 2, NULL) : 1;
    }
    return otherwise;
}

static char **split_ranges(const char *header) {
    g_autofree char *text = g_ascii_strdown(header ? header : "*/*", -1);
    char **ranges = g_strsplit(text, ",", -1);
    for (char **range = ranges; *range; range++)
        g_strstrip(*range);
    return ranges;
}

float accept_weight(const char *header, const char *type) {
    g_auto(GStrv) ranges = split_ranges(header);
    return weight_of(ranges, type, 0);
}

Acceptance acceptance_read(const char *header) {
    g_auto(GStrv) ranges = split_ranges(header);
    /* Clients that cannot show the newer formats send wildcards too. */
    const float any = weight_of(ranges, "image/*", weight_of(ranges, "*/*", 0));
    Acceptance acceptance = {0};
    for (Format format = 0; format < FORMAT_COUNT; format++) {
        if (codec_for(format))
            acceptance.weights[format] =
                weight_of(ranges, codec_for(format)->media_type,
                          format == FORMAT_JPEG || format == FORMAT_PNG ? any : 0);
    }
    return acceptance;
}

Format acceptance_choose(const Acceptance *acceptance, Format plain, int32_t longest_side) {
    const Format candidates[] = {FORMAT_AVIF, FORMAT_WEBP, plain, FORMAT_JPEG, FORMAT_PNG};
    Format best = plain;
    float best_weight = 0;
    for (size_t index = 0; index < G_N_ELEMENTS(candidates); index++) {
        const Format format = candidates[index];
        if (acceptance->weights[format] > best_weight &&
            longest_side <= codec_for(format)->max_side) {
            best = format;
            best_weight = acceptance->weights[format];
        }
    }
    return best;
}
