/* The card's video decoders, through the driver's libnvcuvid. A decoder is never reconfigured: each
 * frame gives its own size, and lands in the top left of a surface. Reconfiguring takes a lock that
 * all decoders share, which would leave a third of the rate. */
#include "codec/video/known_frames.h"
#include "cuda/internal.h"
#include "cuda/library.h"
#include "cuda/nvdec_picture.h"

#include <math.h>

/* Small frames are likely to be tiles, and the engine decodes some while others are copied. */
enum { MAX_TILE_SIDE = 1024, TILE_SURFACES = 4 };
/* Measured on an H100: streams, and HEVC's buffers of half a surface. */
enum { DECODER_OVERHEAD_BYTES = 12 << 20 };
enum { MACROBLOCK_PIXELS = 256 };

/* An engine gives a frame up after 300 ms. Of VP8 it reports nothing, so time is the only sign.
 * Padding leaves no known way to get there. */
static const int64_t STALL_MICROSECONDS = 250 * G_TIME_SPAN_MILLISECOND;

static struct {
    tcuvidGetDecoderCaps *get_capabilities;
    tcuvidCreateDecoder *create;
    tcuvidDestroyDecoder *destroy;
    tcuvidDecodePicture *decode;
    tcuvidGetDecodeStatus *get_status;
    tcuvidMapVideoFrame64 *map;
    tcuvidUnmapVideoFrame64 *unmap;
} nvcuvid;

static const cudaVideoCodec CODECS[VIDEO_CODEC_COUNT] = {
    [VIDEO_VP8] = cudaVideoCodec_VP8, [VIDEO_HEVC] = cudaVideoCodec_HEVC};

typedef struct {
    VideoDecoder decoder;
    const CudaBackend *cuda;
    CUvideodecoder handle;
    cudaStream_t stream;
    cudaEvent_t copied;
    GByteArray *bytes;
    Video *vp8_reset;
    uint32_t vp8_state; /* as Vp8Frame.state_left */
} Nvdec;

static bool check(CUresult status, const char *doing, GError **error) {
    return status == CUDA_SUCCESS ||
           fail(error, ERROR_DEVICE, "NVDEC could not %s (error %d)", doing, (int)status);
}

static cudaVideoSurfaceFormat surface_format(int32_t depth) {
    return depth > 8 ? cudaVideoSurfaceFormat_P016 : cudaVideoSurfaceFormat_NV12;
}

static VideoSupport support(const Backend *backend, VideoCodec codec, int32_t depth) {
    CUVIDDECODECAPS found = {.eCodecType = CODECS[codec],
                             .eChromaFormat = cudaVideoChromaFormat_420,
                             .nBitDepthMinus8 = (unsigned)depth - 8};
    if (!cuda_enter((const CudaBackend *)backend, NULL) ||
        nvcuvid.get_capabilities(&found) != CUDA_SUCCESS || !found.bIsSupported ||
        !(found.nOutputFormatMask >> surface_format(depth) & 1))
        return (VideoSupport){0};
    const int32_t square = (int32_t)sqrt((double)found.nMaxMBCount * MACROBLOCK_PIXELS);
    return (VideoSupport){MAX(found.nNumNVDECs, 1), found.nMinWidth, found.nMinHeight,
                          MIN((int32_t)MIN(found.nMaxWidth, found.nMaxHeight), square)};
}

static uint32_t count_surfaces(VideoFormat largest) {
    return largest.codec == VIDEO_HEVC && largest.width <= MAX_TILE_SIDE ? TILE_SURFACES : 1;
}

/* The mapped frame is a surface too. */
static size_t decoder_bytes(VideoFormat largest) {
    const size_t surface =
        (size_t)(largest.width * largest.height) * (largest.depth > 8 ? 6 : 3) / 2;
    const size_t surfaces = count_surfaces(largest) + (largest.codec == VIDEO_HEVC ? 3 : 1);
    return DECODER_OVERHEAD_BYTES + surfaces * surface;
}

