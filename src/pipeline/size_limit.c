#include "pipeline/size_limit.h"

static bool bisect(QualitySearch *search, size_t limit, EncodeOptions *encoding, size_t bytes,
                   GError **error) {
    const FormatInfo *format = &FORMATS[encoding->format];
    const bool has_quality = (format->is_lossy && !encoding->lossless) || encoding->has_palette;
    const int32_t lowest = encoding->has_palette ? 2 : 1;
    if (bytes > limit && (!has_quality || encoding->quality == lowest))
        return fail(error, ERROR_UNENCODABLE,
                    "the result is %zu bytes as %s%s, and max_bytes is %zu; raise that, or ask for "
                    "a smaller image%s",
                    bytes, format->name,
                    encoding->has_palette ? " with 2 colours"
                    : has_quality         ? " at quality 1"
                                          : " without loss",
                    limit, has_quality ? "" : " or a lossy format");
    *(bytes > limit ? &search->least_too_large : &search->best_fitting) = encoding->quality;
    /* Between neighbours this is the one that fits, which is made again unless it was the last. */
    if (search->least_too_large > 0)
        encoding->quality = MAX((search->best_fitting + search->least_too_large) / 2, lowest);
    return true;
}

bool quality_search_advance(QualitySearch *search, SizeLimit limit, EncodeOptions encoding,
                            size_t bytes, GError **error) {
    if (limit.bytes == 0)
        return true;
    if (limit.shrink) {
        if (bytes <= limit.bytes || !limit.shrink(&encoding, (double)bytes / (double)limit.bytes))
            return true;
    } else if (!bisect(search, limit.bytes, &encoding, bytes, error)) {
        return false;
    }
    search->next = encoding.quality;
    search->subsampling = encoding.subsampling;
    return true;
}
