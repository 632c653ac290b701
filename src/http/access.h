/* Who may call a route. Tokens decide where there are any. Without them, being able to connect is
 * enough, and so the web pages that a browser on this network shows are kept out. */
#pragma once

#include "http/request.h"

/* `needs_token` counts only if the server has tokens. Sets the request's field of that name. */
bool access_check(Request *request, bool needs_token, GError **error);
/* A route's `authorise`. A signature, if the query has one, stands in for that check. */
bool access_check_signed(Request *request, GError **error);

/* A browser's question before the real request, under CORS. It carries no token. */
bool access_is_preflight(const Request *request, const char *method);
Handler access_answer_preflight;
