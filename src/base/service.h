/* The conversation with systemd. Outside systemd these do nothing. */
#pragma once

#include "base/error.h"

/* `state` is as for sd_notify, such as "READY=1". */
void service_notify(const char *state);

/* Sets `descriptor` to the listening socket that systemd passed, or to -1 if there is none. Call
 * before any thread starts. */
bool service_inherit_socket(int *descriptor, GError **error);
