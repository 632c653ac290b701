#include "engine/video_trial.h"

#include "codec/video/known_frames.h"

bool video_trial(const VideoEngines *engines, VideoDecoder *decoder, GError **error) {
    const KnownPicture known = known_picture(decoder->largest.codec, decoder->largest.depth);
    g_autoptr(Video) video = known.video;
    VideoPlanes planes = video_planes(video);
    const size_t bytes = image_bytes(&planes.luma) + image_bytes(&planes.chroma);
    g_autofree uint8_t *samples = planes.luma.data = g_malloc0(bytes);
    planes.chroma.data = samples + image_bytes(&planes.luma);
    if (!engines->decode(decoder, video, planes, error))
        return false;
    g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA1, samples, bytes);
    if (!g_str_equal(digest, known.digest))
        return fail(error, ERROR_DEVICE, "it decodes a known picture wrongly");
    if (video->format.codec != VIDEO_HEVC)
        return true;
    /* The slice ends soundly, but before the frame does. */
    video->format.height *= 2;
    return !engines->decode(decoder, video, planes, NULL) ||
           fail(error, ERROR_DEVICE, "it does not report a picture that is cut off");
}
