/* The keys that sign URLs. No message here quotes a key, a salt or a signature. */
#pragma once

#include "settings/settings.h"

enum { SIGNATURE_MAX_BYTES = 32 };

typedef struct {
    GPtrArray *keys, *salts; /* of GBytes, in pairs; empty without sign-key */
    char **trusted;
    size_t size;
} Signer;

/* `signer` starts zeroed, and needs signer_clear whatever the result. */
bool signer_load(Signer *signer, const Settings *settings, GError **error);
void signer_clear(Signer *signer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Signer, signer_clear)

static inline bool signer_has_keys(const Signer *signer) {
    return signer->keys->len > 0;
}

/* With the pair at `index`. */
char *signer_sign(const Signer *signer, guint index, const char *text);
/* Whether any pair gives this signature. */
bool signer_verifies(const Signer *signer, const char *signature, const char *text);
/* Whether it is one of the words of sign-trusted. */
bool signer_trusts(const Signer *signer, const char *signature);

/* The first `size` bytes of the HMAC-SHA256 of the salt and then the text, in base64url. `salt` may
 * be NULL. */
char *signature_new(GBytes *key, GBytes *salt, const char *text, size_t size);
/* The time that this takes tells nothing but the right one's length. */
bool signature_matches(const char *right, const char *given);
