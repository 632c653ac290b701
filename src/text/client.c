/* A new process takes ten times as long to load its fonts as to draw a title, so each draws many
 * texts. It is replaced after a crash, and before its caches of fonts and glyphs grow large. */
#include "text/client.h"

#include "base/log.h"
#include "sandbox/sandbox.h"

#include <config.h>

enum { PROCESS_BYTES = 512 << 20, PROCESS_SECONDS = 10 };
/* A process is charged the pixels that it has drawn, and a least amount for each text. */
enum { ALLOWANCE = 64 << 20, LEAST_CHARGE = ALLOWANCE / 1000 };
static const int64_t LONGEST_IDLE = 30 * G_TIME_SPAN_SECOND;

typedef struct {
    Process process;
    size_t charged;
    int64_t idle_since;
} Drawer;

static GMutex lock;
static Sandbox *sandbox;
static GQueue idle; /* of Drawer, the latest first */

bool text_client_is_built(void) {
#ifdef HAVE_PANGO
    return true;
#else
    return false;
#endif
}

bool text_client_start(GError **error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    return !text_client_is_built() || sandbox || (sandbox = sandbox_new("prismd-text", error));
}

static Drawer *drawer_new(GError **error) {
    g_autofree Drawer *drawer = g_new0(Drawer, 1);
    const SandboxLimits limits = {PROCESS_BYTES, PROCESS_SECONDS};
    return text_client_start(error) && process_start(&drawer->process, sandbox, limits, error)
               ? g_steal_pointer(&drawer)
               : NULL;
}

static void drawer_free(Drawer *drawer) {
    process_release(&drawer->process);
    g_free(drawer);
}

static Drawer *take_idle(void) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    return g_queue_pop_head(&idle);
}

static void put_back(Drawer *drawer) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    drawer->idle_since = g_get_monotonic_time();
    g_queue_push_head(&idle, drawer);
    if (drawer->idle_since - ((Drawer *)g_queue_peek_tail(&idle))->idle_since > LONGEST_IDLE)
        drawer_free(g_queue_pop_tail(&idle));
}

static bool is_possible(const TextReply *reply, const TextSpec *spec) {
    return reply->width > 0 && reply->width <= spec->width && reply->height > 0 &&
           reply->height <= spec->height && reply->width * reply->height <= TEXT_MAX_PIXELS &&
           reply->indent >= 0 && reply->indent <= spec->width - reply->width &&
           (reply->channels == 1 || reply->channels == 4);
}

/* Returns whether the process has answered, be it with a refusal. One that has died leaves no
 * error. */
static bool exchange(int channel, const TextSpec *spec, size_t room, DrawnText *drawn,
                     GError **error) {
    TextReply reply;
    if (!channel_send(channel, one_row(spec, text_spec_bytes(spec)), error) ||
        !channel_send(channel, one_row(&room, sizeof room), error) ||
        !channel_receive(channel, one_row(&reply, sizeof reply), error))
        return false;
    if (reply.channels == 0) {
        g_autofree char *message = g_strndup(reply.message, sizeof reply.message);
        g_autofree char *valid = g_utf8_make_valid(message, -1);
        return !fail(error, ERROR_BAD_PIPELINE, "%s", valid);
    }
    if (!is_possible(&reply, spec))
        return false;
    drawn->indent = reply.indent;
    Image *image = &drawn->image;
    *image = image_interleaved(reply.width, reply.height, reply.channels, SAMPLE_U8);
    if (image_bytes(image) > room)
        return true;
    image->data = g_aligned_alloc0(1, image_bytes(image), IMAGE_ROW_ALIGNMENT);
    if (channel_receive(channel, text_rows(image), error))
        return true;
    g_aligned_free(image->data);
    *image = (Image){0};
    return false;
}

/* Takes the drawer. */
static void draw_with(Drawer *drawer, const TextSpec *spec, size_t room, DrawnText *drawn,
                      GError **error) {
    const bool answered = exchange(drawer->process.channel, spec, room, drawn, error);
    drawer->charged += MAX(drawn->image.data ? image_bytes(&drawn->image) : 0, LEAST_CHARGE);
    if (answered && drawer->charged < ALLOWANCE)
        put_back(drawer);
    else
        drawer_free(drawer);
}

bool text_client_draw(const TextSpec *spec, size_t room, DrawnText *drawn, GError **error) {
    g_autoptr(GError) cause = NULL;
    *drawn = (DrawnText){0};
    const Image *image = &drawn->image;
    Drawer *drawer = take_idle();
    if (drawer)
        draw_with(drawer, spec, room, drawn, &cause);
    /* If a used process has died, that may have been the doing of earlier texts. */
    if (!image->width && !cause && (drawer = drawer_new(&cause)))
        draw_with(drawer, spec, room, drawn, &cause);
    if (image->width || cause)
        return image->width || fail_with(error, cause);
    log_line(LOG_LEVEL_WARNING, "a sandboxed process died while it drew a text, which is refused");
    return fail(error, ERROR_BAD_PIPELINE,
                "drawing the text crashed, or took too much time or memory; shorten it, or lower "
                "its size");
}
