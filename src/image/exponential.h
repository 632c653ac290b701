/* A library's or the hardware's exponential would differ between the back ends. */
#pragma once

#include "base/numbers.h"

#include <math.h>
#include <string.h>

/* For a power from -100 to 0, to a few parts in a million. Adding `rounder` leaves the whole part
 * of the power in the low bits, from where it moves into the exponent; a polynomial does the rest.
 */
PORTABLE float power_of_two(float power) {
    const float rounder = 0x1.8p23f;
    const float whole = power + rounder, rest = power - (whole - rounder);
    float result = fmaf(0.009570104f, rest, 0.055917904f);
    result = fmaf(result, rest, 0.24024746f);
    result = fmaf(result, rest, 0.6931218f);
    result = fmaf(result, rest, 0.9999993f);
    uint32_t bits, whole_bits;
    memcpy(&bits, &result, sizeof bits);
    memcpy(&whole_bits, &whole, sizeof whole_bits);
    bits += whole_bits << 23;
    memcpy(&result, &bits, sizeof result);
    return result;
}
