#include "base/log.h"

#include <stdatomic.h>
#include <stdio.h>

static _Atomic LogLevel threshold = LOG_LEVEL_INFO;

static const char *const prefixes[] = {
    [LOG_LEVEL_ALWAYS] = "", [LOG_LEVEL_ERROR] = "error: ", [LOG_LEVEL_WARNING] = "warning: ",
    [LOG_LEVEL_INFO] = "",   [LOG_LEVEL_DEBUG] = "debug: ",
};

void log_set_level(LogLevel level) {
    threshold = level;
}

bool log_enabled(LogLevel level) {
    return level <= threshold;
}

void log_line(LogLevel level, const char *format, ...) {
    if (!log_enabled(level))
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *text = g_utf8_make_valid(g_strchomp(raw), -1);
    g_autoptr(GString) line = g_string_new(prefixes[level]);
    for (const char *next = text; *next; next = g_utf8_next_char(next)) {
        gunichar character = g_utf8_get_char(next);
        if (g_unichar_iscntrl(character))
            g_string_append_printf(line, "\\x%02x", character);
        else
            g_string_append_unichar(line, character);
    }
    g_string_append_c(line, '\n');
    (void)fputs(line->str, stderr);
}
