#include "base/error.h"

G_DEFINE_QUARK(prismd_error, prismd_error)

bool fail(GError **error, ErrorCode code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(PRISMD_ERROR, (gint)code, format, arguments));
    va_end(arguments);
    return false;
}
