/* A file that gets its name only once it is whole. */
#pragma once

#include "ctl/folder.h"

typedef struct {
    const Folder *folder;
    char *name; /* NULL while the draft is not open */
    char *hidden_name;
    int descriptor;
} Draft;

bool draft_open(Draft *draft, const Folder *folder, const char *name, GError **error);
bool draft_write(Draft *draft, const char *bytes, size_t size, GError **error);
bool draft_publish(Draft *draft, GError **error);

/* Removes what was not published. */
void draft_clear(Draft *draft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draft, draft_clear)

bool is_draft_name(const char *name);
