#include "base/local_socket.h"

#include <netinet/in.h>

enum { SEND_BYTES = 1 << 20, RECEIVE_BYTES = 2 << 20 };

bool address_is_local(const struct sockaddr *address) {
    const struct sockaddr_in *ipv4 = (const void *)address;
    const struct sockaddr_in6 *ipv6 = (const void *)address;
    switch (address->sa_family) {
    case AF_INET:
        return ntohl(ipv4->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    case AF_INET6:
        return IN6_IS_ADDR_LOOPBACK(&ipv6->sin6_addr);
    default:
        return address->sa_family == AF_UNIX;
    }
}

void local_socket_widen(int descriptor) {
    setsockopt(descriptor, SOL_SOCKET, SO_SNDBUF, &(int){SEND_BYTES}, sizeof(int));
    setsockopt(descriptor, SOL_SOCKET, SO_RCVBUF, &(int){RECEIVE_BYTES}, sizeof(int));
}