static void close_decoder(VideoDecoder *decoder) {
    g_autofree Nvdec *nvdec = (Nvdec *)decoder;
    if (cuda_enter(nvdec->cuda, NULL)) {
        if (nvdec->handle)
            nvcuvid.destroy(nvdec->handle);
        if (nvdec->copied)
            cudaEventDestroy(nvdec->copied);
        if (nvdec->stream)
            cudaStreamDestroy(nvdec->stream);
    }
    g_byte_array_unref(nvdec->bytes);
    video_free(nvdec->vp8_reset);
}

static bool create_stream(Nvdec *nvdec, GError **error) {
    int lowest = 0, highest = 0;
    cudaError_t status = cudaDeviceGetStreamPriorityRange(&lowest, &highest);
    if (status == cudaSuccess)
        status = cudaStreamCreateWithPriority(&nvdec->stream, cudaStreamNonBlocking, highest);
    if (status == cudaSuccess)
        status = cudaEventCreateWithFlags(&nvdec->copied,
                                          cudaEventBlockingSync | cudaEventDisableTiming);
    return cuda_check(status, "create a stream", error);
}

static VideoDecoder *open_decoder(Backend *backend, VideoFormat largest, GError **error) {
    const tcu_ulong width = (tcu_ulong)largest.width, height = (tcu_ulong)largest.height;
    CUVIDDECODECREATEINFO wanted = {
        .CodecType = CODECS[largest.codec],
        .ChromaFormat = cudaVideoChromaFormat_420,
        .bitDepthMinus8 = (tcu_ulong)largest.depth - 8,
        .OutputFormat = surface_format(largest.depth),
        .ulCreationFlags = cudaVideoCreate_PreferCUVID,
        .ulIntraDecodeOnly = 1,
        .ulNumDecodeSurfaces = count_surfaces(largest),
        .ulNumOutputSurfaces = 1,
        .ulWidth = width,
        .ulHeight = height,
        .ulMaxWidth = width,
        .ulMaxHeight = height,
        .ulTargetWidth = width,
        .ulTargetHeight = height,
        .display_area = {0, 0, (short)width, (short)height},
    };
    Nvdec *nvdec = g_new(Nvdec, 1);
    *nvdec = (Nvdec){.decoder.largest = largest,
                     .cuda = (const CudaBackend *)backend,
                     .bytes = g_byte_array_new(),
                     .vp8_reset = known_vp8_reset(),
                     .vp8_state = UINT32_MAX};
    if (cuda_enter(nvdec->cuda, error) && create_stream(nvdec, error) &&
        check(nvcuvid.create(&nvdec->handle, &wanted), "create a decoder", error))
        return &nvdec->decoder;
    close_decoder(&nvdec->decoder);
    return NULL;
}

static int surface_of(const Nvdec *nvdec, uint32_t frame) {
    return (int)(frame % count_surfaces(nvdec->decoder.largest));
}

static bool start_frame(Nvdec *nvdec, const Video *video, uint32_t index, GError **error) {
    CUVIDPICPARAMS picture;
    nvdec_describe_frame(video, index, nvdec->bytes, &picture);
    picture.CurrPicIdx = surface_of(nvdec, index);
    return check(nvcuvid.decode(nvdec->handle, &picture), "start a frame", error);
}

static cudaError_t copy_plane(const Nvdec *nvdec, const uint8_t *plane, size_t pitch,
                              const Image *target) {
    const size_t bytes =
        (size_t)target->width * (size_t)(target->channels * bytes_of_type(target->type));
    return cudaMemcpy2DAsync(target->data, target->row_bytes, plane, pitch, bytes,
                             (size_t)target->height, cudaMemcpyDefault, nvdec->stream);
}

static bool copy_frame(const Nvdec *nvdec, const uint8_t *surface, size_t pitch, VideoPlanes part,
                       GError **error) {
    const uint8_t *chroma = surface + pitch * (size_t)nvdec->decoder.largest.height;
    cudaError_t status = copy_plane(nvdec, surface, pitch, &part.luma);
    if (status == cudaSuccess)
        status = copy_plane(nvdec, chroma, pitch, &part.chroma);
    if (status == cudaSuccess)
        status = cudaEventRecord(nvdec->copied, nvdec->stream);
    if (status == cudaSuccess)
        status = cudaEventSynchronize(nvdec->copied);
    return cuda_check(status, "copy a decoded frame", error);
}

