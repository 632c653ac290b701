/* What a URL comes to, once the source's header is known. */
#include "imgproxy/url.h"

#include "pipeline/builder.h"

#include <math.h>

static bool admits(const ParsedUrl *url, const ImageHeader *header, GError **error) {
    const UrlOptions *options = &url->options;
    return (double)header->width * header->height <= options->max_source_megapixels * 1e6 ||
           options->max_source_megapixels == 0 ||
           fail(error, ERROR_IMAGE_TOO_LARGE,
                "the source is %dx%d, and max_src_resolution is %g megapixels; raise it in the "
                "preset named default",
                header->width, header->height, options->max_source_megapixels);
}

static bool names_no_other_format(const ParsedUrl *url, const ImageHeader *header) {
    return url->options.format == header->format || url->options.format == FORMAT_NONE;
}

static bool may_be_transparent(const Processing *processing, const ImageHeader *header) {
    const bool has_margins = processing->extend.enabled || processing->extend_to_aspect.enabled ||
                             processing->padding.top || processing->padding.right ||
                             processing->padding.bottom || processing->padding.left;
    return !processing->background.given && (header->channels % 2 == 0 || has_margins);
}

/* PNG stands in for the lossless formats that prismd does not write. HEIC counts as no name, since
 * a client that asks for it also shows what it would otherwise get. */
static Format choose_format(const ParsedUrl *url, const ImageHeader *header) {
    const Format named = url->options.format;
    if (named != FORMAT_NONE && url->enforced != FORMAT_NONE)
        return url->enforced;
    if (named != FORMAT_NONE &&
        (FORMATS[named].is_written || FORMATS[named].written_as == FORMAT_PNG))
        return format_written_as(named);
    if (url->offered != FORMAT_NONE)
        return url->offered;
    if (header->format == FORMAT_JPEG)
        return FORMAT_JPEG;
    return FORMATS[header->format].suits_graphics ||
                   may_be_transparent(&url->options.processing, header)
               ? FORMAT_PNG
               : FORMAT_JPEG;
}

static int32_t first_quality(const ParsedUrl *url, Format format) {
    const UrlOptions *options = &url->options;
    if (options->quality > 0)
        return (int32_t)options->quality;
    if (options->format_qualities[format] > 0)
        return (int32_t)options->format_qualities[format];
    const int32_t configured = pipeline_given_quality(url->output, format);
    if (configured > 0)
        return configured;
    return format == FORMAT_WEBP ? 79 : format == FORMAT_AVIF ? 63 : format == FORMAT_JXL ? 77 : 80;
}

/* From 90 on, libvips keeps all of a JPEG's colour. */
static Subsampling subsampling_at(int32_t quality) {
    return quality >= 90 ? SUBSAMPLING_444 : SUBSAMPLING_420;
}

/* The further a result is over its limit, the more its quality drops. */
static bool shrink(EncodeOptions *encoding, double excess) {
    enum { LAST_QUALITY = 10 };
    if (!FORMATS[encoding->format].is_lossy || encoding->lossless ||
        encoding->quality <= LAST_QUALITY)
        return false;
    encoding->quality = (int32_t)lround(encoding->quality * (excess > 3     ? 0.25
                                                             : excess > 1.5 ? 0.5
                                                                            : 0.75));
    encoding->subsampling = subsampling_at(encoding->quality);
    return true;
}

bool imgproxy_url_pipeline(const ParsedUrl *url, const ImageHeader *header, const Site *site,
                           Pipeline **pipeline, GError **error) {
    const UrlOptions *options = &url->options;
    /* A drawing suits every size, and has no pixels to count. */
    if (FORMATS[header->format].is_vector && names_no_other_format(url, header))
        return true;
    if (!admits(url, header, error))
        return false;
    if (options->skips[header->format] && names_no_other_format(url, header))
        return true;
    const Format format = choose_format(url, header);
    if (options->format == FORMAT_SVG || !format_can_write(format))
        return fail(error, ERROR_UNENCODABLE,
                    "this build cannot write that format; ask for jpg or png");
    const int32_t quality = first_quality(url, format);
    *pipeline = pipeline_build(&(PipelineParts){
        .defaults = url->output,
        .operation = processing_operation_new(&options->processing, header, format, site),
        .format = format,
        .quality = quality,
        .subsampling = subsampling_at(quality),
        .limit = {(size_t)options->max_bytes, shrink},
        .keeps_tags = !options->strips_metadata,
        .keeps_profile = !options->strips_profile,
        .keeps_copyright = options->keeps_copyright,
    });
    return true;
}
