#include "text/masks.h"

#include "text/client.h"

enum { CACHE_BYTES = 32 << 20, LARGEST_CACHED = CACHE_BYTES / 4 };
/* Booked for all of a job's texts whose sizes are unknown. Their boxes are often the whole image,
 * and so would book far too much. */
enum { USUAL_BYTES = 2 << 20 };

/* It is shared only once it is drawn, and then never changes. */
typedef struct {
    GBytes *spec;
    DrawnText text; /* zeroed until it is measured, and without data until it is drawn */
    GList link;     /* in `recent` */
} Mask;

static GMutex lock;
static GHashTable *cache; /* from a spec to its Mask */
static GQueue recent;     /* the latest first */
static size_t cached_bytes;

static size_t mask_bytes(const Mask *mask) {
    return g_bytes_get_size(mask->spec) + image_bytes(&mask->text.image);
}

static void mask_clear(void *mask) {
    g_bytes_unref(((Mask *)mask)->spec);
    g_aligned_free(((Mask *)mask)->text.image.data);
}

static void mask_unref(void *mask) {
    g_atomic_rc_box_release_full(mask, mask_clear);
}

static Mask *cache_find(GBytes *spec) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    Mask *mask = cache ? g_hash_table_lookup(cache, spec) : NULL;
    if (!mask)
        return NULL;
    g_queue_unlink(&recent, &mask->link);
    g_queue_push_head_link(&recent, &mask->link);
    return g_atomic_rc_box_acquire(mask);
}

static void cache_add(Mask *mask) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!cache)
        cache = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, NULL, mask_unref);
    if (mask_bytes(mask) > LARGEST_CACHED || g_hash_table_contains(cache, mask->spec))
        return;
    mask->link.data = g_atomic_rc_box_acquire(mask);
    g_hash_table_insert(cache, mask->spec, mask);
    g_queue_push_head_link(&recent, &mask->link);
    for (cached_bytes += mask_bytes(mask); cached_bytes > CACHE_BYTES;) {
        const Mask *oldest = g_queue_pop_tail_link(&recent)->data;
        cached_bytes -= mask_bytes(oldest);
        g_hash_table_remove(cache, oldest->spec);
    }
}

static int compare_with_spec(const void *mask, const void *spec) {
    return g_bytes_compare(((const Mask *)mask)->spec, spec);
}

const DrawnText *text_masks_ask(TextMasks *masks, const TextSpec *spec) {
    g_autoptr(GBytes) key = g_bytes_new(spec, text_spec_bytes(spec));
    const GSList *own = g_slist_find_custom(masks->masks, key, compare_with_spec);
    Mask *mask = own ? own->data : cache_find(key);
    if (!mask) {
        mask = g_atomic_rc_box_new0(Mask);
        mask->spec = g_bytes_ref(key);
    }
    if (!own)
        masks->masks = g_slist_append(masks->masks, mask);
    return mask->text.image.data ? &mask->text : NULL;
}

bool text_masks_are_drawn(const TextMasks *masks) {
    const GSList *link = masks->masks;
    while (link && ((const Mask *)link->data)->text.image.data)
        link = link->next;
    return !link;
}

size_t text_masks_book(TextMasks *masks) {
    size_t drawn = 0, measured = 0, unknown = 0;
    for (const GSList *link = masks->masks; link; link = link->next) {
        const Mask *mask = link->data;
        const TextSpec *spec = g_bytes_get_data(mask->spec, NULL);
        const Image box = image_interleaved(spec->width, spec->height, 4, SAMPLE_U8);
        if (mask->text.image.data)
            drawn += mask_bytes(mask);
        else if (mask->text.image.width)
            measured += image_bytes(&mask->text.image);
        else
            unknown += image_bytes(&box);
    }
    masks->room = measured + MIN(unknown, USUAL_BYTES);
    return drawn + masks->room;
}

bool text_masks_draw(TextMasks *masks, GError **error) {
    for (GSList *link = masks->masks; link; link = link->next) {
        Mask *mask = link->data;
        if (mask->text.image.data || image_bytes(&mask->text.image) > masks->room)
            continue;
        if (!text_client_draw(g_bytes_get_data(mask->spec, NULL), masks->room, &mask->text, error))
            return false;
        if (mask->text.image.data) {
            masks->room -= image_bytes(&mask->text.image);
            cache_add(mask);
        }
    }
    return true;
}

void text_masks_clear(TextMasks *masks) {
    g_clear_slist(&masks->masks, mask_unref);
}
