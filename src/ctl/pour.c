#include "ctl/pour.h"

#include <errno.h>
#include <sys/sendfile.h>

bool pour_begin(Pour *pour) {
    if (pour->state == POUR_WANTED)
        pour->state = POUR_UNDER_WAY;
    return pour->state == POUR_UNDER_WAY;
}

void pour_follow(Pour *pour, curl_socket_t socket, int what) {
    if (what != CURL_POLL_REMOVE)
        pour->socket = socket;
    else if (pour->socket == socket)
        pour->socket = CURL_SOCKET_BAD;
}

void pour_continue(Pour *pour, CURL *handle, int file, size_t size, size_t *sent) {
    if (pour->state != POUR_UNDER_WAY)
        return;
    off_t offset = (off_t)*sent;
    ssize_t count = sendfile(pour->socket, file, &offset, size - *sent);
    *sent = (size_t)offset;
    if (count > 0 ? *sent < size : count < 0 && errno == EAGAIN)
        return;
    pour->state = POUR_OVER;
    curl_easy_pause(handle, CURLPAUSE_CONT);
}
