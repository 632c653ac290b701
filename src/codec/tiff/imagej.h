/* ImageJ's stacks. A large one has a single directory, and its other slices follow the first. */
#pragma once

#include "codec/tiff/page.h"

/* How many slices the page's description declares; 0 if it is not ImageJ's. */
int32_t imagej_count_slices(const TiffPage *page);
/* For a stack with one directory, sets `slice`. False if the file does not hold it. */
bool imagej_find_slice(TiffPage *page, int32_t number);
