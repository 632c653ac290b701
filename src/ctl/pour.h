/* Sends a file from the page cache to curl's socket, while curl's own upload is paused. curl would
 * copy each byte twice, which takes a third of a machine that the daemon shares. */
#pragma once

#include <curl/curl.h>
#include <stdbool.h>

typedef enum { POUR_WANTED, POUR_UNDER_WAY, POUR_OVER } PourState;

typedef struct {
    PourState state;
    curl_socket_t socket; /* CURL_SOCKET_BAD unless curl watches it, and so keeps it open */
} Pour;

static const Pour NO_POUR = {POUR_OVER, CURL_SOCKET_BAD};

/* For the read callback: whether it must pause. curl then sends the headers and waits. */
bool pour_begin(Pour *pour);
/* For the socket callback. */
void pour_follow(Pour *pour, curl_socket_t socket, int what);
/* Sends what the socket takes. At the end, or on any error, it resumes the upload: the read
 * callback then goes on from `*sent`, and curl meets and reports that error itself. */
void pour_continue(Pour *pour, CURL *handle, int file, size_t size, size_t *sent);
