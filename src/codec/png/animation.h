/* Animated PNG (the third edition, section 11.3.6), which libpng does not read. */
#pragma once

#include "codec/muxer.h"

/* The body of fcTL. */
enum {
    FCTL_WIDTH = 4,
    FCTL_HEIGHT = 8,
    FCTL_LEFT = 12,
    FCTL_TOP = 16,
    FCTL_TICKS = 20,
    FCTL_TICKS_PER_SECOND = 22,
    FCTL_DISPOSAL = 24,
    FCTL_BLENDS = 25,
    FCTL_BYTES = 26,
};
/* acTL has the frames and the plays. fdAT has a sequence number before its data. */
enum { ACTL_BYTES = 8, FDAT_DATA = 4 };
/* The signature, and IHDR, whose body starts with the sides. */
enum { PNG_SIGNATURE_BYTES = 8, PNG_SIDES = 16, PNG_IHDR_BYTES = 13 };

/* Sets `frames` and `plays`. */
void png_count_frames(Encoded input, ImageHeader *header);
bool png_format_read_page(Encoded input, int32_t page, ImageHeader *header, GError **error);
FramePlayer png_format_play;
extern const Muxer png_muxer;
