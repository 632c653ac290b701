/* The thread that takes connections from the listeners, deals them to the HTTP threads, and ends
 * those of bad clients. */
#pragma once

#include "http/listener.h"
#include "http/request.h"

typedef struct Acceptor Acceptor;

/* Starts the HTTP threads too. Borrows the service and the listeners. Returns NULL, with errno set,
 * if the system refuses a thread or a descriptor. */
Acceptor *acceptor_new(Service *service, const Listeners *listeners, int32_t http_threads);
/* Closes every connection. */
void acceptor_free(Acceptor *acceptor);
