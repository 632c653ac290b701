#include "base/suggest.h"

#include <glib.h>
#include <string.h>

enum { LONGEST_WORD = 40, SHORTEST_PREFIX = 3 };

static gboolean same_letter(char first, char second) {
    return g_ascii_tolower(first) == g_ascii_tolower(second);
}

/* Counts insertions, deletions, changes and swaps of neighbours. */
static size_t edit_distance(const char *word, size_t word_length, const char *name,
                            size_t name_length) {
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= word_length; i++) {
        for (size_t j = 0; j <= name_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = cost[i - 1][j - 1] + !same_letter(word[i - 1], name[j - 1]);
            best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(word[i - 1], name[j - 2]) &&
                same_letter(word[i - 2], name[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[word_length][name_length];
}

const char *suggest_nearest(const char *word, const char *const *names, size_t count) {
    size_t word_length = strlen(word);
    if (word_length > LONGEST_WORD)
        return NULL;
    const size_t allowed = word_length < 3 ? 0 : word_length < 6 ? 1 : word_length < 10 ? 2 : 3;
    const char *nearest = NULL;
    size_t least = allowed + 1;
    for (size_t i = 0; i < count; i++) {
        size_t name_length = strlen(names[i]);
        if (name_length > LONGEST_WORD)
            continue;
        size_t distance = edit_distance(word, word_length, names[i], name_length);
        size_t shared = MIN(word_length, name_length);
        if (shared >= SHORTEST_PREFIX && g_ascii_strncasecmp(word, names[i], shared) == 0)
            distance = MIN(distance, allowed);
        if (distance < least) {
            least = distance;
            nearest = names[i];
        }
    }
    return nearest;
}

int32_t find_word(const char *const *words, const char *word) {
    for (int32_t index = 0; words && words[index]; index++) {
        if (g_ascii_strcasecmp(words[index], word) == 0)
            return index;
    }
    return -1;
}

bool read_switch(const char *word, bool *value) {
    static const char *const PAIRS[] = {"false", "true", "0", "1", "no", "yes", "off", "on", NULL};
    const int32_t index = find_word(PAIRS, word);
    *value = index % 2 == 1;
    return index >= 0;
}
