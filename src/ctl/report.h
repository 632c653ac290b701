/* What a run tells its user, on standard error. */
#pragma once

#include "ctl/run.h"

/* Rewrites the terminal's last line. */
void report_progress(const Run *run);

/* These come once the run's threads have ended. */
void report_failures(Run *run);
void report_idle_flags(const Run *run);
void report_totals(const Run *run);
/* For a run that shows no totals, which would include them. */
void report_losses(const Run *run);

/* Fails if the run had nothing to work on. */
bool report_check_found(const Run *run, const char *input, GError **error);
