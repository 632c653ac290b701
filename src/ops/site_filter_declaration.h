/* The lines of a filter's file that start with "// @". */
#pragma once

#include "ops/site_filter_operation.h"

/* Fills in the operation's summary, arguments, radius and treatment of alpha, and stores the line
 * of each argument. An error starts with "line N: ". */
bool site_filter_read_declarations(SiteFilterOperation *operation, char **lines,
                                   int32_t argument_lines[SITE_FILTER_MAX_ARGUMENTS],
                                   GError **error);
