/* What a request's headers say about its body and its name. */
#pragma once

#include "http/request.h"

/* The length is 0 for a chunked body. Refuses headers that could be read in two ways. */
bool headers_read_length(const Request *request, uint64_t *length, GError **error);
bool headers_expect_continue(const Request *request);
/* The client's X-Request-Id if it is plain text, or else NULL. */
const char *headers_find_id(const Request *request);
