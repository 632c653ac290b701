#include "worker/loop.h"

#include "base/wait.h"

enum { TURN_MICROSECONDS = 50000 };

typedef struct Posting {
    struct Posting *next;
    LoopCall *call;
    void *context;
} Posting;

struct Loop {
    LoopCall *turn;
    void *context;
    GThread *thread;
    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t filled;
    Posting *first, **end;
    bool stopped;
};

Loop *loop_new(LoopCall *turn, void *context) {
    Loop *loop = g_new(Loop, 1);
    *loop = (Loop){.turn = turn,
                   .context = context,
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .filled = PTHREAD_COND_INITIALIZER,
                   .end = &loop->first};
    return loop;
}

static void run_postings(Posting *first) {
    while (first) {
        g_autofree Posting *posting = first;
        first = posting->next;
        posting->call(posting->context);
    }
}

static void *run(void *closure) {
    Loop *loop = closure;
    for (;;) {
        const struct timespec limit = time_after(TURN_MICROSECONDS);
        pthread_mutex_lock(&loop->lock);
        if (!loop->first && !loop->stopped)
            wait_until(&loop->filled, &loop->lock, &limit);
        Posting *postings = g_steal_pointer(&loop->first);
        loop->end = &loop->first;
        const bool stopped = loop->stopped;
        pthread_mutex_unlock(&loop->lock);
        run_postings(postings);
        if (stopped)
            return NULL;
        loop->turn(loop->context);
    }
}

bool loop_start(Loop *loop, GError **error) {
    loop->thread = g_thread_try_new("broker", run, loop, error);
    return loop->thread != NULL;
}

/* It signals under the lock, since the call may lead to the loop's end. */
void loop_post(Loop *loop, LoopCall *call, void *context) {
    Posting *posting = g_new(Posting, 1);
    *posting = (Posting){.call = call, .context = context};
    pthread_mutex_lock(&loop->lock);
    *loop->end = posting;
    loop->end = &posting->next;
    pthread_cond_signal(&loop->filled);
    pthread_mutex_unlock(&loop->lock);
}

void loop_stop(Loop *loop) {
    pthread_mutex_lock(&loop->lock);
    loop->stopped = true;
    pthread_cond_signal(&loop->filled);
    pthread_mutex_unlock(&loop->lock);
    g_clear_pointer(&loop->thread, g_thread_join);
}

void loop_free(Loop *loop) {
    pthread_mutex_lock(&loop->lock);
    Posting *postings = loop->first;
    pthread_mutex_unlock(&loop->lock);
    run_postings(postings);
    pthread_cond_destroy(&loop->filled);
    pthread_mutex_destroy(&loop->lock);
    g_free(loop);
}
