/* What SIGHUP does. */
#pragma once

#include "base/settings.h"
#include "http/server.h"

/* Reads the settings again and puts a new site in place of the current one. After a mistake nothing
 * changes. `started` is what the daemon started with. */
bool reload(const Settings *started, const SettingsSources *sources, const ServerOptions *running,
            GError **error);
