/* A libFuzzer target for the logic of the GPU's JPEG decoder. Whatever that does not hand back,
 * libjpeg must accept and decode to the same pixels. */
#include "tests/support/decoder_model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size > 0 && data[0] == 0xff)
        decoder_model_check((Encoded){data, size}, 1 << size % 4);
    return 0;
}
