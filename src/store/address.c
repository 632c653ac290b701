#include "store/address.h"

#include <arpa/inet.h>
#include <glib.h>
#include <string.h>

typedef struct {
    uint8_t start[16];
    unsigned bits;
} Range;

static const Range special_ipv4[] = {
    {{0}, 8},             /* unspecified, which reaches this machine */
    {{10}, 8},            /* private */
    {{100, 64}, 10},      /* carrier-grade NAT */
    {{127}, 8},           /* loopback */
    {{169, 254}, 16},     /* link-local */
    {{172, 16}, 12},      /* private */
    {{192, 0, 0}, 24},    /* protocol assignments */
    {{192, 0, 2}, 24},    /* documentation */
    {{192, 88, 99}, 24},  /* 6to4 relays */
    {{192, 168}, 16},     /* private */
    {{198, 18}, 15},      /* benchmarking */
    {{198, 51, 100}, 24}, /* documentation */
    {{203, 0, 113}, 24},  /* documentation */
    {{224}, 3},           /* multicast, reserved and broadcast */
};

/* Loopback, link-local, unique local and multicast addresses all lie outside this. */
static const Range global_ipv6 = {{0x20}, 3};
static const Range special_ipv6[] = {
    {{0x20, 0x01}, 23},             /* protocol assignments, such as Teredo */
    {{0x20, 0x01, 0x0d, 0xb8}, 32}, /* documentation */
    {{0x3f, 0xff}, 20},             /* documentation */
};

/* In these, an IPv4 address follows the prefix, and is where the packets end up. */
static const Range carriers_of_ipv4[] = {
    {{[10] = 0xff, 0xff}, 96},      /* mapped */
    {{0x00, 0x64, 0xff, 0x9b}, 96}, /* NAT64 */
    {{0x20, 0x02}, 16},             /* 6to4 */
};

static const Range *find_range(const uint8_t *bytes, const Range *ranges, size_t count) {
    for (const Range *range = ranges; range < ranges + count; range++) {
        const unsigned whole = range->bits / 8, rest = range->bits % 8;
        if (memcmp(bytes, range->start, whole) == 0 &&
            (rest == 0 || (bytes[whole] ^ range->start[whole]) >> (8 - rest) == 0))
            return range;
    }
    return NULL;
}

bool address_is_public(Address address) {
    const uint8_t *bytes = address.bytes;
    const Range *carrier = find_range(bytes, carriers_of_ipv4, G_N_ELEMENTS(carriers_of_ipv4));
    if (carrier)
        return !find_range(bytes + carrier->bits / 8, special_ipv4, G_N_ELEMENTS(special_ipv4));
    return find_range(bytes, &global_ipv6, 1) &&
           !find_range(bytes, special_ipv6, G_N_ELEMENTS(special_ipv6));
}

static Address map_ipv4(struct in_addr ipv4) {
    Address address = {{[10] = 0xff, 0xff}};
    memcpy(address.bytes + 12, &ipv4, sizeof ipv4);
    return address;
}

bool address_parse(const char *text, Address *address) {
    struct in_addr ipv4;
    if (inet_pton(AF_INET, text, &ipv4) != 1)
        return inet_pton(AF_INET6, text, address->bytes) == 1;
    *address = map_ipv4(ipv4);
    return true;
}

bool address_from_socket(const struct sockaddr *socket, Address *address) {
    if (socket->sa_family == AF_INET)
        *address = map_ipv4(((const struct sockaddr_in *)socket)->sin_addr);
    else if (socket->sa_family == AF_INET6)
        memcpy(address->bytes, &((const struct sockaddr_in6 *)socket)->sin6_addr, sizeof *address);
    return socket->sa_family == AF_INET || socket->sa_family == AF_INET6;
}
