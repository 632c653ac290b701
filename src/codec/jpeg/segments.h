/* The segments before a JPEG's first scan. Walking them costs far less than opening the file in
 * libjpeg. */
#pragma once

#include "format/encoded.h"

/* Finds the next segment with this marker, and moves `unread` past it. */
bool jpeg_next_segment(Encoded *unread, uint8_t wanted, Encoded *body);
bool jpeg_is_lossless(Encoded file);
