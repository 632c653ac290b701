/* Queues the reply to a request, with the headers that every reply carries. */
#pragma once

#include "http/request.h"

typedef struct {
    const char *name;
    const char *value; /* NULL leaves the header out */
} Header;

/* 204. `headers` ends with an empty entry. */
enum MHD_Result reply_empty(Request *request, const Header *headers);
enum MHD_Result reply_bytes(Request *request, const char *media_type, GBytes *body);
/* Takes the document. */
enum MHD_Result reply_json(Request *request, json_t *document);
enum MHD_Result reply_problem(Request *request, const GError *error);
/* Sends from the outcome's own bytes, and keeps a reference to them. */
enum MHD_Result reply_image(Request *request, const JobOutcome *outcome);
