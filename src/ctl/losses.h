/* Counts the results that lack something which their inputs had. */
#pragma once

#include "ctl/run.h"

/* What Image-Dropped names, in one or more lines of headers. */
Dropped losses_in_headers(const char *lines, size_t size);

/* Both are for results that have been saved, and add to the item's line in the report. */
void losses_count(Run *run, Item *item, Dropped dropped);
/* `outputs` are those of a manifest's item or of a job's outcome. */
void losses_count_outputs(Run *run, Item *item, const json_t *outputs);

/* Such as "3 results dropped something (frames in 2, alpha in 1)", or NULL if none did. */
char *losses_describe(const Run *run);
