/* The daemon's life: start, serve, drain. */
#pragma once

#include "base/settings.h"

/* Returns after SIGTERM or SIGINT, or with an error after the GPU is lost. Call before any thread
 * starts. */
bool serve(const Settings *settings, GError **error);
