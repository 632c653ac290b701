/* Tells the public internet from this machine and the networks around it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

/* IPv4 is held as ::ffff:a.b.c.d, so that an address has one form. */
typedef struct {
    uint8_t bytes[16];
} Address;

/* Takes the usual notations, without brackets. Returns false for a host name. */
bool address_parse(const char *text, Address *address);
/* Returns false unless the socket is IPv4 or IPv6. */
bool address_from_socket(const struct sockaddr *socket, Address *address);

bool address_is_public(Address address);
