/* The weights behind resample_prepare. */
#pragma once

#include "image/resample.h"

#include <glib.h>

/* Like resample_prepare, with no cache. */
GBytes *resample_table_new(const ResampleRequest *request, Resample *resample);
