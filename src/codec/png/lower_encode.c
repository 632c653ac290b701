#include "codec/png/lower_encode.h"

#include "codec/metadata/metadata.h"
#include "codec/png/filters.h"
#include "image/stream.h"

/* Less than a segment keeps one thread block busy for as long as the CPU takes. */
static const size_t MIN_FILTERED_BYTES = PNG_SEGMENT_BYTES;
/* The largest file then fits a stream, which is below 2 GiB. */
static const size_t MAX_FILTERED_BYTES = 2000000000;

static bool asks_for_more(const EncodeOptions *options) {
    return options->effort > 1 || options->progressive || options->packs_bits ||
           metadata_has_parts(&options->metadata);
}

bool png_lower_encode(Graph *graph, View planes, const EncodeOptions *options, size_t capacity,
                      View *stream) {
    const Image *image = &planes.image;
    const size_t bytes = png_filtered_bytes(image);
    if (asks_for_more(options) || bytes < MIN_FILTERED_BYTES || bytes > MAX_FILTERED_BYTES)
        return false;

    const PngEncoding encoding = {
        .pixel_bytes = (uint32_t)(image->channels * bytes_of_type(image->type)),
        .row_bytes = (uint32_t)png_row_bytes(image) + 1,
        .filtered_bytes = (uint32_t)bytes,
        .segment_count = (uint32_t)divide_up((int32_t)bytes, PNG_SEGMENT_BYTES)};
    /* A grainy photograph comes close to the worst case, so a smaller guess would save little. */
    if (capacity == 0)
        capacity = png_largest_file(&encoding);
    *stream = graph_add_image(graph, SPACE_WORKSPACE, image_of_stream(capacity));
    const Step step = {.primitive = PRIMITIVE_PNG_ENCODE, .png_encoding = encoding};
    graph_add_step(graph, &step, planes, *stream, NULL);
    return true;
}
