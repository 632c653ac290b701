/* Drawn texts. Planning cannot wait for a drawing, so a plan that lacks one only asks for it. The
 * job then has it drawn, and plans again. A cache keeps the latest ones for other jobs. */
#pragma once

#include "text/protocol.h"

/* Those that one job has asked for. It starts zeroed. */
typedef struct {
    GSList *masks;
    size_t room; /* booked for those still to be drawn */
} TextMasks;

/* It lasts as long as `masks`. NULL if it is still to be drawn. */
const DrawnText *text_masks_ask(TextMasks *masks, const TextSpec *spec);
bool text_masks_are_drawn(const TextMasks *masks);
/* Returns the memory that the job must hold before it draws or uses them. */
size_t text_masks_book(TextMasks *masks);
/* Waits for the sandbox. A text that exceeds the booking is only measured, for the next one. */
bool text_masks_draw(TextMasks *masks, GError **error);
void text_masks_clear(TextMasks *masks);
