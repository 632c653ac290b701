#include "codec/isolated/server.h"

#include "codec/isolated/protocol.h"
#include "codec/playback.h"
#include "sandbox/zygote.h"

#include <malloc.h>
#include <sys/mman.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

/* A process answers one call, so it need free nothing. */

/* Zeroed. A fault for each small page would cost more than filling it does. */
static uint8_t *map_buffer(size_t bytes, GError **error) {
    const bool is_small = bytes < HUGE_PAGE_BYTES / 2;
    bytes = is_small ? bytes : align_up(bytes, HUGE_PAGE_BYTES);
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | (is_small ? MAP_POPULATE : 0), -1, 0);
    if (pages == MAP_FAILED) {
        fail(error, ERROR_OVERLOADED, "no memory is left");
        return NULL;
    }
    if (!is_small)
        madvise(pages, bytes, MADV_HUGEPAGE);
    return pages;
}

static bool allocate_pixels(Image *image, GError **error) {
    return (image->data = map_buffer(image_bytes(image), error)) != NULL;
}

static bool send_success(int channel, CodecReply reply) {
    reply.succeeded = true;
    return channel_send(channel, one_row(&reply, sizeof reply), NULL);
}

static void drop_if_too_large(GBytes **part, Encoded file) {
    if (encoded_part(*part).size > largest_metadata_part(file.size))
        *part = NULL;
}

static bool send_header(int channel, const ImageHeader *header, Metadata metadata, Encoded file) {
    CodecReply reply = {.header = *header};
    drop_if_too_large(&metadata.profile, file);
    drop_if_too_large(&metadata.exif, file);
    drop_if_too_large(&metadata.xmp, file);
    measure_metadata(&metadata, reply.part_bytes);
    return send_success(channel, reply) && send_metadata(channel, &metadata, NULL);
}

static bool probe(int channel, const Library *library, const CodecCall *call, Encoded file,
                  GError **error) {
    ImageHeader header = {0};
    Metadata metadata = {0};
    return library_probe(library, file, call->header.page, call->depth, &header, &metadata,
                         error) &&
           send_header(channel, &header, metadata, file);
}

/* The channel holds little, so this stays a frame ahead of the daemon. */
static bool play(int channel, const Library *library, const CodecCall *call, Encoded file,
                 GError **error) {
    Playback playback = {file, call->header, .canvas = header_shape(&call->header, 1)};
    bool goes_on = (playback.canvas.data = map_buffer(call->header.largest_frame_bytes, error));
    while (goes_on && playback.played < call->header.frames) {
        g_auto(Metadata) metadata = {0};
        goes_on = playback_advance(&playback, library, call->depth, &metadata, error) &&
                  send_header(channel, &playback.header, metadata, file) &&
                  channel_send(channel, rows_of_pixels(&playback.canvas), NULL);
    }
    return goes_on;
}

static bool decode(int channel, const Library *library, const CodecCall *call, Encoded file,
                   GError **error) {
    Image pixels = header_shape(&call->header, call->reduction);
    return allocate_pixels(&pixels, error) &&
           library->decode(file, &call->header, call->reduction, &pixels, error) &&
           send_success(channel, (CodecReply){0}) &&
           channel_send(channel, rows_of_pixels(&pixels), NULL);
}

static bool encode(int channel, const Library *library, const CodecCall *call, GError **error) {
    EncodeOptions options = call->options;
    Image pixels = header_shape(&call->header, 1);
    if (!receive_metadata(channel, call->part_bytes, &options.metadata, error) ||
        !allocate_pixels(&pixels, error) ||
        !channel_receive(channel, rows_of_pixels(&pixels), NULL))
        return false;
    const Encoded file = encoded_part(library->encode(&pixels, &options, error));
    munmap(pixels.data, image_bytes(&pixels)); /* makes room for the daemon's copy of the file */
    return file.data && send_success(channel, (CodecReply){.file_bytes = file.size}) &&
           channel_send(channel, one_row(file.data, file.size), NULL);
}

static bool answer(int channel, const Library *library, GError **error) {
    CodecCall call;
    if (!channel_receive(channel, one_row(&call, sizeof call), NULL) ||
        call.version != PROTOCOL_VERSION)
        return false;
    if (call.kind == CALL_ENCODE)
        return encode(channel, library, &call, error);
    const Encoded file = {map_buffer(call.file_bytes, error), call.file_bytes};
    if (!file.data || !channel_receive(channel, one_row(file.data, file.size), NULL))
        return false;
    if (call.kind == CALL_PLAY)
        return play(channel, library, &call, file, error);
    return (call.kind == CALL_PROBE ? probe : decode)(channel, library, &call, file, error);
}

static void serve(int channel, const void *library) {
    GError *error = NULL;
    if (answer(channel, library, &error) || !error)
        return;
    CodecReply reply = {.code = (ErrorCode)error->code};
    g_strlcpy(reply.message, error->message, sizeof reply.message);
    channel_send(channel, one_row(&reply, sizeof reply), NULL);
}

/* Libraries ask what the processor can do and fill their tables on first use. Done here, on a
 * picture of our own, that is spared to every child. */
static void warm_up(const Library *library) {
    Image picture = image_interleaved(16, 16, 3, SAMPLE_U8);
    g_autofree uint8_t *pixels = picture.data = g_malloc0(image_bytes(&picture));
    const EncodeOptions options = {.quality = 50, .effort = 1};
    g_autoptr(GBytes) file = library->encode ? library->encode(&picture, &options, NULL) : NULL;
    ImageHeader header;
    if (file && library->read_header(encoded_part(file), &header, NULL))
        library->decode(encoded_part(file), &header, 1, &picture, NULL);
    malloc_trim(0);
}

int isolated_main(const Library *library) {
    warm_up(library);
    return zygote_main(serve, library);
}
