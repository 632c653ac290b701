/* Where S3 is, and who we are to it. */
#pragma once

#include "base/settings.h"
#include "store/location.h"

typedef struct {
    char *endpoint; /* with no slash at its end */
    char *region;
    char *key_id, *secret; /* both NULL for public buckets */
    char *session_token;   /* may be NULL */
} S3Account;

/* What the settings leave out comes from the AWS_* variables. */
S3Account *s3_account_load(const Settings *settings, GError **error);
void s3_account_free(S3Account *account);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(S3Account, s3_account_free)

char *s3_object_url(const S3Account *account, const Location *object);
