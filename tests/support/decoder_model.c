#include "tests/support/decoder_model.h"

#include "tests/support/jpeg_model.h"
#include "tests/support/png_decoder_model.h"

#include <string.h>

enum { POISON = 0xa5, DECODING_STEP = 1, SOURCE_ALIGNMENT = 32, MAX_FUZZED_PIXELS = 1 << 18 };

DecoderLowering decoder_lower(Encoded file, int32_t reduction) {
    ImageHeader header;
    DecoderLowering lowering = {.graph = graph_new()};
    const DecodeRequest request = {.file = file, .header = &header, .reduction = reduction};
    Format format;
    if (format_identify(file, &format, NULL) && (format == FORMAT_JPEG || format == FORMAT_PNG) &&
        codec_read_header(file, &header, NULL) &&
        codec_for(format)->lower_decode(lowering.graph, &request, &lowering.planes))
        return lowering;
    graph_free(lowering.graph);
    return (DecoderLowering){0};
}

static uint8_t *poisoned(size_t bytes) {
    return memset(g_malloc(bytes), POISON, bytes);
}

uint32_t decoder_model_run(Encoded file, const DecoderLowering *lowering, const Image *planes) {
    Step step = *graph_step(lowering->graph, DECODING_STEP);
    const bool is_png = step.primitive == PRIMITIVE_PNG_DECODE;
    const size_t size = image_bytes(&step.source);
    g_autofree uint8_t *source = step.source.data = poisoned(align_up(size, SOURCE_ALIGNMENT));
    memcpy(source, file.data + file.size - size, size);
    g_autofree uint8_t *scratch = step.scratch =
        poisoned(is_png ? png_decoder_model_scratch_bytes(&step) : jpeg_model_scratch_bytes(&step));
    uint32_t irregularity = 0;
    step.target = *planes;
    step.irregularity = &irregularity;
    (is_png ? png_decoder_model_run : jpeg_model_run)(&step);
    return irregularity;
}

bool decoder_agrees(Encoded file, int32_t reduction, const Image *planes) {
    Image expected =
        image_interleaved(planes->width, planes->height, planes->channels, planes->type);
    g_autofree uint8_t *pixels = expected.data = g_malloc(image_bytes(&expected));
    const int32_t bytes = bytes_of_type(planes->type);
    ImageHeader header;
    bool agrees = codec_read_header(file, &header, NULL) &&
                  codec_decode(file, &header, reduction, &expected, NULL);
    for (int32_t y = 0; agrees && y < planes->height; y++) {
        for (int32_t plane = 0; plane < planes->channels; plane++) {
            const uint8_t *row = image_row(planes, plane, y);
            const uint8_t *whole = image_row(&expected, 0, y) + plane * bytes;
            for (int32_t x = 0; x < planes->width;
                 x++, row += bytes, whole += planes->channels * bytes)
                agrees &= row[0] == whole[0] && row[bytes - 1] == whole[bytes - 1];
        }
    }
    return agrees;
}

void decoder_model_check(Encoded file, int32_t reduction) {
    const DecoderLowering lowering = decoder_lower(file, reduction);
    g_autoptr(Graph) graph = lowering.graph;
    Image planes = lowering.planes.image;
    if (!graph || (int64_t)planes.width * planes.height * reduction * reduction > MAX_FUZZED_PIXELS)
        return;
    g_autofree uint8_t *pixels = planes.data = g_malloc(image_bytes(&planes));
    if (decoder_model_run(file, &lowering, &planes) == 0 &&
        !decoder_agrees(file, reduction, &planes))
        g_error("the library disagrees at 1/%d", reduction);
}
