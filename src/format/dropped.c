#include "format/dropped.h"

#include <glib.h>

const char *const DROPPED_NAMES[DROPPED_KINDS] = {"frames", "alpha", "depth", "hdr"};

DroppedList dropped_list(Dropped dropped, const char *quote) {
    DroppedList list = {""};
    for (size_t kind = 0, length = 0; kind < DROPPED_KINDS; kind++) {
        if (dropped >> kind & 1)
            length += (size_t)g_snprintf(list.text + length, sizeof list.text - length, "%s%s%s%s",
                                         length ? ", " : "", quote, DROPPED_NAMES[kind], quote);
    }
    return list;
}

json_t *dropped_to_json(Dropped dropped) {
    json_t *names = json_array();
    for (size_t kind = 0; kind < DROPPED_KINDS; kind++) {
        if (dropped >> kind & 1)
            json_array_append_new(names, json_string(DROPPED_NAMES[kind]));
    }
    return names;
}
