/* Turns CIE L*a*b* into sRGB with lcms. libtiff would render it with a yellow cast. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct LabConverter LabConverter;

/* For samples of 8 or 16 bits. TIFF's own a* and b* are signed, and ICC's are not. `white` is a
 * chromaticity, and becomes sRGB's. NULL if there is no memory. */
LabConverter *lab_converter_new(uint32_t bits, bool is_signed, const float white[2]);
void lab_converter_free(LabConverter *converter);

/* In place, to samples of the same depth. */
void lab_convert(const LabConverter *converter, uint32_t values[3]);
