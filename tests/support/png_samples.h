/* PNG files of every kind that the GPU takes, deflated by zlib or libdeflate from generated rows.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum { ROWS_PHOTO, ROWS_FLAT, ROWS_GRAPHICS, ROWS_NOISE, ROWS_COUNT } PngRows;
enum { ANY_FILTER = 5 };

typedef struct {
    int32_t width, height;
    int32_t colour_type, depth;
    bool has_transparency; /* a tRNS chunk, if the type allows one */
    PngRows rows;
    int32_t filter;
    int32_t level;    /* above 9, libdeflate's plus 10 */
    int32_t strategy; /* the rest are zlib's */
    int32_t memory_level, window_bits;
    int32_t rows_per_flush; /* 0 for none */
    int32_t chunk_bytes;    /* 0 for one chunk */
} PngRecipe;

PngRecipe png_random_recipe(GRand *random, int32_t longest_side);
char *png_recipe_name(const PngRecipe *recipe);
GByteArray *png_sample(const PngRecipe *recipe);

/* The parts of that. A test may harm what lies between them. */
GByteArray *png_sample_rows(const PngRecipe *recipe);
GByteArray *png_sample_stream(const PngRecipe *recipe, const GByteArray *rows);
GByteArray *png_sample_file(const PngRecipe *recipe, const GByteArray *stream);
