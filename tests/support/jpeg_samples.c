#include "tests/support/jpeg_samples.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

static int32_t pick(GRand *random, int32_t count) {
    return g_rand_int_range(random, 0, count);
}

JpegRecipe jpeg_random_recipe(GRand *random, int32_t longest_side) {
    static const JpegSampling SAMPLINGS[][2] = {
        {{2, 2}, {1, 1}}, {{2, 2}, {1, 1}}, {{1, 1}, {1, 1}}, {{2, 1}, {1, 1}}, {{1, 2}, {1, 1}},
        {{2, 2}, {1, 2}}, {{2, 2}, {2, 1}}, {{1, 2}, {1, 2}}, {{1, 1}, {0, 0}}, {{2, 2}, {0, 0}},
    };
    const JpegSampling *sampling = SAMPLINGS[pick(random, G_N_ELEMENTS(SAMPLINGS))];
    JpegRecipe recipe = {.luma = sampling[0], .chroma = sampling[1]};
    recipe.width = 1 + pick(random, pick(random, 4) ? longest_side : 20);
    recipe.height = 1 + pick(random, pick(random, 4) ? longest_side : 20);
    recipe.scene = (Scene)pick(random, SCENE_COUNT);
    recipe.quality = pick(random, 8) ? 1 + pick(random, 100) : 100;
    recipe.codes = (Codes)pick(random, CODES_COUNT);
    recipe.restart_interval = pick(random, 3) ? 0 : 1 + pick(random, pick(random, 2) ? 4 : 200);
    recipe.scans = pick(random, 3) ? (Scans)pick(random, SCANS_COUNT) : SCANS_ONE;
    return recipe;
}

char *jpeg_recipe_name(const JpegRecipe *recipe) {
    return g_strdup_printf(
        "%dx%d, quality %d, scene %d, %dx%d and %dx%d, codes %d, restarts %d, scans %d",
        recipe->width, recipe->height, recipe->quality, recipe->scene, recipe->luma.across,
        recipe->luma.down, recipe->chroma.across, recipe->chroma.down, recipe->codes,
        recipe->restart_interval, recipe->scans);
}

static uint8_t paint(const JpegRecipe *recipe, int32_t x, int32_t y, int32_t channel,
                     uint32_t noise) {
    double across = 4.0 * x / recipe->width - 2, down = 3.0 * y / recipe->height - 1.5;
    if (recipe->scene == SCENE_NOISE)
        return (uint8_t)(recipe->width % 2 ? noise : noise % 2 * 255);
    if (recipe->scene == SCENE_FLAT ||
        (recipe->scene == SCENE_ON_WHITE && across * across + down * down > 1))
        return 255;
    return (uint8_t)((x * (channel + 1) + y * (3 - channel) + x * y / 256) / 3 + (int)(noise % 4));
}

/* The components from `split` on share one scan, and the others another. */
static void add_split_scans(GArray *scans, int components, int split, jpeg_scan_info scan) {
    for (int component = 0; component < components; component++) {
        scan.component_index[scan.comps_in_scan++] = component;
        if (component + 1 == split || component + 1 == components) {
            g_array_append_val(scans, scan);
            scan.comps_in_scan = 0;
        }
    }
}

/* Each bit is sent in bands of its own, so a scan may refine parts of several. */
static void add_random_progression(GArray *scans, int components, GRand *random) {
    const int dc_bits = pick(random, 3);
    add_split_scans(scans, components, pick(random, 3), (jpeg_scan_info){.Al = dc_bits});
    for (int component = 0; component < components; component++) {
        const int top = pick(random, component ? 3 : JPEG_MAX_LOW_BIT + 1);
        for (int bit = top; bit >= 0; bit--) {
            const int split = pick(random, 2) ? 1 + pick(random, 62) : 0;
            const jpeg_scan_info high = {1,  {component}, split + 1, 63, bit < top ? bit + 1 : 0,
                                         bit};
            const jpeg_scan_info low = {1, {component}, 1, split, high.Ah, bit};
            g_array_append_val(scans, high);
            g_array_append_vals(scans, &low, split > 0);
        }
    }
    for (int bit = dc_bits - 1; bit >= 0; bit--)
        add_split_scans(scans, components, pick(random, 3),
                        (jpeg_scan_info){.Ah = bit + 1, .Al = bit});
}

static void choose_scans(j_compress_ptr library, const JpegRecipe *recipe, GArray *scans) {
    g_autoptr(GRand) random =
        g_rand_new_with_seed((guint32)(recipe->width * 1000 + recipe->height));
    if (recipe->scans == SCANS_RANDOM_PROGRESSION)
        add_random_progression(scans, library->num_components, random);
    if (recipe->scans == SCANS_SEPARATE)
        add_split_scans(scans, library->num_components, 1 + pick(random, 2),
                        (jpeg_scan_info){.Se = 63});
    library->scan_info = scans->len > 0 ? (const jpeg_scan_info *)(void *)scans->data : NULL;
    library->num_scans = (int)scans->len;
    if (recipe->scans == SCANS_USUAL_PROGRESSION)
        jpeg_simple_progression(library);
}

