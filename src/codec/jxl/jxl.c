#include "codec/jxl/jxl.h"

JxlPixelFormat jxl_format_layout(const Image *pixels) {
    return (JxlPixelFormat){(uint32_t)pixels->channels,
                            pixels->type == SAMPLE_U8 ? JXL_TYPE_UINT8 : JXL_TYPE_UINT16,
                            JXL_NATIVE_ENDIAN, pixels->row_bytes};
}

const Library jxl_library = {
    .read_header = jxl_format_read_header,
    .read_page = read_page_like_the_first,
    .read_metadata = jxl_format_read_metadata,
    .decode = jxl_format_decode,
    .encode = jxl_format_encode,
    .play = jxl_format_play,
};
