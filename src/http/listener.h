/* The listening socket: our own, or one inherited from systemd. */
#pragma once

#include "base/settings.h"

typedef struct {
    int descriptor; /* non-blocking */
    bool inherited;
    bool is_tcp;
    char *url;       /* "http://HOST:PORT" or "unix:PATH" */
    char *unix_path; /* removed by listener_free; NULL unless we made it */
} Listener;

/* An inherited socket takes the place of the `listen` setting. The error is ERROR_BAD_SETTING only
 * if trying again cannot help. */
Listener *listener_new(const Settings *settings, GError **error);
void listener_free(Listener *listener);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listener, listener_free)

/* Makes listener_new's refusals without binding, since a running daemon may hold the address. */
bool listener_check(const char *address, bool allow_anonymous, GError **error);
