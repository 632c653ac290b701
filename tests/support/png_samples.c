#include "tests/support/png_samples.h"

#include "codec/png/chunks.h"

#include <libdeflate.h>
#include <png.h>
#include <zlib.h>

enum { FIRST_LIBDEFLATE_LEVEL = 10, KEY = 1 };

static int32_t pick(GRand *random, int32_t count) {
    return g_rand_int_range(random, 0, count);
}

PngRecipe png_random_recipe(GRand *random, int32_t longest_side) {
    static const int32_t KINDS[][2] = {{0, 1}, {0, 2},  {0, 4}, {0, 8}, {0, 16}, {2, 8},
                                       {2, 8}, {2, 16}, {3, 1}, {3, 2}, {3, 4},  {3, 8},
                                       {4, 8}, {4, 16}, {6, 8}, {6, 16}};
    const int32_t *kind = KINDS[pick(random, G_N_ELEMENTS(KINDS))];
    PngRecipe recipe = {.colour_type = kind[0], .depth = kind[1]};
    recipe.width = 1 + pick(random, pick(random, 4) ? longest_side : 20);
    recipe.height = 1 + pick(random, pick(random, 4) ? longest_side : 20);
    recipe.has_transparency = pick(random, 2);
    recipe.rows = (PngRows)pick(random, ROWS_COUNT);
    recipe.filter = pick(random, 2) ? ANY_FILTER : pick(random, ANY_FILTER);
    recipe.level = pick(random, FIRST_LIBDEFLATE_LEVEL + 11);
    recipe.strategy = pick(random, Z_FIXED + 1);
    recipe.memory_level = 4 + pick(random, 6);
    recipe.window_bits = pick(random, 2) ? MAX_WBITS : 9 + pick(random, 7);
    recipe.rows_per_flush = pick(random, 4) ? 0 : 8 + pick(random, 50);
    recipe.chunk_bytes = pick(random, 3) ? 1 + pick(random, pick(random, 8) ? 40000 : 200) : 0;
    return recipe;
}

char *png_recipe_name(const PngRecipe *recipe) {
    return g_strdup_printf("%dx%d, type %d of %d bits, tRNS %d, rows %d, filter %d, level %d, "
                           "strategy %d, memory %d, window %d, flushes %d, chunks %d",
                           recipe->width, recipe->height, recipe->colour_type, recipe->depth,
                           recipe->has_transparency, recipe->rows, recipe->filter, recipe->level,
                           recipe->strategy, recipe->memory_level, recipe->window_bits,
                           recipe->rows_per_flush, recipe->chunk_bytes);
}

static guint filtered_row_bytes(const PngRecipe *recipe) {
    static const int32_t CHANNELS[] = {1, 0, 3, 1, 2, 0, 4};
    return 1 + (guint)divide_up(recipe->width * CHANNELS[recipe->colour_type] * recipe->depth, 8);
}

/* Any bytes are the differences of some picture, so they are made directly. */
static uint8_t make_difference(PngRows rows, guint x, int32_t y, guint32 noise) {
    if (rows == ROWS_PHOTO)
        return (uint8_t)(noise % 64 == 0 ? noise >> 8 : (noise >> 8) % 8 - (noise >> 16) % 8);
    if (rows == ROWS_GRAPHICS)
        return (uint8_t)(x / 90 % 3 == (guint)y / 9 % 3 && noise % 64 ? x * x % 7 + (guint)y % 5
                                                                      : noise % 512 == 0);
    return (uint8_t)(rows == ROWS_NOISE ? noise : x < 8 && y % 2);
}

GByteArray *png_sample_rows(const PngRecipe *recipe) {
    const guint row_bytes = filtered_row_bytes(recipe);
    g_autoptr(GRand) noise = g_rand_new_with_seed((guint32)recipe->width);
    GByteArray *rows = g_byte_array_set_size(g_byte_array_new(), row_bytes * (guint)recipe->height);
    uint8_t *row = rows->data;
    for (int32_t y = 0; y < recipe->height; y++, row += row_bytes) {
        row[0] = (uint8_t)(recipe->filter == ANY_FILTER ? pick(noise, ANY_FILTER) : recipe->filter);
        for (guint x = 1; x < row_bytes; x++)
            row[x] = make_difference(recipe->rows, x, y, g_rand_int(noise));
    }
    return rows;
}

