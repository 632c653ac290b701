/* One reading of the settings, with all that they name loaded. It never changes once it is in use:
 * a reload makes another, and a request keeps the one that it started with. */
#pragma once

#include "access/certificate.h"
#include "access/tokens.h"
#include "engine/engine.h"
#include "imgproxy/dialect.h"
#include "pipeline/site.h"
#include "signing/signer.h"
#include "store/rules.h"

#include <pthread.h>

typedef struct {
    Tokens *tokens;           /* NULL lets anyone in */
    Certificate *certificate; /* NULL for plain HTTP */
    char **origins;           /* NULL without allow-origin */
    char **hosts;
    Signer signer;
    Dialect *dialect;
    char *imaginary_prefix;
    GBytes *imaginary_sign_key; /* may be NULL */
    StoreRules *rules;
    Site *site;
    char *digest; /* of the version, and the site's presets, watermarks and filters */
    int64_t max_age_seconds;
    AccessLogChoice access_log;
} Config;

/* `previous` is the one in use, or NULL. At start there is no engine yet, so that mistakes show
 * before a GPU warms up; config_load_site then does the rest. The engine must outlive the result.
 */
Config *config_load(const Settings *settings, Engine *engine, const Config *previous,
                    GError **error);
bool config_load_site(Config *config, const Settings *settings, Engine *engine,
                      const Config *previous, GError **error);
void config_unref(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_unref)

/* The one that new requests and jobs get. Any thread may call these. */
typedef struct {
    pthread_mutex_t lock;
    _Atomic(Config *) config;
} CurrentConfig;

/* Takes the reference, which may be NULL at the end. */
void current_config_set(CurrentConfig *current, Config *config);
/* Makes `*held`, which may be NULL, a reference to the current one. If that is so already, it takes
 * no lock and writes nothing. */
void current_config_follow(CurrentConfig *current, Config **held);
