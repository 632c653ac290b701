/* An opaque, lossy still is one VP8 key frame. */
#include "codec/video/vp8.h"
#include "codec/webp/container.h"
#include "codec/webp/webp.h"

Video *webp_format_read_video(Encoded input, const ImageHeader *header) {
    WebpContainer container;
    WebpFrame frame;
    const bool is_one_frame = header->channels == 3 &&
                              webp_container_open(input, &container, NULL) && !container.animated &&
                              webp_container_next_frame(&container, &frame, NULL) &&
                              !frame.lossless;
    return is_one_frame ? vp8_read_video(frame.stream) : NULL;
}
