/* What a URL comes to, once the source's header is known. */
#include "imgproxy/url.h"

#include "pipeline/builder.h"

#include <math.h>

/* An animation's frames count together, unless there is a limit for each. */
static bool admits(const ParsedUrl *url, const ImageHeader *header, int32_t frames,
                   GError **error) {
    const UrlOptions *options = &url->options;
    const bool is_for_each = frames > 1 && options->max_frame_megapixels > 0;
    const double limit =
        is_for_each ? options->max_frame_megapixels : options->max_source_megapixels;
    const int32_t counted = is_for_each ? 1 : frames;
    if ((double)header->width * header->height * counted <= limit * 1e6 || limit == 0)
        return true;
    g_autofree char *times =
        counted > 1 ? g_strdup_printf(" times %d frames", counted) : g_strdup("");
    return fail(
        error, ERROR_IMAGE_TOO_LARGE,
        "the source is %dx%d%s, and %s is %g megapixels; raise it in the preset named default",
        header->width, header->height, times,
        is_for_each ? "max_animation_frame_resolution" : "max_src_resolution", limit);
}

static bool holds_animation(Format format) {
    return format == FORMAT_GIF || format == FORMAT_WEBP;
}

/* libvips takes an animated PNG for a still. */
static int32_t frames_to_read(const ParsedUrl *url, const ImageHeader *header) {
    return header->sequence == SEQUENCE_ANIMATION && header->format != FORMAT_PNG
               ? (int32_t)MIN(header->frames, url->options.max_frames)
               : 1;
}

/* By the URL, or else by the native preset, which may be NULL. */
static Format named_format(const ParsedUrl *url, const Pipeline *native) {
    return url->options.format == FORMAT_NONE && native ? pipeline_given_format(native)
                                                        : url->options.format;
}

static bool may_be_transparent(const Processing *processing, const ImageHeader *header) {
    const bool has_margins = processing->extend.enabled || processing->extend_to_aspect.enabled ||
                             processing->padding.top || processing->padding.right ||
                             processing->padding.bottom || processing->padding.left;
    return !processing->background.given && (header->channels % 2 == 0 || has_margins);
}

/* The source's own if it is among them, or else the first that holds what the result needs.
 * Graphics are treated as if they had alpha, which keeps them out of JPEG. */
static Format preferred_format(const ParsedUrl *url, const ImageHeader *header, bool is_animated) {
    const Format *first = url->preferred.items, *end = first + url->preferred.count;
    const bool needs_alpha = FORMATS[header->format].suits_graphics ||
                             may_be_transparent(&url->options.processing, header);
    for (const Format *format = first; format < end; format++) {
        if (*format == header->format)
            return *format;
    }
    for (const Format *format = first; format < end; format++) {
        if (is_animated ? holds_animation(*format) : !needs_alpha || FORMATS[*format].holds_alpha)
            return *format;
    }
    return *first;
}

/* PNG stands in for the lossless formats that prismd does not write. HEIC counts as no name, since
 * a client that asks for it also shows what it would otherwise get. */
static Format choose_format(const ParsedUrl *url, const ImageHeader *header, Format named) {
    const bool is_animated = frames_to_read(url, header) > 1;
    const Format enforced = url->enforced[is_animated], offered = url->offered[is_animated];
    if (named != FORMAT_NONE && enforced != FORMAT_NONE)
        return enforced;
    if (named != FORMAT_NONE && FORMATS[named].is_written)
        return named;
    if (named != FORMAT_NONE && FORMATS[named].written_as == FORMAT_PNG)
        return FORMAT_PNG;
    return offered != FORMAT_NONE ? offered : preferred_format(url, header, is_animated);
}

static int32_t first_quality(const ParsedUrl *url, const Pipeline *native, Format format) {
    const UrlOptions *options = &url->options;
    if (options->quality > 0)
        return (int32_t)options->quality;
    if (native && pipeline_given_quality(native, format) > 0)
        return pipeline_given_quality(native, format);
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
    const Pipeline *native = NULL;
    if (options->native_preset && !(native = site_find_preset(site, options->native_preset, error)))
        return false;
    const Format named = named_format(url, native);
    const bool names_no_other_format = named == header->format || named == FORMAT_NONE;
    /* A drawing suits every size, and has no pixels to count. */
    if (FORMATS[header->format].is_vector && names_no_other_format)
        return true;
    const Format format = choose_format(url, header, named);
    const int32_t frames = holds_animation(format) ? frames_to_read(url, header) : 1;
    if (!admits(url, header, frames, error))
        return false;
    if (options->skips[header->format] && names_no_other_format)
        return true;
    if (options->format == FORMAT_SVG || !format_can_write(format))
        return fail(error, ERROR_UNENCODABLE,
                    "this build cannot write that format; ask for jpg or png");
    const int32_t quality = first_quality(url, native, format);
    *pipeline = pipeline_build(&(PipelineParts){
        .defaults = url->output,
        .operation = processing_operation_new(&options->processing, header, format, site),
        .sequel = native,
        .format = format,
        .quality = quality,
        .subsampling = subsampling_at(quality),
        .colours = header->has_palette ? 1 << MIN(header->bits, 8) : 0,
        .max_frames = frames,
        .limit = {(size_t)options->max_bytes, shrink},
        .keeps_tags = !options->strips_metadata,
        .keeps_profile = !options->strips_profile,
        .keeps_copyright = options->keeps_copyright,
    });
    return true;
}
