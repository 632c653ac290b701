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

static const Format AUTO_FORMATS[AUTO_FORMAT_COUNT] = {FORMAT_JPEG, FORMAT_PNG, FORMAT_WEBP,
                                                       FORMAT_AVIF};

Acceptance acceptance_read(const char *header) {
    g_auto(GStrv) ranges = split_ranges(header);
    const float any_image = weight_of(ranges, "image/*", 0);
    float wildcards[FORMAT_COUNT] = {0};
    /* Clients that cannot show the newer formats send wildcards too. */
    wildcards[FORMAT_PNG] = weight_of(ranges, "image/*", weight_of(ranges, "*/*", 0));
    /* Firefox and older Safari name PNG above any other image, yet want no photograph in it. */
    wildcards[FORMAT_JPEG] =
        any_image > 0 ? MAX(any_image, weight_of(ranges, "image/png", 0)) : wildcards[FORMAT_PNG];
    Acceptance acceptance = {0};
    for (int32_t index = 0; index < AUTO_FORMAT_COUNT; index++) {
        const Format format = AUTO_FORMATS[index];
        const float weight = weight_of(ranges, FORMATS[format].media_type, wildcards[format]);
        acceptance.weights[format] = format_can_write(format) && weight > 0 ? weight : 0;
    }
    return acceptance;
}

/* Only the order of the weights matters, and which of them are 0. */
void acceptance_append_key(const Acceptance *acceptance, GString *key) {
    for (int32_t index = 0; index < AUTO_FORMAT_COUNT; index++) {
        const float weight = acceptance->weights[AUTO_FORMATS[index]];
        int32_t place = weight > 0;
        for (int32_t other = 0; other < AUTO_FORMAT_COUNT; other++)
            place += acceptance->weights[AUTO_FORMATS[other]] < weight;
        g_string_append_c(key, (char)('0' + place));
    }
}

Format acceptance_choose(const Acceptance *acceptance, Ranking ranking, int32_t longest_side) {
    Format best = FORMAT_NONE;
    float best_weight = 0;
    for (int32_t index = 0; index < AUTO_FORMAT_COUNT; index++) {
        const Format format = ranking.formats[index];
        const float weight =
            longest_side <= FORMATS[format].max_side ? acceptance->weights[format] : 0;
        if (weight > best_weight || (best == FORMAT_NONE && FORMATS[format].is_universal)) {
            best = format;
            best_weight = weight;
        }
    }
    return best;
}
