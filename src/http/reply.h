/* Queues the reply to a request, with the headers that every reply carries. */
#pragma once

#include "http/request.h"

typedef struct {
    const char *name;
    const char *value; /* NULL leaves the header out */
} Header;

/* Takes the response, of `size` bytes; NULL closes the connection. `headers` ends with an empty
 * entry. */
enum MHD_Result reply_with(Request *request, unsigned status, struct MHD_Response *response,
                           size_t size, const Header *headers);
/* 204. */
enum MHD_Result reply_empty(Request *request, const Header *headers);
enum MHD_Result reply_not_modified(Request *request);
enum MHD_Result reply_bytes(Request *request, const char *media_type, GBytes *body);
/* Takes the document. */
enum MHD_Result reply_json(Request *request, json_t *document);
/* Likewise, with 202. */
enum MHD_Result reply_accepted(Request *request, json_t *document, const char *location);
enum MHD_Result reply_problem(Request *request, const GError *error);
/* For a route with statuses of its own. */
enum MHD_Result reply_problem_as_text(Request *request, unsigned status, const GError *error,
                                      const char *text);
