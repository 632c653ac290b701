#include "codec/bmp/pixbuf.h"

#include <gdk-pixbuf/gdk-pixbuf.h>

void pixbuf_load_plugin(void) {
    g_autoptr(GdkPixbufLoader) loader = gdk_pixbuf_loader_new_with_type("bmp", NULL);
    if (loader)
        gdk_pixbuf_loader_close(loader, NULL);
}

/* A pixbuf is always RGB, and may have an alpha that the picture does not use. */
static void copy_pixels(const GdkPixbuf *pixbuf, const Image *target) {
    const int32_t step = gdk_pixbuf_get_n_channels(pixbuf);
    const int32_t colours = target->channels - image_has_alpha(target);
    const uint8_t *row = gdk_pixbuf_read_pixels(pixbuf);
    for (int32_t y = 0; y < target->height; y++, row += gdk_pixbuf_get_rowstride(pixbuf)) {
        const uint8_t *from = row;
        uint8_t *to = image_row(target, 0, y);
        if (step == target->channels) {
            memcpy(to, from, (size_t)target->width * (size_t)step);
            continue;
        }
        for (int32_t x = 0; x < target->width; x++, from += step) {
            for (int32_t channel = 0; channel < colours; channel++)
                *to++ = from[channel];
            if (colours < target->channels)
                *to++ = step == 4 ? from[3] : UINT8_MAX;
        }
    }
}

static bool feed(GdkPixbufLoader *loader, Encoded bytes, GError **cause) {
    return bytes.size == 0 || gdk_pixbuf_loader_write(loader, bytes.data, bytes.size, cause);
}

bool pixbuf_decode(Format format, Encoded start, Encoded rest, const Image *target,
                   GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autoptr(GdkPixbufLoader) loader = gdk_pixbuf_loader_new_with_type("bmp", NULL);
    if (!loader)
        return fail(error, ERROR_UNSUPPORTED_FORMAT,
                    "the installed gdk-pixbuf has no loader for BMP; convert the image to PNG");
    if (!feed(loader, start, &cause) || !feed(loader, rest, &cause) ||
        !gdk_pixbuf_loader_close(loader, &cause))
        return g_error_matches(cause, GDK_PIXBUF_ERROR, GDK_PIXBUF_ERROR_INSUFFICIENT_MEMORY)
                   ? refuse_for_memory(format, error)
                   : refuse_damaged(format, cause ? cause->message : "it cannot be read", error);
    const GdkPixbuf *pixbuf = gdk_pixbuf_loader_get_pixbuf(loader);
    if (!pixbuf || gdk_pixbuf_get_width(pixbuf) != target->width ||
        gdk_pixbuf_get_height(pixbuf) != target->height)
        return refuse_damaged(format, "its headers disagree about its size", error);
    copy_pixels(pixbuf, target);
    return true;
}
