/* URL prefixes, as in allow-source. */
#pragma once

#include "store/address.h"
#include "store/location.h"

/* Of Location. */
typedef GPtrArray AllowList;

/* Commas or spaces part the entries. NULL gives an empty list. */
AllowList *allow_list_parse(const char *text, GError **error);

bool allow_list_has_scheme(const AllowList *list, Scheme scheme);
bool allow_list_covers(const AllowList *list, const Location *location);
/* The address guard: any public address, and others only if an entry has that address and port. */
bool allow_list_may_connect(const AllowList *list, Address address, int32_t port);