static guint deflate_by_zlib(const PngRecipe *recipe, const GByteArray *rows, GByteArray *stream) {
    z_stream library = {.next_in = rows->data, .next_out = stream->data, .avail_out = stream->len};
    deflateInit2(&library, recipe->level, Z_DEFLATED, recipe->window_bits, recipe->memory_level,
                 recipe->strategy);
    const guint step = (guint)recipe->rows_per_flush * filtered_row_bytes(recipe);
    while (step > 0 && library.total_in + step < rows->len) {
        library.avail_in = step;
        deflate(&library, library.total_out % 2 ? Z_SYNC_FLUSH : Z_PARTIAL_FLUSH);
    }
    library.avail_in = rows->len - (guint)library.total_in;
    if (deflate(&library, Z_FINISH) != Z_STREAM_END)
        g_error("zlib needs more room");
    deflateEnd(&library);
    return (guint)library.total_out;
}

GByteArray *png_sample_stream(const PngRecipe *recipe, const GByteArray *rows) {
    GByteArray *stream = g_byte_array_set_size(g_byte_array_new(), 2 * rows->len + 1024);
    if (recipe->level < FIRST_LIBDEFLATE_LEVEL)
        return g_byte_array_set_size(stream, deflate_by_zlib(recipe, rows, stream));
    struct libdeflate_compressor *library =
        libdeflate_alloc_compressor(recipe->level - FIRST_LIBDEFLATE_LEVEL);
    const size_t size =
        libdeflate_zlib_compress(library, rows->data, rows->len, stream->data, stream->len);
    libdeflate_free_compressor(library);
    return g_byte_array_set_size(stream, (guint)size);
}

static void add_chunk(GByteArray *file, const char *name, const uint8_t *body, guint size) {
    const guint start = file->len;
    g_byte_array_set_size(file, start + size + PNG_CHUNK_FRAME_BYTES);
    memcpy(file->data + start + PNG_CHUNK_HEAD_BYTES, body, size);
    png_chunk_frame(file->data + start, name, size);
}

static void add_colours(const PngRecipe *recipe, GByteArray *file) {
    uint8_t bytes[3 * PNG_MAX_PALETTE_LENGTH] = {0, KEY, 0, KEY, 0, 0};
    if (recipe->colour_type == PNG_COLOR_TYPE_PALETTE) {
        for (size_t index = 0; index < sizeof bytes; index++)
            bytes[index] = (uint8_t)(index * index / 3 + 7 * index);
        add_chunk(file, "PLTE", bytes, 3u << recipe->depth);
        if (recipe->has_transparency)
            add_chunk(file, "tRNS", bytes + 1, 1 + (guint)recipe->width % (1u << recipe->depth));
    } else if (recipe->has_transparency && !(recipe->colour_type & PNG_COLOR_MASK_ALPHA)) {
        add_chunk(file, "tRNS", bytes, recipe->colour_type == PNG_COLOR_TYPE_RGB ? 6 : 2);
    }
}

GByteArray *png_sample_file(const PngRecipe *recipe, const GByteArray *stream) {
    GByteArray *file =
        g_byte_array_append(g_byte_array_new(), (const uint8_t *)"\x89PNG\r\n\x1a\n", 8);
    uint8_t header[13] = {[8] = (uint8_t)recipe->depth, (uint8_t)recipe->colour_type};
    png_save_uint_32(header, (uint32_t)recipe->width);
    png_save_uint_32(header + 4, (uint32_t)recipe->height);
    add_chunk(file, "IHDR", header, sizeof header);
    add_colours(recipe, file);
    const guint step = recipe->chunk_bytes ? (guint)recipe->chunk_bytes : stream->len;
    for (guint start = 0; start < stream->len; start += step) {
        if (step % 5 == 0)
            add_chunk(file, "IDAT", header, 0);
        add_chunk(file, "IDAT", stream->data + start, MIN(step, stream->len - start));
    }
    add_chunk(file, "IEND", header, 0);
    return file;
}

GByteArray *png_sample(const PngRecipe *recipe) {
    g_autoptr(GByteArray) rows = png_sample_rows(recipe);
    g_autoptr(GByteArray) stream = png_sample_stream(recipe, rows);
    return png_sample_file(recipe, stream);
}
