#include "codec/tiff/tiff.h"

const Library tiff_library = {
    .read_header = tiff_format_read_header,
    .read_page = tiff_format_read_page,
    .read_metadata = tiff_format_read_metadata,
    .decode = tiff_format_decode,
    .encode = tiff_format_encode,
};
