/* Connections between two programs on one machine. */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>

/* Whether it is a loopback address or a unix socket's. */
bool address_is_local(const struct sockaddr *address);

/* Makes room for a whole photograph. The kernel sizes buffers by the round trip, which here is so
 * short that a file would go in many small turns. */
void local_socket_widen(int descriptor);
