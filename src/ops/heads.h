/* Guesses where people's heads are in a miniature, for smart gravity. */
#pragma once

#include "image/image.h"

/* HEADS_SIDE is the longest side of a miniature. HEAD_CERTAIN is the greatest weight. */
enum { HEADS_SIDE = 192, MAX_HEADS = 16, HEAD_CERTAIN = 1024 };

typedef struct {
    int32_t x, y;   /* the middle of the face */
    int32_t side;   /* from the forehead to the chin, so the hair lies outside */
    int32_t weight; /* how much to believe it */
} Head;

typedef struct {
    int32_t count;
    Head found[MAX_HEADS];
} Heads;

/* `miniature` has three planes of 8 bits. */
Heads heads_find(const Image *miniature);
