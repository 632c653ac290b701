#include "base/http_date.h"

#include <time.h>

/* The daemon stays in the C locale, so the names are English. */
#define FORMAT "%a, %d %b %Y %H:%M:%S GMT"

HttpDate http_date_write(int64_t time) {
    HttpDate date;
    struct tm parts;
    if (!gmtime_r(&(time_t){time}, &parts) ||
        !strftime(date.text, sizeof date.text, FORMAT, &parts))
        return (HttpDate){""};
    return date;
}

int64_t http_date_read(const char *text) {
    struct tm parts = {0};
    return text && strptime(text, FORMAT, &parts) ? timegm(&parts) : 0;
}
