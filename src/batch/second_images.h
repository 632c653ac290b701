/* The second images that all the items of a batch share. */
#pragma once

#include "batch/contents.h"
#include "store/second_fetch.h"

/* Gives the pipeline the parts of the form that it names, which are then no members. Fetches the
 * rest, and waits for them. The pipeline may borrow from the body from then on. */
bool second_images_gather(Contents *contents, Pipeline *pipeline, Store *store, StoreRules *rules,
                          GError **error);
