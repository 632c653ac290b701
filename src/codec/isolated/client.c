#include "codec/isolated/client.h"

#include "base/log.h"
#include "codec/isolated/protocol.h"
#include "codec/metadata/metadata.h"
#include "sandbox/sandbox.h"

#include <stdatomic.h>
#include <sys/wait.h>

enum {
    /* For stacks, the allocator's slack, and the libraries' own set-up. */
    OVERHEAD_BYTES = 12 << 20,
    /* The file, and its tags as libtiff reads them, keeps them, and hands them over. */
    PROBE_COPIES = 4,
    /* A header takes milliseconds, apart from the copying of the file. */
    PROBE_SECONDS = 1,
    PROBED_BYTES_PER_SECOND = 128 << 20,
    /* A larger process must be gone before its booking is given to another job. */
    MAX_UNAWAITED_BYTES = 64 << 20,
    /* A drawing's groups, masks and the steps of its filters each take a copy of the pixels. */
    DRAWING_LAYERS = 16,
};

/* Far above any machine's memory, and far below an overflow. */
static const uint64_t MAX_DECODER_BYTES = UINT64_C(1) << 48;

const char *const PROCESS_EXIT_NAMES[EXIT_COUNT] = {"answered", "crashed", "over_limit",
                                                    "interrupted"};

static GMutex starting;
static Sandbox *_Atomic sandboxes[FORMAT_COUNT];
static _Atomic uint64_t exits[FORMAT_COUNT][EXIT_COUNT];

bool isolated_start(Format format, GError **error) {
    if (sandboxes[format])
        return true;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&starting);
    g_autofree char *program = g_strconcat("prismd-", FORMATS[format].name, NULL);
    if (!sandboxes[format])
        sandboxes[format] = sandbox_new(program, error);
    return sandboxes[format] != NULL;
}

uint64_t isolated_count(Format format, ProcessExit how) {
    return exits[format][how];
}

const char *const *isolated_restrictions(void) {
    static const char *const NAMES[] = {"landlock", "seccomp", "memory_limit", "deadline", NULL};
    for (Format format = 0; format < FORMAT_COUNT; format++) {
        if (sandboxes[format])
            return NAMES + !sandbox_has_landlock(sandboxes[format]);
    }
    return NAMES + G_N_ELEMENTS(NAMES) - 1;
}

/* One call */

typedef struct {
    Format format;
    CodecCall call;
    SandboxLimits limits;
    Process process;
    CodecReply reply;
    bool is_refused, is_impossible; /* what the reply was */
    GError *interruption;
} Exchange;

static bool begin(Exchange *exchange, GError **error) {
    exchange->call.version = PROTOCOL_VERSION;
    return isolated_start(exchange->format, error) &&
           process_start(&exchange->process, sandboxes[exchange->format], exchange->limits, error);
}

static bool send_rows(Exchange *exchange, Rows rows) {
    return channel_send(exchange->process.channel, rows, &exchange->interruption);
}

static bool send_call(Exchange *exchange, Encoded file) {
    exchange->call.file_bytes = file.size;
    return send_rows(exchange, one_row(&exchange->call, sizeof exchange->call)) &&
           send_rows(exchange, one_row(file.data, file.size));
}

static bool require(Exchange *exchange, bool is_possible) {
    exchange->is_impossible = !is_possible;
    return is_possible;
}

/* No others, so that a file cannot pass for a fault of the daemon, and be tried again. */
static bool is_a_codecs_error(ErrorCode code) {
    return code == ERROR_DAMAGED_IMAGE || code == ERROR_UNSUPPORTED_FORMAT ||
           code == ERROR_IMAGE_TOO_LARGE || code == ERROR_NO_SUCH_PAGE ||
           code == ERROR_UNENCODABLE || code == ERROR_OVERLOADED;
}

/* Returns true if the call succeeded. */
static bool receive_reply(Exchange *exchange) {
    CodecReply *reply = &exchange->reply;
    if (!channel_receive(exchange->process.channel, one_row(reply, sizeof *reply),
                         &exchange->interruption))
        return false;
    exchange->is_refused = !reply->succeeded && require(exchange, is_a_codecs_error(reply->code));
    return reply->succeeded;
}

static bool pass_on_refusal(CodecReply *reply, GError **error) {
    reply->message[MESSAGE_BYTES - 1] = '\0';
    for (char *letter = reply->message; *letter; letter++)
        *letter = g_ascii_isprint(*letter) ? *letter : '?';
    return fail(error, reply->code, "%s", reply->message);
}

static bool refuse_over_limit(const Exchange *exchange, GError **error) {
    const char *title = FORMATS[exchange->format].title;
    g_autofree char *limit =
        g_format_size_full(exchange->limits.memory_bytes, G_FORMAT_SIZE_IEC_UNITS);
    if (exchange->call.kind == CALL_ENCODE)
        return fail(error, ERROR_UNENCODABLE,
                    "writing the result as %s needs more than the %s of memory that was set aside; "
                    "ask for another format",
                    title, limit);
    return fail(error, ERROR_IMAGE_TOO_LARGE,
                "the %s needs more than the %s of memory that a file of its size should; save it "
                "again, or convert it to JPEG or PNG",
                title, limit);
}

