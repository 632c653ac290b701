#include "ctl/losses.h"

#include <string.h>

/* Nothing for a name that only a later server knows. */
static Dropped kind_named(const char *name) {
    for (uint32_t kind = 0; kind < DROPPED_KINDS; kind++) {
        if (g_strcmp0(name, DROPPED_NAMES[kind]) == 0)
            return 1U << kind;
    }
    return 0;
}

static Dropped kinds_in_line(const char *line, size_t size) {
    static const char NAME[] = "Image-Dropped:";
    if (size <= strlen(NAME) || g_ascii_strncasecmp(line, NAME, strlen(NAME)) != 0)
        return 0;
    g_autofree char *value = g_strndup(line + strlen(NAME), size - strlen(NAME));
    g_auto(GStrv) names = g_strsplit(value, ",", 0);
    Dropped dropped = 0;
    for (char **name = names; *name; name++)
        dropped |= kind_named(g_strstrip(*name));
    return dropped;
}

Dropped losses_in_headers(const char *lines, size_t size) {
    Dropped dropped = 0;
    for (size_t length; size > 0; lines += length, size -= length) {
        const char *feed = memchr(lines, '\n', size);
        length = feed ? (size_t)(feed - lines) + 1 : size;
        dropped |= kinds_in_line(lines, length);
    }
    return dropped;
}

void losses_count(Run *run, Item *item, Dropped dropped) {
    if (!dropped)
        return;
    run->lacking_results++;
    for (uint32_t kind = 0; kind < DROPPED_KINDS; kind++)
        run->losses[kind] += dropped >> kind & 1;
    item->dropped |= dropped;
    if (run->report)
        item_set_detail(item, "dropped", dropped_to_json(item->dropped));
}

void losses_count_outputs(Run *run, Item *item, const json_t *outputs) {
    size_t index, at;
    const json_t *output, *name;
    json_array_foreach(outputs, index, output) {
        Dropped dropped = 0;
        json_array_foreach(json_object_get(output, "dropped"), at, name) {
            dropped |= kind_named(json_string_value(name));
        }
        losses_count(run, item, dropped);
    }
}

char *losses_describe(const Run *run) {
    const long results = run->lacking_results;
    if (results == 0)
        return NULL;
    g_autoptr(GString) kinds = g_string_new(NULL);
    for (uint32_t kind = 0; kind < DROPPED_KINDS; kind++) {
        const long count = run->losses[kind];
        if (count > 0)
            g_string_append_printf(kinds, "%s%s", kinds->len ? ", " : "", DROPPED_NAMES[kind]);
        if (count > 0 && results > 1)
            g_string_append_printf(kinds, " in %ld", count);
    }
    return results == 1
               ? g_strdup_printf("1 result dropped its input's %s", kinds->str)
               : g_strdup_printf("%ld results dropped something (%s)", results, kinds->str);
}
