/* Decodes a bitmap with gdk-pixbuf. */
#pragma once

#include "codec/library.h"

/* The decoder is a plugin, which the sandbox could no longer load. */
void pixbuf_load_plugin(void);

/* The BMP is `start`, which may be empty, and then `rest`. Errors name `format`. */
bool pixbuf_decode(Format format, Encoded start, Encoded rest, const Image *target, GError **error);
