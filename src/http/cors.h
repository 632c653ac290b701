/* Lets pages from the origins of allow-origin call prismd. */
#pragma once

#include "http/request.h"

/* A browser's question before the real request. It carries no token. */
bool cors_is_preflight(const Request *request, const char *method);
Handler cors_answer_preflight;
/* For every reply, errors included. */
void cors_add_headers(const Request *request, struct MHD_Response *response);
