#include "codec/png_lower_encode.h"

#include "image/stream.h"

/* Less than a segment keeps one thread block busy for as long as the CPU takes. */
static const size_t MIN_FILTERED_BYTES = PNG_SEGMENT_BYTES;
/* The largest file then fits a stream, which is below 2 GiB. */
static const size_t MAX_FILTERED_BYTES = 2000000000;

static bool asks_for_more(const EncodeOptions *options) {
    const Metadata *metadata = &options->metadata;
    return options->effort > 1 || options->progressive || metadata->profile || metadata->exif ||
           metadata->xmp;
}

bool png_lower_encode(Graph *graph, View planes, const EncodeOptions *options, size_t capacity,
                      View *stream) {
    const Image *image = &planes.image;
    const size_t pixel_bytes = (size_t)image->channels * (size_t)image->sample_bytes;
    const size_t row_bytes = 1 + pixel_bytes * (size_t)image->width;
    const size_t bytes = row_bytes * (size_t)image->height;
    if (asks_for_more(options) || bytes < MIN_FILTERED_BYTES || bytes > MAX_FILTERED_BYTES)
        return false;

    const PngEncoding encoding = {.pixel_bytes = (uint32_t)pixel_bytes,
                                  .row_bytes = (uint32_t)row_bytes,
                                  .filtered_bytes = (uint32_t)bytes,
                                  .segment_count =
                                      (uint32_t)divide_up((int32_t)bytes, PNG_SEGMENT_BYTES)};
    /* A grainy photograph comes close to the worst case, so a smaller guess would save little. */
    if (capacity == 0)
        capacity = png_largest_file(&encoding);
    *stream = graph_add_image(graph, SPACE_WORKSPACE, image_of_stream(capacity));
    const Step step = {.primitive = PRIMITIVE_PNG_ENCODE, .png_encoding = encoding};
    graph_add_step(graph, &step, planes, *stream, NULL);
    return true;
}
