/* Tables of tones, made from histograms. */
#pragma once

#include "ops/canvas.h"

/* For each colour plane of integers, a row with a sample for every level, or with TONE_COUNTS a
 * count of 32 bits. */
View tone_tables(Canvas *canvas, View planes, Histogram histogram);
/* Adds up such counts. */
AnswerMerger merge_counts;

/* Sends the canvas's colour through tables for its own channels, or through one for its luma.
 * Frames share them, so this may ask a question. */
void canvas_apply_tones(Canvas *canvas, Histogram histogram, bool by_luma);
