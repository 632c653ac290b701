#include "base/interruption.h"

static _Thread_local struct {
    bool (*check)(const void *context, GError **error);
    const void *context;
} watch;

void interruption_watch(bool (*check)(const void *context, GError **error), const void *context) {
    watch.check = check;
    watch.context = context;
}

bool interrupted(GError **error) {
    return watch.check && watch.check(watch.context, error);
}
