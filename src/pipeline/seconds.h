/* The second images that a pipeline's operations name. A request gives each its file before the
 * pipeline is shared: from its form, or from the URL of the key with.NAME. */
#pragma once

#include "ops/argument.h"
#include "pipeline/pipeline.h"

typedef struct {
    char name[NAME_MAX_LENGTH + 1];
    char *url;    /* NULL unless a key gives one */
    GBytes *file; /* NULL until it is given */
    bool is_named_by_operation;
} Second;

/* NULL past the last, and for a NULL pipeline. */
Second *pipeline_second(const Pipeline *pipeline, int32_t index);
/* Likewise by its name, in any case. */
Second *pipeline_find_second(const Pipeline *pipeline, const char *name);
/* Takes the file, even if it fails because that is no image. */
bool second_give(Second *second, GBytes *file, GError **error);
/* Puts the image's name before the message, and returns false. */
bool second_blame(const char *name, GError **error);

/* Refuses an image that has neither a file nor a URL. */
bool pipeline_check_seconds(const Pipeline *pipeline, GError **error);
/* For an image that no operation takes: refuses it if a watermark has its name, which is why. */
bool pipeline_check_not_watermark(const Pipeline *pipeline, const char *name, GError **error);
bool pipeline_needs_fetches(const Pipeline *pipeline);

/* For the parser. */

/* The NAME of a key with.NAME, or NULL for any other key. */
const char *second_name_in_key(const char *key);
bool seconds_read_url(Pipeline *pipeline, const char *name, const char *url, GError **error);
/* Adds those of `other`, whose URLs give way to the pipeline's own. */
bool seconds_take_over(Pipeline *pipeline, const Pipeline *other, GError **error);
/* Once all is read, lists those that its operations and renditions name. */
bool seconds_collect(Pipeline *pipeline, GError **error);
bool seconds_check_used(const Pipeline *pipeline, GError **error);
void seconds_clear(Pipeline *pipeline);
