#include "store/second_fetch.h"

#include <stdatomic.h>

struct SecondFetch {
    Pipeline *pipeline;
    Fetch
        *fetches[PIPELINE_MAX_SECONDS]; /* at the images' places; NULL for those that have a file */
    atomic_int running;
    void (*done)(void *context);
    void *context;
};

SecondFetch *second_fetch_new(Store *store, StoreRules *rules, Pipeline *pipeline, GError **error) {
    if (!pipeline_check_seconds(pipeline, error))
        return NULL;
    g_autoptr(SecondFetch) fetch = g_new0(SecondFetch, 1);
    fetch->pipeline = pipeline_ref(pipeline);
    const Second *second;
    for (int32_t index = 0; (second = pipeline_second(pipeline, index)); index++) {
        if (!second->file && !(fetch->fetches[index] = fetch_new(
                                   store, rules, &(FetchRequest){.url = second->url}, error))) {
            second_blame(second->name, error);
            return NULL;
        }
    }
    return g_steal_pointer(&fetch);
}

static void count_down(void *context) {
    SecondFetch *fetch = context;
    if (--fetch->running == 0)
        fetch->done(fetch->context);
}

void second_fetch_start(SecondFetch *fetch, void (*done)(void *context), void *context) {
    fetch->done = done;
    fetch->context = context;
    fetch->running = 1;
    for (int32_t index = 0; index < PIPELINE_MAX_SECONDS; index++) {
        if (!fetch->fetches[index])
            continue;
        fetch->running++;
        fetch_start(fetch->fetches[index], count_down, fetch);
    }
    count_down(fetch);
}

void second_fetch_abandon(SecondFetch *fetch) {
    for (int32_t index = 0; index < PIPELINE_MAX_SECONDS; index++) {
        if (fetch->fetches[index])
            fetch_abandon(fetch->fetches[index]);
    }
}

const FetchOutcome *second_fetch_failure(const SecondFetch *fetch) {
    for (int32_t index = 0; index < PIPELINE_MAX_SECONDS; index++) {
        if (fetch->fetches[index] && fetch_outcome(fetch->fetches[index])->error)
            return fetch_outcome(fetch->fetches[index]);
    }
    return NULL;
}

bool second_fetch_deliver(SecondFetch *fetch, GString *versions, GError **error) {
    Second *second;
    for (int32_t index = 0; (second = pipeline_second(fetch->pipeline, index)); index++) {
        if (!fetch->fetches[index])
            continue;
        const FetchOutcome *outcome = fetch_outcome(fetch->fetches[index]);
        if (outcome->error)
            return fail_with(error, outcome->error) || second_blame(second->name, error);
        if (versions)
            g_string_append_printf(versions, "\n%s", outcome->identity.version);
        if (!second_give(second,
                         g_bytes_new_with_free_func(outcome->data, outcome->size,
                                                    (GDestroyNotify)fetch_free,
                                                    g_steal_pointer(&fetch->fetches[index])),
                         error))
            return false;
    }
    return true;
}

void second_fetch_free(SecondFetch *fetch) {
    if (!fetch)
        return;
    for (int32_t index = 0; index < PIPELINE_MAX_SECONDS; index++)
        fetch_free(fetch->fetches[index]);
    pipeline_free(fetch->pipeline);
    g_free(fetch);
}
