/* The table of an encoding step. */
#pragma once

#include "codec/library.h"
#include "image/jpeg_encoding.h"

/* An EncodingTables that is made on first use and kept for good. NULL if memory ran out. */
GBytes *jpeg_encoding_tables(EncodingSampling sampling, const EncodeOptions *options);
