/* JPEG files of every kind that the GPU takes, written by libjpeg from generated pictures. */
#pragma once

#include "image/jpeg_decoding.h"

#include <glib.h>

typedef enum {
    SCENE_PHOTO,    /* gradients and edges under a little grain */
    SCENE_ON_WHITE, /* the same in an oval, on a flat background */
    SCENE_FLAT,
    SCENE_NOISE,
    SCENE_COUNT,
} Scene;

typedef enum {
    CODES_STANDARD,
    CODES_OPTIMISED,
    CODES_SHARED,   /* one optimised pair of tables for all components */
    CODES_SEPARATE, /* one for each */
    CODES_COUNT,
} Codes;

typedef enum {
    SCANS_ONE,
    SCANS_USUAL_PROGRESSION,
    SCANS_RANDOM_PROGRESSION, /* any bands, bits and order */
    SCANS_SEPARATE,           /* sequential, with luma in a scan of its own */
    SCANS_COUNT,
} Scans;

typedef struct {
    int32_t width, height, quality;
    Scene scene;
    JpegSampling luma, chroma; /* chroma is zero for grey */
    Codes codes;
    int32_t restart_interval;
    Scans scans;
} JpegRecipe;

JpegRecipe jpeg_random_recipe(GRand *random, int32_t longest_side);
char *jpeg_recipe_name(const JpegRecipe *recipe);
GByteArray *jpeg_sample(const JpegRecipe *recipe);

/* Harms the file in one of the ways that storage, transfers and bad encoders do. */
void jpeg_damage(GByteArray *file, GRand *random);
