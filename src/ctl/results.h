/* Names and saves an item's outputs, and knows when an earlier run has. */
#pragma once

#include "ctl/draft.h"
#include "ctl/run.h"

/* A preset or the image's own bytes may decide what the outputs are called, so this goes by the
 * replies so far: it holds if all the outputs that a like input had are present for this one. */
bool results_are_present(const Run *run, const Item *item);

/* Starts the draft with a reply's first bytes, if they are of an image that a tree still lacks. The
 * rest can then be written as it comes, and results_publish ends it. Any other reply, such as a
 * form of renditions, leaves the draft closed without an error, and is for results_save. */
bool results_begin(const Run *run, const Item *item, Draft *draft, const char *bytes, size_t size,
                   GError **error);
bool results_publish(Run *run, const Item *item, Draft *draft, GError **error);

/* Saves an image, or a form of renditions. Sets `was_present` if nothing was left to write. */
bool results_save(Run *run, const Item *item, const char *type, const GString *reply,
                  bool *was_present, GError **error);

/* Writes the next bytes of a shard's result. The first call opens the draft, if it needs one. */
bool results_stream(const Run *run, const Item *item, Draft *draft, const char *bytes, size_t size,
                    GError **error);
