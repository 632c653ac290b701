/* A libFuzzer target for the logic of the GPU's PNG decoder. Whatever that does not hand back, the
 * CPU must accept and decode to the same pixels. */
#include "codec/png/chunks.h"
#include "tests/support/decoder_model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree uint8_t *mended = g_memdup2(data, size);
    const Encoded file = {data, size};
    /* A fuzzer would never guess a CRC. */
    for (PngChunk chunk = {0}; png_chunk_next(file, &chunk);)
        png_chunk_frame(mended + (chunk.body.data - data) - PNG_CHUNK_HEAD_BYTES,
                        (const char *)chunk.name, chunk.body.size);
    decoder_model_check((Encoded){mended, size}, 1);
    return 0;
}
