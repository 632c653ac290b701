/* The bearer tokens of token-file. Only their digests are kept, and no error quotes one. */
#pragma once

#include "base/error.h"

typedef GArray Tokens;

/* A file without a token is an error. */
Tokens *tokens_load(const char *path, GError **error);
/* `authorization` is the header's value, or NULL. */
bool tokens_check(const Tokens *tokens, const char *authorization, GError **error);
/* For a token that came without the scheme. */
bool tokens_check_bare(const Tokens *tokens, const char *token, GError **error);
