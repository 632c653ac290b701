/* imgproxy's processing options, from one table. */
#pragma once

#include "imgproxy/arguments.h"

/* Unless a field says otherwise, 0 asks for nothing. */
typedef struct {
    Processing processing;

    Format format; /* FORMAT_NONE if the URL names none */
    int64_t quality, format_qualities[FORMAT_COUNT], max_bytes;
    bool strips_metadata, keeps_copyright, strips_profile;

    bool raw;
    bool skips[FORMAT_COUNT];
    double max_source_megapixels, max_frame_megapixels;
    int64_t max_source_bytes, max_frames;

    int64_t expires; /* in Unix seconds */
    char *file_name; /* any bytes; NULL to follow the source's */
    bool is_attachment;

    char *native_preset; /* the name of one of [presets]; or NULL */

    bool enforces_thumbnail; /* checked, and then without effect */
} UrlOptions;

/* imgproxy's defaults. */
UrlOptions options_default(void);
void options_clear(UrlOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UrlOptions, options_clear)

/* How options are written on one server. */
typedef struct {
    char *separator;
    GHashTable *presets; /* from each name to its options, as a string vector */
    bool allows_limits;  /* outside presets */
    uint64_t forbidden;  /* likewise; a bit for each option of the table */
} Grammar;

/* Forbids URLs every option but those in the list, which may have any of their names. */
bool grammar_allow_only(Grammar *grammar, const char *list, GError **error);

/* `text` is one segment of a path, such as "rs:fit:300:200". */
bool options_apply(UrlOptions *options, const Grammar *grammar, const char *text, GError **error);
bool options_apply_preset(UrlOptions *options, const Grammar *grammar, const char *name,
                          GError **error);

/* The names of the option at `index` in the table, ending with NULL; or NULL past the last. */
const char *const *option_names(size_t index);
