/* The inside of a Pipeline, for the files of this folder. */
#pragma once

#include "ops/operation.h"
#include "pipeline/encoding.h"
#include "pipeline/seconds.h"
#include "pipeline/site.h"
#include "pipeline/size_limit.h"

typedef struct {
    const Operation *operation;
    Value values[ARGUMENTS_MAX];
} Call;

typedef struct {
    char *name;
    Pipeline *pipeline; /* with only its own output keys given */
} Rendition;

struct Pipeline {
    const Site *site;
    const Pipeline *preset; /* named by the text; borrowed only while parsing */
    Value output[OUTPUT_KEY_COUNT];
    Acceptance acceptance;
    GArray *renditions; /* of Rendition; NULL if there are none */
    bool is_rendition;
    bool keeps_copyright;
    bool is_lenient; /* as other servers are: it drops pages and channels where ours would refuse */
    int32_t max_frames; /* later ones are dropped; 0 for no such limit */
    Shrinker *shrink;   /* may be NULL */
    Operation *adopted; /* may be NULL */
    int32_t second_count;
    Second seconds[PIPELINE_MAX_SECONDS];
    int32_t call_count;
    Call calls[PIPELINE_MAX_OPERATIONS];
};

Pipeline *pipeline_new(const Site *site);

static inline const Rendition *pipeline_rendition(const Pipeline *pipeline, guint index) {
    return &g_array_index(pipeline->renditions, Rendition, index);
}

/* Fills in the output keys that hold for a rendition: its own, or else the shared ones. */
void rendition_output(const Pipeline *shared, const Pipeline *own, Value *output);
int32_t pipeline_result_count(const Pipeline *pipeline);
/* Likewise for one of the results. Returns the pipeline that has its last operations. */
const Pipeline *pipeline_result_output(const Pipeline *pipeline, int32_t index, Value *output);
/* Puts the rendition's name before the message, and returns false. */
bool rendition_blame(const char *name, GError **error);
/* Whether the output keys of any result pass the test. */
bool pipeline_any_output(const Pipeline *pipeline, bool (*test)(const Value *output));

/* For the readers of the two forms. */

/* Appends a call with no arguments yet. Once they are read, the reader calls call_complete. */
Call *pipeline_add_call(Pipeline *pipeline, const char *name, GError **error);
/* The position of the argument called `name`, or -1. */
int32_t call_find_argument(const Call *call, const char *name, GError **error);
/* Refuses `word` for an operation that has no arguments. */
bool fail_no_arguments(GError **error, const char *word);
bool call_complete(Call *call, GError **error);
/* Puts the operation's name before the message, and returns false. */
bool call_blame(const Call *call, GError **error);
bool pipeline_name_preset(Pipeline *pipeline, const char *name, GError **error);

/* The readers. */

/* Cuts up `query` in place. `*json` becomes the value of its pipeline key, if it has one. */
bool pipeline_read_query(Pipeline *pipeline, char *query, const char **json, GError **error);
/* Reads one operation in the query's notation, such as "blur:2". Cuts up `text` in place. */
bool pipeline_read_call(Pipeline *pipeline, char *text, GError **error);
bool pipeline_read_json(Pipeline *pipeline, const char *text, size_t length, GError **error);
bool pipeline_read_object(Pipeline *pipeline, json_t *object, GError **error);
bool renditions_read(Pipeline *pipeline, json_t *object, GError **error);
/* `value` is an object in the JSON form, or a string in the query form. */
Pipeline *pipeline_parse_rendition(json_t *value, const Site *site, GError **error);
