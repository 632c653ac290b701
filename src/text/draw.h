/* Lays text out with Pango and draws it. This runs only in the sandbox. */
#pragma once

#include "text/protocol.h"

/* Gives the image the shape of a TextReply, and if that fits `room`, pixels that the caller frees
 * with g_free. */
bool text_draw(const TextSpec *spec, size_t room, DrawnText *drawn, GError **error);
