#include "http/line_writer.h"

#include "base/log.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_WAITING_BYTES = 4 << 20,
    GATHER_MICROSECONDS = 2000, /* so that under load no line has to wake the thread */
    WARNING_SECONDS = 60,
    LAST_SECONDS = 1,
};

struct LineWriter {
    int descriptor;
    const char *name;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    GString *waiting;
    size_t dropped;
    bool closing;
};

static bool write_line(int descriptor, const char *line, const char *end) {
    while (line < end) {
        ssize_t written = write(descriptor, line, (size_t)(end - line));
        if (written >= 0)
            line += written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

/* Returns how many failed. A write to a pipe is whole up to 4 KiB, whoever else writes to it. */
static size_t write_lines(int descriptor, const char *lines) {
    size_t failed = 0;
    for (const char *end; (end = strchr(lines, '\n')); lines = end + 1)
        failed += !write_line(descriptor, lines, end + 1);
    return failed;
}

static void *run_writer(void *closure) {
    LineWriter *writer = closure;
    size_t lost = 0;
    int64_t next_warning = 0;
    for (bool closing = false; !closing; g_usleep(GATHER_MICROSECONDS)) {
        pthread_mutex_lock(&writer->lock);
        while (writer->waiting->len == 0 && !writer->closing)
            pthread_cond_wait(&writer->changed, &writer->lock);
        g_autoptr(GString) lines = writer->waiting;
        writer->waiting = g_string_new(NULL);
        lost += writer->dropped;
        writer->dropped = 0;
        closing = writer->closing;
        pthread_mutex_unlock(&writer->lock);

        lost += write_lines(writer->descriptor, lines->str);
        if (lost > 0 && (closing || g_get_monotonic_time() >= next_warning)) {
            log_line(LOG_LEVEL_WARNING,
                     "%s lost %zu lines, because its reader is slow or gone, or its disk is full",
                     writer->name, lost);
            lost = 0;
            next_warning = g_get_monotonic_time() + WARNING_SECONDS * G_TIME_SPAN_SECOND;
        }
    }
    return NULL;
}

static void release(LineWriter *writer) {
    g_string_free(writer->waiting, true);
    g_free(writer);
}

LineWriter *line_writer_new(int descriptor, const char *name) {
    LineWriter *writer = g_new(LineWriter, 1);
    *writer = (LineWriter){descriptor, name, .lock = PTHREAD_MUTEX_INITIALIZER,
                           .changed = PTHREAD_COND_INITIALIZER, .waiting = g_string_new(NULL)};
    errno = pthread_create(&writer->thread, NULL, run_writer, writer);
    if (errno == 0)
        return writer;
    release(writer);
    return NULL;
}

void line_writer_free(LineWriter *writer) {
    if (!writer)
        return;
    pthread_mutex_lock(&writer->lock);
    writer->closing = true;
    pthread_cond_signal(&writer->changed);
    pthread_mutex_unlock(&writer->lock);

    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += LAST_SECONDS;
    if (pthread_timedjoin_np(writer->thread, NULL, &deadline) == 0)
        release(writer);
    else
        pthread_detach(writer->thread); /* it is stuck in a write, and keeps its memory */
}

void line_writer_add(LineWriter *writer, const GString *line) {
    pthread_mutex_lock(&writer->lock);
    if (writer->waiting->len + line->len < MOST_WAITING_BYTES)
        g_string_append_len(writer->waiting, line->str, (gssize)line->len);
    else
        writer->dropped++;
    pthread_cond_signal(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
}
