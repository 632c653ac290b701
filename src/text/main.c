/* prismd-text, which the daemon runs in its sandbox. */
#include "sandbox/fonts.h"
#include "sandbox/zygote.h"
#include "text/draw.h"

/* Returns false once the daemon has gone. */
static bool answer(int channel) {
    TextSpec start;
    if (!channel_receive(channel, one_row(&start, sizeof start), NULL) ||
        start.version != TEXT_PROTOCOL_VERSION)
        return false;
    g_autofree TextSpec *spec = g_malloc(text_spec_bytes(&start));
    *spec = start;
    size_t room;
    if (!channel_receive(channel, one_row(spec->strings, (size_t)spec->string_bytes), NULL) ||
        !channel_receive(channel, one_row(&room, sizeof room), NULL))
        return false;
    DrawnText drawn = {0};
    const Image *image = &drawn.image;
    TextReply reply = {0};
    g_autoptr(GError) error = NULL;
    if (text_draw(spec, room, &drawn, &error))
        reply = (TextReply){image->width, image->height, image->channels, .indent = drawn.indent};
    else
        g_strlcpy(reply.message, error->message, sizeof reply.message);
    const bool sent = channel_send(channel, one_row(&reply, sizeof reply), NULL) &&
                      (error || !image->data || channel_send(channel, text_rows(image), NULL));
    g_free(image->data);
    return sent;
}

static void serve(int channel, const void *context G_GNUC_UNUSED) {
    while (answer(channel))
        continue;
}

int main(void) {
    fonts_map();
    return zygote_main(serve, NULL);
}
