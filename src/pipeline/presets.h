/* A site's named pipelines. */
#pragma once

#include "pipeline/pipeline.h"

GArray *presets_new(void);
/* As site_add_preset. The preset borrows the operations of `site`. */
bool presets_add(GArray *presets, const Site *site, const char *name, const char *text,
                 GError **error);
/* `presets` may be NULL. Ignores case. */
const Pipeline *presets_find(const GArray *presets, const char *name, GError **error);
/* Refuses a preset with a text that no image could get. Waits for the sandbox. */
bool preset_check_fonts(const Pipeline *preset, GError **error);
