#include "base/suggest.h"
#include "measure/subject.h"
#include "ops/argument.h"

#include <string.h>

/* By the number of the bit. */
static const Measure *const MEASURES[MEASURE_COUNT] = {
    &MEASURE_STATS,   &MEASURE_PHASH,    &MEASURE_SHARPNESS,
    &MEASURE_COLOURS, &MEASURE_BLURHASH, &MEASURE_THUMBHASH,
};

bool measures_read(const char *list, Measures *measures, GError **error) {
    const char *names[MEASURE_COUNT + 1] = {NULL};
    for (int32_t index = 0; index < MEASURE_COUNT; index++)
        names[index] = MEASURES[index]->name;
    g_auto(GStrv) words = g_strsplit(list, ",", -1);
    if (!*words)
        return fail(error, ERROR_BAD_PIPELINE,
                    "measure is empty; give a list, as in measure=phash,sharpness");
    for (char **word = words; *word; word++) {
        const int32_t index = find_word(names, g_strstrip(*word));
        if (index < 0) {
            g_autofree char *shown = g_utf8_make_valid(*word, (gssize)MIN(strlen(*word), 18));
            return fail_unknown(error, "measure", shown, names, MEASURE_COUNT);
        }
        *measures |= 1u << index;
    }
    return true;
}

void measuring_lower(Measuring *measuring, Measures asked, const Canvas *canvas) {
    Canvas image = *canvas;
    const int32_t width = image.width, height = image.height;
    /* A drawing may have been drawn at another size. */
    canvas_resample(&image, RESAMPLE_LANCZOS3, (Scaling){width, {0, width}},
                    (Scaling){height, {0, height}});
    canvas_flush(&image);
    canvas_planes(&image);
    *measuring = (Measuring){asked, width, height, image.white, .type = image.type};
    Subject subject = {.image = &image};
    for (int32_t index = 0; index < MEASURE_COUNT; index++) {
        View *readings = measuring->readings[index];
        if (asked >> index & 1)
            MEASURES[index]->lower(&subject, readings);
        for (int32_t number = 0; number < MEASURE_MAX_READINGS && view_exists(readings[number]);
             number++)
            graph_keep(canvas->graph, readings[number]);
    }
}

char *measuring_conclude(const Measuring *measuring, const Graph *graph) {
    json_auto_t *found = json_object();
    for (int32_t index = 0; index < MEASURE_COUNT; index++) {
        const View *views = measuring->readings[index];
        Image readings[MEASURE_MAX_READINGS];
        for (int32_t number = 0; number < MEASURE_MAX_READINGS && view_exists(views[number]);
             number++)
            readings[number] = graph_image(graph, views[number]);
        if (measuring->asked >> index & 1)
            json_object_set_new(found, MEASURES[index]->name,
                                MEASURES[index]->conclude(measuring, readings));
    }
    return json_dumps(found, JSON_EMBED | JSON_REAL_PRECISION(10));
}
