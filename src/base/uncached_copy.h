/* For bytes that the GPU will read next, and the CPU perhaps never. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Like memcpy, but whole cache lines go straight to memory. That spares reading them first and
 * keeps the sockets' buffers in cache, which together save a quarter of the cost of receiving. */
void copy_uncached(uint8_t *target, const uint8_t *source, size_t bytes);
