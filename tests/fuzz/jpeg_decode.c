/* A libFuzzer target for the per-thread code of the GPU's JPEG decoder. Whatever that does not hand
 * back, libjpeg must accept and decode to the same pixels. */
#include "tests/support/jpeg_model.h"

enum { MAX_PIXELS = 1 << 18 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Encoded file = {data, size};
    int32_t reduction = 1 << size % 4;
    JpegLowering lowering = jpeg_model_lower(file, reduction);
    g_autoptr(Graph) graph = lowering.graph;
    Image planes = lowering.planes.image;
    if (!graph || (int64_t)planes.width * planes.height * reduction * reduction > MAX_PIXELS)
        return 0;
    g_autofree uint8_t *pixels = g_malloc(image_bytes(&planes));
    planes.data = pixels;
    if (jpeg_model_decode(file, &lowering, &planes) == JPEG_REGULAR &&
        !jpeg_model_agrees(file, reduction, &planes))
        g_error("libjpeg disagrees at 1/%d", reduction);
    return 0;
}
