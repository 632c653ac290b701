/* The daemon's settings. One table drives the file, the PRISMD_* variables, the flags and --help.
 */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef enum { BACKEND_AUTO, BACKEND_CUDA, BACKEND_CPU } BackendChoice;
typedef enum { ACCESS_LOG_OFF, ACCESS_LOG_TEXT, ACCESS_LOG_JSON } AccessLogChoice;

/* A line of a section, still unchecked. */
typedef struct {
    char *name;
    char *text;
    int32_t line;
} Definition;

/* A number is 0 for "auto". A choice is its index among the setting's `choices`. */
typedef struct {
    char *listen;
    int32_t listen_line; /* in the file; 0 if the address came from elsewhere */
    char *config;        /* the file that was read; NULL if none was */
    int32_t backend;
    char *devices;
    int32_t gpu_decoding;
    double max_launch_ms;
    uint64_t max_body;
    uint64_t max_batch;
    char *spool_dir; /* NULL for the temporary folder */
    uint64_t max_pixels;
    int32_t max_frames;
    uint64_t max_total_pixels;
    uint64_t host_memory;
    uint64_t device_memory;
    double timeout_seconds;
    int32_t max_queue;
    int32_t threads;
    int32_t http_threads;
    bool allow_anonymous;
    char *token_file, *tls_cert, *tls_key, *allow_origin, *allow_host; /* each may be NULL */
    char *source_root, *allow_source, *source_ca_file;                 /* likewise */
    char *s3_endpoint, *s3_region, *s3_credentials;                    /* likewise */
    char *user_agent;                                                  /* likewise */
    uint64_t max_source;
    double source_timeout_seconds;
    int32_t max_redirects;
    int32_t max_fetches;
    double cache_max_age_seconds;
    char *destination_root, *allow_destination; /* each may be NULL */
    double destination_timeout_seconds;
    struct {
        char *servers, *credentials, *ca_file, *cert, *key; /* each may be NULL */
        char *name;
        bool works;
        int32_t replicas, max_jobs, tries;
        double ack_wait_seconds, retry_wait_seconds, keep_seconds;
    } nats;
    int32_t access_log;
    int32_t log_level;                         /* counts from LOG_LEVEL_ERROR */
    char *filters_dir;                         /* NULL for filters.d beside the file */
    char *sign_key, *sign_salt, *sign_trusted; /* each may be NULL */
    char *sign_key_file, *sign_salt_file;      /* likewise */
    int32_t sign_size;
    struct {
        char *prefix, *separator, *output;
        char *base_url, *replace, *auto_formats, *enforce_formats; /* each may be NULL */
        char *allow_options, *fallback_image;                      /* likewise */
        char *preferred_formats;
        int32_t fallback_status;
        bool only_presets, file_names, allow_limits, client_hints;
        double max_age_seconds, fallback_max_age_seconds;
        GArray *presets; /* of Definition */
    } imgproxy;
    char *imaginary_prefix;
    char *imaginary_sign_key; /* may be NULL */
    GArray *presets;          /* of Definition */
    GArray *watermarks;       /* likewise; the texts are paths */
} Settings;

typedef enum {
    SETTING_TEXT,
    SETTING_PATH, /* text; in the file, a relative one starts from the file's folder */
    SETTING_SWITCH,
    SETTING_CHOICE,
    SETTING_COUNT,
    SETTING_SIZE,
    SETTING_SECONDS,
    SETTING_MILLISECONDS,
} SettingKind;

typedef struct {
    const char *name;
    SettingKind kind;
    size_t offset;       /* in Settings */
    const char *initial; /* as a user would write it; a number takes "auto" only if this is that */
    double minimum, maximum;
    const char *const *choices; /* ends with NULL */
    const char *placeholder;    /* for the value, in --help */
    const char *help;
    bool reloads; /* takes effect without a restart */
} Setting;

enum { SETTINGS_TABLE_LENGTH = 80 };
extern const Setting settings_table[SETTINGS_TABLE_LENGTH];

/* Every setting has its default. */
Settings *settings_new(void);
void settings_free(Settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Settings, settings_free)

/* Ignores case, and reads "_" as "-". The error suggests the nearest name. */
const Setting *setting_find(const char *name, GError **error);
bool setting_assign(const Setting *setting, Settings *settings, const char *value, GError **error);
bool setting_differs(const Setting *setting, const Settings *one, const Settings *other);

/* Applies the text of a settings file. An error starts with "line N: ". */
bool settings_parse_file(Settings *settings, const char *text, size_t length, GError **error);

/* A path as the settings file means it: a relative one starts from that file's folder. */
char *settings_resolve_path(const Settings *settings, const char *path);

/* The value of a setting such as imgproxy-prefix: empty, or with a slash at its start and none at
 * its end. */
char *settings_read_prefix(const char *name, const char *text, GError **error);

/* `listen` is judged only when it is used. Puts its file and line, if it has any, before the error,
 * and returns false. */
bool settings_blame_listen(const Settings *settings, GError **error);

typedef enum { COMMAND_SERVE, COMMAND_CHECK, COMMAND_HELP, COMMAND_VERSION } Command;

#define SETTINGS_DEFAULT_FILE SYSCONFDIR "/prismd.conf"

typedef struct {
    char **arguments;
    char **environment;
    const char *default_file; /* read if it exists and no other is named */
} SettingsSources;

/* Flags beat variables, which beat the file. Help and version need no valid settings, and get the
 * defaults. */
Settings *settings_load(const SettingsSources *sources, Command *command, GError **error);
char *settings_help(void);
