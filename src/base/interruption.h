/* Lets long work inside a library's callbacks ask whether its job is still wanted. The question
 * belongs to the thread, so that it need not be threaded through every codec. */
#pragma once

#include "base/error.h"

/* `check` returns true, and sets the error, to stop the work. NULL ends the watch. */
void interruption_watch(bool (*check)(const void *context, GError **error), const void *context);

/* Cheap enough for every few rows. False on a thread that watches nothing. */
bool interrupted(GError **error);