static bool refuse_for_crash(const Exchange *exchange, int status, GError **error) {
    const char *title = FORMATS[exchange->format].title;
    const bool encodes = exchange->call.kind == CALL_ENCODE;
    log_line(LOG_LEVEL_WARNING, "a sandboxed %s %s crashed (%s), and its request is refused", title,
             encodes ? "encoder" : "decoder",
             exchange->is_impossible ? "an impossible answer"
             : WIFSIGNALED(status)   ? g_strsignal(WTERMSIG(status))
                                     : "no answer");
    if (encodes)
        return fail(error, ERROR_UNENCODABLE,
                    "the %s encoder crashed on this result; ask for another format", title);
    return refuse_damaged(exchange->format, "its decoder crashed on it", error);
}

static ProcessExit explain_failure(Exchange *exchange, int status, GError **error) {
    if (exchange->interruption) {
        g_propagate_error(error, g_steal_pointer(&exchange->interruption));
        return EXIT_INTERRUPTED;
    }
    if (exchange->is_refused && exchange->reply.code != ERROR_OVERLOADED) {
        pass_on_refusal(&exchange->reply, error);
        return EXIT_ANSWERED;
    }
    if (exchange->is_refused) {
        refuse_over_limit(exchange, error);
        return EXIT_OVER_LIMIT;
    }
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGXCPU) {
        fail(error, ERROR_IMAGE_TOO_LARGE,
             "the %s's header takes over %u s to read; save it again, or convert it to JPEG or PNG",
             FORMATS[exchange->format].title, (unsigned)exchange->limits.cpu_seconds);
        return EXIT_OVER_LIMIT;
    }
    /* A process cannot close its channel, so it had died before we killed it. */
    if (!exchange->is_impossible && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
        fail(error, ERROR_OVERLOADED,
             "the codec's process was killed, perhaps for lack of memory; try again shortly");
        return EXIT_INTERRUPTED;
    }
    refuse_for_crash(exchange, status, error);
    return EXIT_CRASHED;
}

static bool finish(Exchange *exchange, bool succeeded, GError **error) {
    int status = 0;
    if (succeeded && exchange->limits.memory_bytes <= MAX_UNAWAITED_BYTES)
        process_release(&exchange->process);
    else
        status = process_reap(&exchange->process);
    exits[exchange->format][succeeded ? EXIT_ANSWERED : explain_failure(exchange, status, error)]++;
    return succeeded;
}

/* Probing */

size_t isolated_probe_bytes(Encoded input) {
    return OVERHEAD_BYTES + PROBE_COPIES * input.size;
}

static bool is_within(int32_t value, int32_t least, int32_t most) {
    return value >= least && value <= most;
}

/* A size past the daemon's limits is possible, and is refused when the job is planned. */
static bool header_is_possible(const Exchange *exchange, int32_t page) {
    const CodecCall *call = &exchange->call;
    for (size_t part = 0; part < METADATA_PARTS; part++) {
        if (exchange->reply.part_bytes[part] >
            (call->depth == READ_HEADER_ALONE ? 0 : largest_metadata_part(call->file_bytes)))
            return false;
    }
    const ImageHeader *header = &exchange->reply.header;
    return header->format == exchange->format && header->width > 0 && header->height > 0 &&
           is_within(header->channels, 1, IMAGE_MAX_CHANNELS) &&
           (header->type == SAMPLE_U8 || header->type == SAMPLE_U16 ||
            (header->type == SAMPLE_F32 && FORMATS[header->format].holds_floats)) &&
           is_within(header->orientation, 1, 8) && is_within(header->bits, 0, 64) &&
           header->page == page && header->frames > page && header->plays >= 0 &&
           header->cut_frames == 0 && is_within((int32_t)header->sequence, 0, SEQUENCE_DOCUMENT) &&
           !header->as_indices &&
           MAX(header->decoder_bytes, header->largest_frame_bytes) <= MAX_DECODER_BYTES;
}

/* `metadata` may be NULL if none was asked for. */
static bool receive_header(Exchange *exchange, int32_t page, ImageHeader *header,
                           Metadata *metadata) {
    if (!receive_reply(exchange) || !require(exchange, header_is_possible(exchange, page)))
        return false;
    const Resolution claimed = exchange->reply.header.resolution;
    *header = exchange->reply.header;
    header->resolution = resolution_from(claimed.x, claimed.y, resolution_unit(claimed));
    return exchange->call.depth == READ_HEADER_ALONE ||
           receive_metadata(exchange->process.channel, exchange->reply.part_bytes, metadata,
                            &exchange->interruption);
}

bool isolated_probe(Format format, Encoded input, int32_t page, ProbeDepth depth,
                    ImageHeader *header, Metadata *metadata, GError **error) {
    Exchange exchange = {
        .format = format,
        .call = {.kind = CALL_PROBE, .depth = depth, .header.page = page},
        .limits = {isolated_probe_bytes(input),
                   PROBE_SECONDS + input.size / PROBED_BYTES_PER_SECOND},
    };
    if (!begin(&exchange, error))
        return false;
    const bool succeeded = send_call(&exchange, input) &&
                           receive_header(&exchange, MAX(page, 0), header, metadata) &&
                           require(&exchange, header_is_of_all_frames(header) ==
                                                  (page == ALL_FRAMES && header->frames > 1));
    return finish(&exchange, succeeded, error);
}

