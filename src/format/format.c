#include "config.h"

#include "format/format.h"

#define STARTS(text)                                                                               \
    { text, sizeof(text) - 1 }
#define NEEDS(is_linked, package) .missing_package = (is_linked) ? NULL : package

/* The first row that fits a file is taken, so raw files come before TIFF, and AVIF before HEIC and
 * its general brands. */
/* clang-format off */
const FormatInfo FORMATS[FORMAT_COUNT] = {
    [FORMAT_JPEG] = {
        "jpeg", "jpg", "JPEG", "image/jpeg", {".jpg", ".jpeg", ".jpe", ".jfif"},
        {STARTS("\xff\xd8\xff")},
        .is_read = true, .is_written = true,
        .max_side = 65500, .is_lossy = true, .is_universal = true,
    },
    [FORMAT_PNG] = {
        "png", NULL, "PNG", "image/png", {".png"},
        /* The rest is left to libpng, so that a mangled file is called damaged. */
        {STARTS("\x89PNG")},
        .is_read = true, .has_frames = true, .is_written = true,
        .max_side = UINT16_MAX, .holds_alpha = true, .holds_16_bits = true,
        .holds_1_bit = true, .suits_graphics = true, .is_universal = true,
    },
    [FORMAT_WEBP] = {
        "webp", NULL, "WebP", "image/webp", {".webp"},
        {STARTS("RIFF????WEBP")},
        .is_read = true, .has_frames = true, .is_written = true, NEEDS(HAVE_WEBP, "libwebp-dev"),
        .max_side = 16383, .holds_alpha = true, .stores_grey_as_rgb = true,
        .is_lossy = true, .has_lossless_mode = true,
    },
    [FORMAT_GIF] = {
        "gif", NULL, "GIF", "image/gif", {".gif"},
        {STARTS("GIF87a"), STARTS("GIF89a")},
        .is_read = true, .has_frames = true, .is_written = true, .written_as = FORMAT_PNG,
        .max_side = UINT16_MAX, .holds_alpha = true, .stores_grey_as_rgb = true,
        .is_indexed = true, .suits_graphics = true,
    },
    [FORMAT_CAMERA_RAW] = {
        NULL, NULL, "a camera's raw file", "image/x-dcraw",
        /* Canon's three, Olympus, Panasonic, Fujifilm, Sigma and Minolta. Others pass for TIFF. */
        .brands = "crx ",
        .signatures = {STARTS("II*\0????CR\2"), STARTS("II????HEAPCCDR"), STARTS("IIRO\x08\0"),
                       STARTS("IIRS\x08\0"), STARTS("MMOR\0"), STARTS("IIU\0"),
                       STARTS("FUJIFILMCCD-RAW"), STARTS("FOVb?\0"), STARTS("\0MRM")},
    },
    [FORMAT_TIFF] = {
        "tiff", NULL, "TIFF", "image/tiff", {".tiff", ".tif"},
        {STARTS("II*\0"), STARTS("MM\0*"), STARTS("II+\0"), STARTS("MM\0+")},
        .is_read = true, .is_written = true, NEEDS(HAVE_TIFF, "libtiff-dev"),
        .max_side = UINT16_MAX, .holds_alpha = true, .holds_16_bits = true,
        .holds_1_bit = true, .holds_floats = true, .has_frames = true, .has_pages = true,
    },
    [FORMAT_AVIF] = {
        "avif", NULL, "AVIF", "image/avif", {".avif"},
        .brands = "avif" "avis",
        .is_read = true, .has_frames = true, .is_written = true, NEEDS(HAVE_AVIF, "libavif-dev"),
        /* libavif, and so most viewers, read no more pixels than a square of this side has. */
        .max_side = 16384, .holds_alpha = true,
        .is_lossy = true, .has_lossless_mode = true,
    },
    [FORMAT_HEIC] = {
        "heic", NULL, "HEIC", "image/heic", {".heic", ".heif", ".hif"},
        .brands = "heic" "heix" "heim" "heis" "hevc" "hevx" "hevm" "hevs" "mif1" "msf1",
        .is_read = true, .written_as = FORMAT_JPEG, NEEDS(HAVE_HEIC, "libheif-dev"),
    },
    [FORMAT_NPY] = {
        "npy", NULL, "npy array", "application/x-npy", {".npy"},
        {STARTS("\x93NUMPY")},
        .is_read = true, .is_written = true, .has_frames = true, .has_pages = true,
        .max_side = UINT16_MAX, .holds_alpha = true, .holds_16_bits = true, .holds_floats = true,
    },
    [FORMAT_BMP] = {
        "bmp", NULL, "BMP", "image/bmp", {".bmp"},
        /* Two letters prove little, so the zeros in the length of the second header count too. */
        {STARTS("BM?????????????\0\0\0")},
        .is_read = true, .written_as = FORMAT_PNG, NEEDS(HAVE_BMP, "libgdk-pixbuf-2.0-dev"),
    },
    [FORMAT_ICO] = {
        "ico", NULL, "ICO", "image/x-icon", {".ico"},
        {STARTS("\0\0\1\0?\0"), STARTS("\0\0\2\0?\0")},
        .is_read = true, .written_as = FORMAT_PNG, NEEDS(HAVE_BMP, "libgdk-pixbuf-2.0-dev"),
        .suits_graphics = true,
    },
    [FORMAT_JXL] = {
        "jxl", NULL, "JPEG XL", "image/jxl", {".jxl"},
        {STARTS("\xff\x0a"), STARTS("????JXL \r\n")},
        .is_read = true, .has_frames = true, .is_written = true, NEEDS(HAVE_JXL, "libjxl-dev"),
        .max_side = UINT16_MAX, .holds_alpha = true, .holds_16_bits = true,
        .is_lossy = true, .has_lossless_mode = true,
    },
    [FORMAT_SVG] = {
        "svg", NULL, "SVG", "image/svg+xml", {".svg"},
        .tag = "svg",
        .is_read = true, .written_as = FORMAT_PNG,
        NEEDS(HAVE_SVG, "librsvg2-dev and libharfbuzz-dev"),
        .max_side = INT16_MAX, .suits_graphics = true, .is_vector = true,
    },
    [FORMAT_JPEG_2000] = {
        NULL, NULL, "JPEG 2000", "image/jp2", {".jp2"},
        .signatures = {STARTS("????jP  \r\n"), STARTS("\xff\x4f\xff\x51")},
    },
    [FORMAT_PSD] = {
        NULL, NULL, "Photoshop's PSD", "image/vnd.adobe.photoshop", .signatures = {STARTS("8BPS\0")},
    },
    [FORMAT_PDF] = {NULL, NULL, "PDF", "application/pdf", .signatures = {STARTS("%PDF-")}},
};
/* clang-format on */

static bool matches(const char *given, const char *known) {
    return known && g_ascii_strcasecmp(given, known) == 0;
}

Format format_by_name(const char *name) {
    Format format = 0;
    while (format < FORMAT_COUNT && !matches(name, FORMATS[format].name) &&
           !matches(name, FORMATS[format].alias))
        format++;
    return format;
}
