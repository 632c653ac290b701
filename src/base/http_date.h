/* Times as HTTP writes them. They are in Unix seconds. */
#pragma once

#include <stdint.h>

typedef struct {
    char text[sizeof "Sun, 06 Nov 1994 08:49:37 GMT"];
} HttpDate;

HttpDate http_date_write(int64_t time);
/* 0 for NULL, or a text in any other form. */
int64_t http_date_read(const char *text);
