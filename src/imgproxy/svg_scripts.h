/* Takes out of an SVG whatever could run a script in a browser, and leaves its other bytes alone.
 */
#pragma once

#include "format/encoded.h"

/* Borrows `file` if it has nothing of the kind. NULL for a file about which we cannot be sure. */
GBytes *svg_without_scripts(Encoded file, GError **error);
