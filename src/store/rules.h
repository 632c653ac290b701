/* What one reading of the settings lets the store reach. A reload makes another, and only S3's
 * credentials change in between. */
#pragma once

#include "store/allow_list.h"
#include "store/s3.h"

typedef struct StoreRules StoreRules;

struct StoreRules {
    const char *role;         /* "source" or "destination", as in the names of the settings */
    StoreRules *destinations; /* the same reading's rules for writing; NULL in those */
    int root;                 /* a descriptor of the root folder; -1 without one */
    AllowList *allowed;
    S3Account *s3;       /* NULL unless a bucket is allowed */
    const char *ca_file; /* NULL for the system's authorities alone */
    char *user_agent;    /* NULL for our own */
    size_t max_bytes;
    int32_t max_redirects;
    double timeout_seconds;
};

StoreRules *store_rules_load(const Settings *settings, GError **error);
StoreRules *store_rules_ref(StoreRules *rules);
void store_rules_unref(StoreRules *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoreRules, store_rules_unref)

bool store_rules_check(const StoreRules *rules, const Location *location, GError **error);
