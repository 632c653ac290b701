#include "config.h"

#include "base/service.h"

#ifdef HAVE_SYSTEMD

#include <sys/socket.h>
#include <systemd/sd-daemon.h>

void service_notify(const char *state) {
    sd_notify(false, state);
}

bool service_inherit_socket(int *descriptor, GError **error) {
    int count = sd_listen_fds(true);
    *descriptor = count > 0 ? SD_LISTEN_FDS_START : -1;
    if (count > 1 || (count == 1 && sd_is_socket(*descriptor, AF_UNSPEC, SOCK_STREAM, true) <= 0))
        return fail(error, ERROR_BAD_SETTING,
                    "systemd must pass one listening stream socket; give prismd.socket a single "
                    "ListenStream= and no Accept=yes");
    return true;
}

#else

void service_notify(const char *state G_GNUC_UNUSED) {}

bool service_inherit_socket(int *descriptor, GError **error) {
    *descriptor = -1;
    if (g_getenv("LISTEN_FDS"))
        return fail(error, ERROR_BAD_SETTING,
                    "this build cannot take a socket from systemd; install libsystemd-dev and "
                    "build again");
    return true;
}

#endif
