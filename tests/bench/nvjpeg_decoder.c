#include "nvjpeg_decoder.h"

enum { COLOURS = 3 };

struct Decoder {
    nvjpegHandle_t library;
    const Inputs *inputs;
    int batch;
    cudaStream_t stream;
    nvjpegJpegState_t state;
    unsigned char *pixels;
    nvjpegImage_t *targets;

    /* The batched interface. */
    const unsigned char **files;
    size_t *sizes;

    /* The decoupled interface. */
    nvjpegJpegDecoder_t phases;
    nvjpegJpegStream_t parsed;
    nvjpegDecodeParams_t parameters;
    nvjpegBufferPinned_t pinned_buffer;
    nvjpegBufferDevice_t device_buffer;
};

static bool allocate_targets(Decoder *decoder, GError **error) {
    const size_t plane_bytes = decoder->inputs->row_bytes * decoder->inputs->rows;
    const size_t planes = (size_t)decoder->batch * COLOURS;
    if (!SUCCEEDS(cudaMalloc((void **)&decoder->pixels, planes * plane_bytes), error))
        return false;
    decoder->targets = g_new0(nvjpegImage_t, (size_t)decoder->batch);
    for (size_t plane = 0; plane < planes; plane++) {
        nvjpegImage_t *target = &decoder->targets[plane / COLOURS];
        target->channel[plane % COLOURS] = decoder->pixels + plane * plane_bytes;
        target->pitch[plane % COLOURS] = decoder->inputs->row_bytes;
    }
    return true;
}

static bool prepare_batched(Decoder *decoder, GError **error) {
    decoder->files = g_new(const unsigned char *, (size_t)decoder->batch);
    decoder->sizes = g_new(size_t, (size_t)decoder->batch);
    return SUCCEEDS(nvjpegJpegStateCreate(decoder->library, &decoder->state), error) &&
           SUCCEEDS(nvjpegDecodeBatchedInitialize(decoder->library, decoder->state, decoder->batch,
                                                  1, NVJPEG_OUTPUT_RGB),
                    error);
}

static bool prepare_decoupled(Decoder *decoder, nvjpegBackend_t backend, GError **error) {
    nvjpegHandle_t library = decoder->library;
    return SUCCEEDS(nvjpegDecoderCreate(library, backend, &decoder->phases), error) &&
           SUCCEEDS(nvjpegDecoderStateCreate(library, decoder->phases, &decoder->state), error) &&
           SUCCEEDS(nvjpegJpegStreamCreate(library, &decoder->parsed), error) &&
           SUCCEEDS(nvjpegDecodeParamsCreate(library, &decoder->parameters), error) &&
           SUCCEEDS(nvjpegDecodeParamsSetOutputFormat(decoder->parameters, NVJPEG_OUTPUT_RGB),
                    error) &&
           SUCCEEDS(nvjpegBufferPinnedCreate(library, NULL, &decoder->pinned_buffer), error) &&
           SUCCEEDS(nvjpegBufferDeviceCreate(library, NULL, &decoder->device_buffer), error) &&
           SUCCEEDS(nvjpegStateAttachPinnedBuffer(decoder->state, decoder->pinned_buffer), error) &&
           SUCCEEDS(nvjpegStateAttachDeviceBuffer(decoder->state, decoder->device_buffer), error);
}

Decoder *decoder_new(nvjpegHandle_t library, const Route *route, const Inputs *inputs,
                     GError **error) {
    g_autoptr(Decoder) decoder = g_new(Decoder, 1);
    *decoder = (Decoder){.library = library, .inputs = inputs, .batch = route->batch};
    bool ready =
        SUCCEEDS(cudaStreamCreateWithFlags(&decoder->stream, cudaStreamNonBlocking), error) &&
        allocate_targets(decoder, error) &&
        (route->batch > 1 ? prepare_batched(decoder, error)
                          : prepare_decoupled(decoder, route->backend, error));
    return ready ? g_steal_pointer(&decoder) : NULL;
}

void decoder_free(Decoder *decoder) {
    g_clear_pointer(&decoder->parameters, nvjpegDecodeParamsDestroy);
    g_clear_pointer(&decoder->parsed, nvjpegJpegStreamDestroy);
    g_clear_pointer(&decoder->state, nvjpegJpegStateDestroy);
    g_clear_pointer(&decoder->pinned_buffer, nvjpegBufferPinnedDestroy);
    g_clear_pointer(&decoder->device_buffer, nvjpegBufferDeviceDestroy);
    g_clear_pointer(&decoder->phases, nvjpegDecoderDestroy);
    g_clear_pointer(&decoder->stream, cudaStreamDestroy);
    cudaFree(decoder->pixels);
    g_free(decoder->targets);
    g_free(decoder->files);
    g_free(decoder->sizes);
    g_free(decoder);
}

static bool submit_batched(Decoder *decoder, int first, GError **error) {
    const Inputs *inputs = decoder->inputs;
    for (int i = 0; i < decoder->batch; i++) {
        decoder->files[i] = inputs->files[(first + i) % inputs->count];
        decoder->sizes[i] = inputs->sizes[(first + i) % inputs->count];
    }
    return SUCCEEDS(nvjpegDecodeBatched(decoder->library, decoder->state, decoder->files,
                                        decoder->sizes, decoder->targets, decoder->stream),
                    error);
}

static bool submit_decoupled(Decoder *decoder, int first, GError **error) {
    nvjpegHandle_t library = decoder->library;
    const Inputs *inputs = decoder->inputs;
    const int index = first % inputs->count;
    return SUCCEEDS(nvjpegJpegStreamParse(library, inputs->files[index], inputs->sizes[index], 0, 0,
                                          decoder->parsed),
                    error) &&
           SUCCEEDS(nvjpegDecodeJpegHost(library, decoder->phases, decoder->state,
                                         decoder->parameters, decoder->parsed),
                    error) &&
           SUCCEEDS(nvjpegDecodeJpegTransferToDevice(library, decoder->phases, decoder->state,
                                                     decoder->parsed, decoder->stream),
                    error) &&
           SUCCEEDS(nvjpegDecodeJpegDevice(library, decoder->phases, decoder->state,
                                           decoder->targets, decoder->stream),
                    error);
}

bool decoder_run(Decoder *decoder, int first, GError **error) {
    return (decoder->batch > 1 ? submit_batched : submit_decoupled)(decoder, first, error) &&
           SUCCEEDS(cudaStreamSynchronize(decoder->stream), error);
}
