/* Base64 in the alphabet that is safe in URLs. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Without padding. */
char *base64url_encode(const uint8_t *data, size_t size);
/* Padding is optional. NULL if the text is malformed, or stands for one with a zero byte. */
char *base64url_decode_text(const char *text);
