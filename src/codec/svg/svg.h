/* SVG through librsvg. */
#pragma once

#include "codec/library.h"

/* It draws at the size of its target, whatever size the file names. */
extern const Library svg_library;

/* The decoders of embedded pictures are plugins, which the sandbox could no longer load. */
void svg_format_load_plugins(void);
