/* Finds the font that a request names. Pango would put another in the place of a missing one. */
#pragma once

#include "base/error.h"

#include <pango/pango.h>

/* `name` is a family, words of style such as "Bold Italic", or the one and then the other. */
PangoFontDescription *font_find(PangoContext *context, const char *name, GError **error);
