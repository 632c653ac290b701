/* The formats, in a header that kernels can include. */
#pragma once

typedef enum {
    FORMAT_JPEG,
    FORMAT_PNG,
    FORMAT_WEBP,
    FORMAT_GIF,
    FORMAT_CAMERA_RAW,
    FORMAT_TIFF,
    FORMAT_AVIF,
    FORMAT_HEIC,
    FORMAT_NPY,
    FORMAT_BMP,
    FORMAT_ICO,
    FORMAT_JXL,
    FORMAT_SVG,
    FORMAT_JPEG_2000,
    FORMAT_PSD,
    FORMAT_PDF,
    FORMAT_COUNT,
    FORMAT_NONE = FORMAT_COUNT,
} Format;
