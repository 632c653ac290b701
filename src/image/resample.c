/* The cache of tables. The least recently used go first; steps that hold one keep it alive. */
#include "image/resample_table.h"

#include <pthread.h>
#include <string.h>

/* Some thousands of thumbnail geometries. */
enum { CACHE_BYTES = 64 << 20, BOOKKEEPING_BYTES = 256 };

typedef struct {
    ResampleRequest request;
    Resample resample;
    GBytes *table;
    GList link;
} Entry;

static struct {
    pthread_mutex_t lock;
    GHashTable *entries; /* by request */
    GQueue recent;       /* latest first */
    size_t bytes;
} cache = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* A request is all 32-bit fields, so it has no padding. */
static guint hash_request(const void *request) {
    uint32_t words[sizeof(ResampleRequest) / sizeof(uint32_t)], hash = 0;
    memcpy(words, request, sizeof words);
    for (size_t index = 0; index < G_N_ELEMENTS(words); index++)
        hash = (hash ^ hash >> 15 ^ words[index]) * 0x9e3779b1u;
    return hash;
}

static gboolean same_request(const void *left, const void *right) {
    return memcmp(left, right, sizeof(ResampleRequest)) == 0;
}

static size_t entry_bytes(const Entry *entry) {
    return g_bytes_get_size(entry->table) + BOOKKEEPING_BYTES;
}

static GBytes *look_up(const ResampleRequest *request, Resample *resample) {
    if (!cache.entries)
        cache.entries = g_hash_table_new(hash_request, same_request);
    Entry *entry = g_hash_table_lookup(cache.entries, request);
    if (!entry)
        return NULL;
    g_queue_unlink(&cache.recent, &entry->link);
    g_queue_push_head_link(&cache.recent, &entry->link);
    *resample = entry->resample;
    return g_bytes_ref(entry->table);
}

static void forget_oldest(void) {
    Entry *entry = g_queue_pop_tail_link(&cache.recent)->data;
    g_hash_table_remove(cache.entries, &entry->request);
    cache.bytes -= entry_bytes(entry);
    g_bytes_unref(entry->table);
    g_free(entry);
}

static void remember(const ResampleRequest *request, const Resample *resample, GBytes *table) {
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){*request, *resample, g_bytes_ref(table), {.data = entry}};
    g_hash_table_insert(cache.entries, &entry->request, entry);
    g_queue_push_head_link(&cache.recent, &entry->link);
    cache.bytes += entry_bytes(entry);
    while (cache.bytes > CACHE_BYTES)
        forget_oldest();
}

GBytes *resample_prepare(const ResampleRequest *request, Resample *resample) {
    pthread_mutex_lock(&cache.lock);
    GBytes *table = look_up(request, resample);
    pthread_mutex_unlock(&cache.lock);
    if (table)
        return table;

    /* Made outside the lock, so another thread may get there first. */
    g_autoptr(GBytes) made = resample_table_new(request, resample);
    pthread_mutex_lock(&cache.lock);
    table = look_up(request, resample);
    if (!table)
        remember(request, resample, made);
    pthread_mutex_unlock(&cache.lock);
    return table ? table : g_steal_pointer(&made);
}