/* Where the engine has given up, the surface still holds an earlier picture. */
static bool check_complete(const Nvdec *nvdec, int surface, int64_t started, GError **error) {
    if (nvdec->decoder.largest.codec == VIDEO_VP8)
        return g_get_monotonic_time() - started < STALL_MICROSECONDS ||
               fail(error, ERROR_DAMAGED_IMAGE, "the frame took as long as one that stalls");
    CUVIDGETDECODESTATUS found = {0};
    return check(nvcuvid.get_status(nvdec->handle, surface, &found), "report on a frame", error) &&
           (found.decodeStatus == cuvidDecodeStatus_Success ||
            fail(error, ERROR_DAMAGED_IMAGE, "a frame has the status %d", (int)found.decodeStatus));
}

static bool finish_frame(Nvdec *nvdec, const Video *video, uint32_t index, int64_t started,
                         VideoPlanes planes, GError **error) {
    const VideoFrame frame = video_frame(video, index);
    const int surface = surface_of(nvdec, index);
    CUVIDPROCPARAMS processing = {.progressive_frame = 1, .output_stream = nvdec->stream};
    unsigned long long address = 0;
    unsigned int pitch = 0;
    if (!check(nvcuvid.map(nvdec->handle, surface, &address, &pitch, &processing), "map a frame",
               error))
        return false;
    const bool copied =
        check_complete(nvdec, surface, started, error) &&
        copy_frame(nvdec, GSIZE_TO_POINTER(address), pitch, video_planes_of(planes, &frame), error);
    return check(nvcuvid.unmap(nvdec->handle, address), "unmap a frame", copied ? error : NULL) &&
           copied;
}

static bool forget_vp8_state(Nvdec *nvdec, const Vp8Frame *next, GError **error) {
    const bool would_linger = nvdec->vp8_state & ~next->state_given;
    nvdec->vp8_state = next->state_left;
    return !would_linger || start_frame(nvdec, nvdec->vp8_reset, 0, error);
}

static bool decode(VideoDecoder *decoder, const Video *video, VideoPlanes planes, GError **error) {
    Nvdec *nvdec = (Nvdec *)decoder;
    const int64_t started = g_get_monotonic_time();
    const uint32_t count = video->frames->len, surfaces = count_surfaces(decoder->largest);
    bool succeeded =
        cuda_enter(nvdec->cuda, error) &&
        (video->format.codec != VIDEO_VP8 || forget_vp8_state(nvdec, &video->vp8, error));
    uint32_t next = 0;
    /* Frames that have started are finished even after a failure, so that the decoder is idle. */
    for (uint32_t index = 0; index < (succeeded ? count : next); index++) {
        while (succeeded && next < MIN(count, index + surfaces))
            next += succeeded = start_frame(nvdec, video, next, error);
        if (index < next)
            succeeded &=
                finish_frame(nvdec, video, index, started, planes, succeeded ? error : NULL);
    }
    if (!succeeded)
        nvdec->vp8_state = UINT32_MAX;
    return succeeded;
}

void cuda_open_video(CudaBackend *cuda) {
    static const VideoEngines ENGINES = {support, decoder_bytes, open_decoder, decode,
                                         close_decoder};
    const Symbol symbols[] = {
        {"cuvidGetDecoderCaps", &nvcuvid.get_capabilities}, {"cuvidCreateDecoder", &nvcuvid.create},
        {"cuvidDestroyDecoder", &nvcuvid.destroy},          {"cuvidDecodePicture", &nvcuvid.decode},
        {"cuvidGetDecodeStatus", &nvcuvid.get_status},      {"cuvidMapVideoFrame64", &nvcuvid.map},
        {"cuvidUnmapVideoFrame64", &nvcuvid.unmap},         {NULL},
    };
    if (library_load("libnvcuvid.so.1", symbols, NULL))
        cuda->backend.video = &ENGINES;
    else
        cuda->backend.why_no_video =
            "the driver's libnvcuvid.so.1 does not load; install it, or add video to a container's "
            "NVIDIA_DRIVER_CAPABILITIES";
}
