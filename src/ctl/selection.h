/* What --include, --exclude and --copy choose. Places are paths in the tree. */
#pragma once

#include "ctl/command_line.h"
#include "ctl/item.h"

bool selection_excludes(const CommandLine *flags, const char *place);

/* Whether it has the name of something that can be processed. */
bool selection_is_input(const CommandLine *flags, const Item *item, bool takes_shards);

/* Returns why the item is left out, or NULL. It may make a copy of the item. */
const char *selection_apply(const CommandLine *flags, Item *item, bool takes_shards);

/* Such a glob chooses among shards. Any other chooses among images, in a tree and in its shards. */
bool glob_names_shards(const char *glob);
