/* The scans and Huffman codes of a file, for the device's decoder. Each function returns false for
 * what it leaves to libjpeg. */
#pragma once

#include "codec/jpeg/reader.h"
#include "image/jpeg_decoding.h"

/* One of the tables that the header defines. `list` starts zeroed. */
bool jpeg_copy_codes(const struct jpeg_decompress_struct *library, bool is_dc, int number,
                     JpegCodeList *list);

/* All but the quantisers. libjpeg stands at the data of the first scan, and would have to decode
 * that to reach the next. */
bool jpeg_read_script(const struct jpeg_decompress_struct *library, JpegScript *script);
