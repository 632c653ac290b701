/* Jobs written as JSON Lines. */
#pragma once

#include "ctl/run.h"

/* Adds an item or a failure to the run for each line that is not blank. `path` may be -. */
bool job_list_read(Run *run, const char *path, GError **error);
