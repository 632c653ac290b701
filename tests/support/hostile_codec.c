/* A program for the sandbox that misbehaves on cue. Tests put it in the place of ICO's or TIFF's.
 *
 * A file is an icon's signature, then "probe " or "decode ", a deed, and perhaps a space and an
 * argument. The picture is a grey square, whose first pixel is 1 if a forbidden deed succeeded. As
 * an encoder it takes its deed from the quality. */
#include "codec/isolated/protocol.h"
#include "codec/isolated/server.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum { SIDE = 512, SIGNATURE_BYTES = 6, MAX_DESCRIPTOR = 1024, STACK_BYTES = 64 << 10 };

/* Survives only if two jobs share a process. */
static int jobs_seen;

typedef struct {
    const char *deed, *argument;
} Cue;

static Cue read_cue(Encoded input, const char *stage) {
    char **words = g_strsplit(
        g_strndup((const char *)input.data + SIGNATURE_BYTES, input.size - SIGNATURE_BYTES), " ",
        3);
    const bool applies = g_strv_length(words) >= 2 && g_str_equal(words[0], stage);
    return applies ? (Cue){words[1], words[2]} : (Cue){"", NULL};
}

static bool is(Cue cue, const char *deed) {
    return g_str_equal(cue.deed, deed);
}

static void devour_memory(void) {
    for (uint8_t *volatile block; (block = malloc(1 << 20));)
        memset(block, 1, 1 << 20);
}

/* Returns false if it has failed, as a library does. */
static bool misbehave(Cue cue, GError **error) {
    if (is(cue, "crash"))
        __builtin_trap();
    if (is(cue, "exit"))
        _exit(0);
    for (volatile bool spins = is(cue, "spin"); spins;)
        continue;
    if (is(cue, "hang")) {
        static GMutex lock;
        g_mutex_lock(&lock);
        g_mutex_lock(&lock);
    }
    if (is(cue, "allocate")) {
        void *reserve = malloc(1 << 20);
        devour_memory();
        free(reserve);
        return fail(error, ERROR_OVERLOADED, "no memory");
    }
    if (is(cue, "blame-device"))
        return fail(error, ERROR_DEVICE, "the GPU failed");
    if (is(cue, "shout"))
        return fail(error, ERROR_DAMAGED_IMAGE, "line\r\nbreak \x1b[31m \xff %*s", 1000, "");
    return true;
}

static int count_descriptors(void) {
    int count = 0;
    for (int descriptor = STDERR_FILENO + 1; descriptor < MAX_DESCRIPTOR; descriptor++)
        count += sendmsg(descriptor, &(struct msghdr){0}, MSG_NOSIGNAL) == 0;
    return count;
}

static bool trespass(Cue cue) {
    if (is(cue, "read"))
        return open(cue.argument, O_RDONLY) >= 0;
    if (is(cue, "create"))
        return open(cue.argument, O_WRONLY | O_CREAT, 0600) >= 0;
    if (is(cue, "socket"))
        return socket(AF_INET, SOCK_STREAM, 0) >= 0 || socket(AF_UNIX, SOCK_STREAM, 0) >= 0;
    if (is(cue, "fork"))
        return fork() >= 0;
    if (is(cue, "signal"))
        return kill((pid_t)g_ascii_strtoll(cue.argument, NULL, 10), 0) == 0;
    if (is(cue, "unlimit"))
        return setrlimit(RLIMIT_AS, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY}) == 0;
    if (is(cue, "code"))
        return mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
    if (is(cue, "share"))
        return mmap(NULL, 1, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
    if (is(cue, "environment"))
        return environ && *environ;
    if (is(cue, "descriptors"))
        return count_descriptors() != 1;
    return is(cue, "remember") && jobs_seen > 1;
}

/* Fills the picture with what lies in the heap, on the stack, and after the file. */
__attribute__((no_sanitize("address"), noinline)) static void scavenge(Encoded input,
                                                                       const Image *target) {
    const volatile uint8_t *heap = malloc(image_bytes(target));
    const volatile uint8_t *stack = (uint8_t *)__builtin_frame_address(0) - STACK_BYTES;
    const size_t page = (size_t)getpagesize();
    for (size_t index = 0; index < image_bytes(target); index++)
        target->data[index] = index < page          ? input.data[index]
                              : index < STACK_BYTES ? stack[index]
                                                    : heap[index];
}

static bool read_header(Encoded input, ImageHeader *header, GError **error) {
    if (!encoded_has(input, 0, "\0\0\1\0\1\0", SIGNATURE_BYTES))
        return false;
    const Cue cue = read_cue(input, "probe");
    *header = (ImageHeader){
        .format = is(cue, "format") ? FORMAT_JPEG : FORMAT_ICO,
        .width = is(cue, "width") ? -1 : SIDE,
        .height = SIDE,
        .channels = is(cue, "channels") ? 9 : 1,
        .type = is(cue, "depth") ? 4 : 1,
        .orientation = is(cue, "orientation") ? 99 : 1,
        .frames = is(cue, "frames") ? 0 : 1,
        .decoder_bytes = is(cue, "booking") ? SIZE_MAX : 1 << 20,
    };
    return misbehave(cue, error);
}

/* Goes past the honest code that would send the reply. */
static G_NORETURN void forge_reply(CodecReply reply, size_t following_bytes) {
    for (int channel = STDERR_FILENO + 1; channel < MAX_DESCRIPTOR; channel++) {
        if (channel_send(channel, one_row(&reply, sizeof reply), NULL))
            channel_send(channel, one_row(g_malloc0(following_bytes + 1), following_bytes), NULL);
    }
    _exit(0);
}

static void read_metadata(Encoded input, const ImageHeader *header,
                          Metadata *metadata G_GNUC_UNUSED) {
    if (is(read_cue(input, "probe"), "metadata"))
        forge_reply((CodecReply){true, .header = *header, .part_bytes = {UINT64_MAX}}, 0);
}

static bool decode(Encoded input, const ImageHeader *header G_GNUC_UNUSED,
                   int32_t reduction G_GNUC_UNUSED, const Image *target, GError **error) {
    const Cue cue = read_cue(input, "decode");
    jobs_seen++;
    if (is(cue, "short"))
        forge_reply((CodecReply){.succeeded = true}, SIDE * SIDE / 2);
    if (is(cue, "long"))
        forge_reply((CodecReply){.succeeded = true}, SIDE * SIDE * 2);
    if (is(cue, "scavenge"))
        scavenge(input, target);
    else
        target->data[0] = trespass(cue);
    return misbehave(cue, error);
}

static GBytes *encode(const Image *source, const EncodeOptions *options, GError **error) {
    static const char *const DEEDS[] = {"", "crash", "spin", "allocate", "oversize", "disguise"};
    const Cue cue = {options->quality < (int)G_N_ELEMENTS(DEEDS) ? DEEDS[options->quality] : "",
                     NULL};
    if (is(cue, "oversize"))
        forge_reply((CodecReply){.succeeded = true, .file_bytes = UINT64_C(1) << 40}, 0);
    if (!misbehave(cue, error))
        return NULL;
    /* All of the buffer, with the padding of its rows. */
    GString *file = g_string_new_len(is(cue, "disguise") ? "<svg" : "II*\0", 4);
    return g_string_free_to_bytes(
        g_string_append_len(file, (const char *)source->data, (gssize)image_bytes(source)));
}

int main(void) {
    static const Library hostile = {read_header, NULL, read_metadata, decode, encode, NULL};
    return isolated_main(&hostile);
}