/* Decoding */

size_t isolated_decode_bytes(Encoded input, const ImageHeader *header) {
    const Image pixels = header_shape(header, 1);
    const size_t layers = FORMATS[header->format].is_vector ? DRAWING_LAYERS : 1;
    return OVERHEAD_BYTES + input.size + header->decoder_bytes +
           layers * MAX(image_bytes(&pixels), header->largest_frame_bytes);
}

bool isolated_decode(Encoded input, const ImageHeader *header, int32_t reduction,
                     const Image *target, GError **error) {
    Exchange exchange = {
        .format = header->format,
        .call = {.kind = CALL_DECODE, .reduction = reduction, .header = *header},
        .limits = {.memory_bytes = isolated_decode_bytes(input, header)},
    };
    return begin(&exchange, error) &&
           finish(&exchange,
                  send_call(&exchange, input) && receive_reply(&exchange) &&
                      channel_receive(exchange.process.channel, rows_of_pixels(target),
                                      &exchange.interruption),
                  error);
}

/* Playing */

struct IsolatedPlayback {
    Exchange exchange;
    int32_t played;
    bool has_ended;
};

static bool go_on(IsolatedPlayback *playback, bool succeeded, GError **error) {
    playback->has_ended = !succeeded;
    return succeeded || finish(&playback->exchange, false, error);
}

IsolatedPlayback *isolated_play(Encoded input, const ImageHeader *all, ProbeDepth depth,
                                GError **error) {
    g_autofree IsolatedPlayback *playback = g_new0(IsolatedPlayback, 1);
    playback->exchange = (Exchange){
        .format = all->format,
        .call = {.kind = CALL_PLAY, .depth = depth, .header = *all},
        .limits = {.memory_bytes = isolated_decode_bytes(input, all)},
    };
    return begin(&playback->exchange, error) &&
                   go_on(playback, send_call(&playback->exchange, input), error)
               ? g_steal_pointer(&playback)
               : NULL;
}

static bool frame_is_possible(const ImageHeader *frame, const ImageHeader *all) {
    if (MAX(frame->width, frame->height) > IMAGE_MAX_SIDE)
        return false;
    const Image shape = header_shape(frame, 1);
    return image_bytes(&shape) <= all->largest_frame_bytes &&
           (all->sequence == SEQUENCE_DOCUMENT || headers_have_one_shape(frame, all));
}

bool isolated_next_frame(IsolatedPlayback *playback, ImageHeader *header, Metadata *metadata,
                         GError **error) {
    Exchange *exchange = &playback->exchange;
    return go_on(playback,
                 receive_header(exchange, playback->played++, header, metadata) &&
                     require(exchange, frame_is_possible(header, &exchange->call.header)),
                 error);
}

bool isolated_copy_frame(IsolatedPlayback *playback, const Image *target, GError **error) {
    Exchange *exchange = &playback->exchange;
    return go_on(
        playback,
        channel_receive(exchange->process.channel, rows_of_pixels(target), &exchange->interruption),
        error);
}

void isolated_playback_free(IsolatedPlayback *playback) {
    if (!playback->has_ended)
        finish(&playback->exchange, true, NULL);
    g_free(playback);
}

/* Encoding */

size_t isolated_encode_bytes(const Image *shape, const EncodeOptions *options,
                             size_t encoder_bytes) {
    return OVERHEAD_BYTES + image_bytes(shape) + metadata_bytes(&options->metadata) + encoder_bytes;
}

GBytes *isolated_encode(const Image *source, const EncodeOptions *options, size_t encoder_bytes,
                        GError **error) {
    Exchange exchange = {
        .format = options->format,
        .call = {.kind = CALL_ENCODE,
                 .header = {.width = source->width,
                            .height = source->height,
                            .channels = source->channels,
                            .type = source->type},
                 .options = *options},
        .limits = {.memory_bytes = isolated_encode_bytes(source, options, encoder_bytes)},
    };
    exchange.call.options.metadata = (Metadata){.resolution = options->metadata.resolution};
    measure_metadata(&options->metadata, exchange.call.part_bytes);
    if (!begin(&exchange, error))
        return NULL;
    const int channel = exchange.process.channel;
    g_autoptr(GBytes) file = NULL;
    const bool succeeded =
        send_call(&exchange, (Encoded){0}) &&
        send_metadata(channel, &options->metadata, &exchange.interruption) &&
        send_rows(&exchange, rows_of_pixels(source)) && receive_reply(&exchange) &&
        require(&exchange, exchange.reply.file_bytes <= encoder_bytes) &&
        receive_bytes(channel, exchange.reply.file_bytes, &file, &exchange.interruption) &&
        require(&exchange, format_by_content(encoded_part(file)) == options->format);
    return finish(&exchange, succeeded, error) ? g_steal_pointer(&file) : NULL;
}