static void configure(j_compress_ptr library, const JpegRecipe *recipe) {
    library->image_width = (JDIMENSION)recipe->width;
    library->image_height = (JDIMENSION)recipe->height;
    library->input_components = 3;
    library->in_color_space = JCS_RGB;
    jpeg_set_defaults(library);
    jpeg_set_colorspace(library, recipe->chroma.across ? JCS_YCbCr : JCS_GRAYSCALE);
    jpeg_set_quality(library, recipe->quality, recipe->width % 2);
    library->optimize_coding = recipe->codes != CODES_STANDARD;
    library->restart_interval = (unsigned)recipe->restart_interval;
    for (int index = 0; index < library->num_components; index++) {
        jpeg_component_info *component = &library->comp_info[index];
        component->h_samp_factor = index ? recipe->chroma.across : recipe->luma.across;
        component->v_samp_factor = index ? recipe->chroma.down : recipe->luma.down;
        if (recipe->codes >= CODES_SHARED)
            component->dc_tbl_no = component->ac_tbl_no = recipe->codes == CODES_SHARED ? 0 : index;
    }
}

/* Coarse quantisers draw a caution. */
static void say_nothing(j_common_ptr library G_GNUC_UNUSED) {}

GByteArray *jpeg_sample(const JpegRecipe *recipe) {
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct library = {.err = jpeg_std_error(&errors)};
    errors.output_message = say_nothing;
    unsigned char *data = NULL;
    unsigned long size = 0;
    jpeg_create_compress(&library);
    jpeg_mem_dest(&library, &data, &size);
    configure(&library, recipe);
    g_autoptr(GArray) scans = g_array_new(false, false, sizeof(jpeg_scan_info));
    choose_scans(&library, recipe, scans);
    jpeg_start_compress(&library, TRUE);
    g_autofree uint8_t *row = g_malloc((size_t)recipe->width * 3);
    g_autoptr(GRand) noise = g_rand_new_with_seed((guint32)recipe->quality);
    for (int32_t y = 0; y < recipe->height; y++) {
        for (int32_t index = 0; index < recipe->width * 3; index++)
            row[index] = paint(recipe, index / 3, y, index % 3, g_rand_int(noise));
        jpeg_write_scanlines(&library, &row, 1);
    }
    jpeg_finish_compress(&library);
    jpeg_destroy_compress(&library);
    GByteArray *file = g_byte_array_append(g_byte_array_new(), data, (guint)size);
    free(data);
    return file;
}

static void insert(GByteArray *file, guint place, const uint8_t *bytes, guint count) {
    g_byte_array_set_size(file, file->len + count);
    memmove(file->data + place + count, file->data + place, file->len - count - place);
    memcpy(file->data + place, bytes, count);
}

void jpeg_damage(GByteArray *file, GRand *random) {
    static const uint8_t MARKERS[] = {0x00, 0xff, 0xd0, 0xd1, 0xd7, 0xd9, 0xc4, 0xda, 0x01};
    const uint8_t *scan = memmem(file->data, file->len, "\xff\xda", 2);
    guint first = scan && pick(random, 6) ? (guint)(scan - file->data) : 0;
    guint place = (guint)g_rand_int_range(random, (int32_t)first, (int32_t)file->len);
    const uint8_t *next_ff = memchr(file->data + place, 0xff, file->len - place);
    if (next_ff && pick(random, 4) == 0)
        place = (guint)(next_ff - file->data);
    guint longest = pick(random, 2) ? 2 : 600;
    guint run = 1 + (guint)pick(random, (int32_t)MIN(file->len - place, longest));
    uint8_t marker[] = {0xff, MARKERS[pick(random, sizeof MARKERS)]};
    uint8_t any = (uint8_t)g_rand_int(random);
    switch (pick(random, 8)) {
    case 0:
        g_byte_array_set_size(file, pick(random, 2) ? place + 1 : file->len - run + 1);
        break;
    case 1:
        g_byte_array_remove_range(file, place, MIN(run, file->len - 1));
        break;
    case 2:
        memset(file->data + place, pick(random, 2) ? 0 : any, run);
        break;
    case 3:
        insert(file, place, marker, 1 + (guint)pick(random, 2));
        break;
    case 4:
        insert(file, place, &any, 1);
        break;
    default:
        file->data[place] ^= (uint8_t)(1 << pick(random, 8));
    }
}
