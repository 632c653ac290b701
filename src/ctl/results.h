/* Names and saves an item's results. */
#pragma once

#include "ctl/run.h"
#include "ctl/temp_file.h"

/* The names in its folder that an item's results are likely to get. Where that depends on whether
 * it is animated, both are listed. The image's own bytes may yet choose another format. */
GPtrArray *results_guess_names(const json_t *resolved, const Item *item);

/* Starts the temporary file with a reply's first bytes, if they are of an image for a tree. The
 * rest can then be written as it comes, and results_finish ends it. Any other reply, such as a form
 * of renditions, leaves the temporary file closed without an error, and is for results_save. */
bool results_begin(const Run *run, const Item *item, TempFile *temp, const char *bytes, size_t size,
                   GError **error);
bool results_finish(Run *run, Item *item, TempFile *temp, GError **error);

/* Saves an image, or a form of renditions. */
bool results_save(Run *run, Item *item, const char *type, const GString *reply, GError **error);

/* Writes the next bytes of a shard's result. The first call opens the temporary file, if it needs
 * one. */
bool results_stream(const Run *run, const Item *item, TempFile *temp, const char *bytes,
                    size_t size, GError **error);

/* Makes the input's own bytes its result. It fails without an error if the run is stopped. */
bool results_copy(Run *run, Item *item, GError **error);
