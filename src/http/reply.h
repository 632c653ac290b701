/* Queues the reply to a request, with the headers that every reply carries. These return false if
 * the connection must close. */
#pragma once

#include "http/request.h"

typedef struct {
    const char *name;
    const char *value; /* NULL leaves the header out */
} Header;

/* For the reply to come, if that is a 200 or a 304. Copies both. */
void reply_add_result_header(Request *request, const char *name, const char *value);

/* Takes the response, of `size` bytes, which may be NULL. `headers` ends with an empty entry. */
bool reply_with(Request *request, unsigned status, struct MHD_Response *response, size_t size,
                const Header *headers);
/* The data must last as long as the request. */
bool reply_borrowed(Request *request, unsigned status, const void *data, size_t size,
                    const Header *headers);
/* Takes the text. */
bool reply_text(Request *request, const char *media_type, char *text);
/* Takes the document. */
bool reply_json(Request *request, json_t *document);
/* Likewise, with 202. */
bool reply_accepted(Request *request, json_t *document, const char *location);
bool reply_problem(Request *request, const GError *error);
/* These two are for a route with statuses of its own. The first takes the document. */
bool reply_problem_as_json(Request *request, unsigned status, const GError *error,
                           json_t *document);
bool reply_problem_as_text(Request *request, unsigned status, const GError *error,
                           const char *text);
