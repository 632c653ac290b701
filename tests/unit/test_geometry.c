/* Margins, turns, blocks and watermarks give the same pixels however and wherever they run. */
#include "ops/gravity.h"
#include "pipeline/site.h"
#include "tests/support/family.h"

/* One for each layout of samples, and for each orientation. */
enum { MARKS = 8 };

static void write_background(GString *query, GRand *random) {
    static const char *const COLOURS[] = {"", "", ":background=777", ":background=f02010",
                                          ":background=2060f080"};
    g_string_append(query, COLOURS[between(random, 0, G_N_ELEMENTS(COLOURS) - 1)]);
}

static void write_padding(GString *query, GRand *random) {
    g_string_append(query, g_rand_boolean(random) ? "rotate:90&op=pad" : "pad");
    for (int32_t sides = between(random, 1, 4); sides > 0; sides--)
        g_string_append_printf(query, ":%d", (int)mostly_small(random, 1, 200) - 1);
    write_background(query, random);
    g_string_append(query, g_rand_boolean(random) ? "&op=flip" : "&op=rotate:270");
}

/* A tile's window is widest at the diagonals, and least aligned next to the quarters. */
static void write_rotation(GString *query, GRand *random) {
    const double degrees = g_rand_boolean(random)
                               ? g_rand_double_range(random, -360, 360)
                               : 45 * between(random, -7, 7) + 0.01 * between(random, -1, 1);
    g_string_append_printf(query, "rotate:%.4f", degrees);
    write_background(query, random);
}

/* The crop leaves the frame room to grow, and keeps the test quick. */
static void write_strip_rotation(GString *query, GRand *random) {
    const int32_t halves = between(random, -1, 1);
    g_string_append_printf(query, "crop:9000&op=rotate:%.5f",
                           180 * halves + g_rand_double_range(random, -0.1, 0.1));
}

static void write_pixelation(GString *query, GRand *random) {
    g_string_append_printf(query, "pixelate:%d", (int)mostly_small(random, 2, 400));
}

static void write_strip_pixelation(GString *query, GRand *random) {
    g_string_append_printf(query, "pixelate:%d", long_side(random));
}

static Site *site_with_marks(void) {
    Site *site = site_new();
    for (int32_t index = 0; index < MARKS; index++) {
        Image pixels = image_interleaved(1 + index * 37 % 150, 1 + index * 53 % 90, 1 + index % 4,
                                         1 + index / 4);
        pixels.data = g_aligned_alloc(1, image_bytes(&pixels), IMAGE_ROW_ALIGNMENT);
        rig_fill(&pixels, (uint32_t)index);
        g_autofree char *name = g_strdup_printf("mark%d", index);
        site_add_watermark(site, name, pixels, 1 + index);
    }
    return site;
}

static void write_watermark(GString *query, GRand *random) {
    const bool tiles = g_rand_boolean(random);
    g_string_append_printf(query, "watermark:mark%d:tile=%d", between(random, 0, MARKS - 1), tiles);
    g_string_append_printf(query, ":gravity=%s", COMPASS_NAMES[between(random, 0, 8)]);
    if (g_rand_boolean(random))
        g_string_append_printf(query, ":opacity=%.3f", g_rand_double(random));
    if (g_rand_boolean(random))
        g_string_append_printf(query, ":scale=%.3f", mostly_small(random, 0.05, 2));
    for (const char *axis = "xy"; *axis; axis++)
        g_string_append_printf(query, ":%c=%d", *axis,
                               (int)mostly_small(random, 1, 200) - (tiles ? 1 : 10));
}

int main(void) {
    g_autoptr(Site) site = site_with_marks();
    rig_site = site;
    const struct CMUnitTest tests[] = {
        FAMILY("padding", write_padding),
        FAMILY("rotation", write_rotation),
        FAMILY("rotation of strips", write_strip_rotation, .strips = true),
        FAMILY("pixelation", write_pixelation),
        FAMILY("pixelation of strips", write_strip_pixelation, .strips = true),
        FAMILY("watermarks", write_watermark),
        FAMILY("watermarks on strips", write_watermark, .strips = true),
    };
    return cmocka_run_group_tests(tests, family_open_backends, family_close_backends);
}
