#include "pipeline/encoding.h"

#include "pipeline/quality.h"

/* Among icons, charts and screenshots, those whose files are within these bounds are smaller as
 * lossless WebP than as lossy, which is often larger than the file itself. */
enum { FLAT_GRAPHIC_FIXED_BYTES = 1024, FLAT_GRAPHIC_PIXELS_PER_BYTE = 11 };

/* Below this, AVIF's 280 bytes of boxes outweigh what it saves over WebP. */
enum { LEAST_PIXELS_FOR_AVIF = 160 * 160 };

static bool is_given(const EncodingFacts *facts, Format format, int32_t key) {
    return output_value(facts->output, format, key)->given;
}

static int64_t result_pixels(const EncodingFacts *facts) {
    return (int64_t)facts->canvas->width * facts->canvas->height;
}

/* A lossless result has no quality to lower, so it could only fail under max_bytes. */
static bool may_turn_lossless(const EncodingFacts *facts, Format format) {
    return !is_given(facts, format, OUTPUT_LOSSLESS) && !facts->output[OUTPUT_MAX_BYTES].given;
}

static bool stays_lossless(const EncodingFacts *facts, Format format) {
    return facts->input->is_lossless && facts->input->format == format &&
           may_turn_lossless(facts, format) && !is_given(facts, format, OUTPUT_QUALITY) &&
           !(format == FORMAT_AVIF && is_given(facts, format, OUTPUT_SUBSAMPLING));
}

/* Filters add so many shades that a lossy file is the smaller one after all. */
static bool is_flat_graphic(const EncodingFacts *facts) {
    const ImageHeader *input = facts->input;
    const int64_t pixels = (int64_t)input->width * input->height;
    const size_t frames = header_is_of_all_frames(input) ? (size_t)input->frames : 1;
    return (FORMATS[input->format].suits_graphics || input->is_lossless) &&
           !facts->canvas->has_new_shades && result_pixels(facts) == pixels &&
           facts->input_bytes > 0 &&
           facts->input_bytes / frames <=
               FLAT_GRAPHIC_FIXED_BYTES + (size_t)pixels / FLAT_GRAPHIC_PIXELS_PER_BYTE;
}

static bool is_smaller_lossless(const EncodingFacts *facts) {
    return is_flat_graphic(facts) && may_turn_lossless(facts, FORMAT_WEBP) &&
           !facts->output[output_key_for(FORMAT_WEBP, OUTPUT_QUALITY)].given;
}

static bool has_keys_of(const Value *output, Format format) {
    for (int32_t plain = 0; plain < OUTPUT_PLAIN_KEY_COUNT; plain++) {
        if (output_value(output, format, plain) != &output[plain])
            return true;
    }
    return false;
}

static bool has_alpha(const EncodingFacts *facts) {
    const int32_t asked = output_asked_channels(facts->output);
    return asked ? asked == 4 : canvas_has_alpha(facts->canvas);
}

/* Without loss, a photograph takes over half a byte for each pixel, and a graphic far less. */
static bool is_photograph(const EncodingFacts *facts) {
    const ImageHeader *input = facts->input;
    return !(FORMATS[input->format].suits_graphics || input->is_lossless) ||
           (!input->has_palette &&
            2 * facts->input_bytes > (size_t)input->width * (size_t)input->height);
}

/* AVIF is reliably smaller than WebP only without alpha, and from the second effort on or from the
 * GPU's encoder. It also comes first for a request that tunes it, or that wants more chroma than
 * WebP holds. */
static bool prefers_avif(const EncodingFacts *facts) {
    const Value *output = facts->output;
    if (output_value(output, FORMAT_AVIF, OUTPUT_SUBSAMPLING)->keyword != SUBSAMPLING_420)
        return true;
    const bool is_smaller =
        output[OUTPUT_EFFORT].integer > 1 || (facts->gpu_takes_avif && is_photograph(facts));
    return result_pixels(facts) >= LEAST_PIXELS_FOR_AVIF &&
           ((is_smaller && !has_alpha(facts)) || has_keys_of(output, FORMAT_AVIF));
}

/* From the format that should give the smallest file to that of the largest. */
static Ranking rank_formats(const EncodingFacts *facts) {
    const Value *output = facts->output;
    if (output[OUTPUT_LOSSLESS].boolean || is_smaller_lossless(facts))
        return (Ranking){{FORMAT_WEBP, FORMAT_PNG, FORMAT_AVIF, FORMAT_JPEG}};
    const bool needs_png = has_alpha(facts) || (FORMATS[facts->input->format].suits_graphics &&
                                                !output[OUTPUT_MAX_BYTES].given);
    const bool avif_first = prefers_avif(facts);
    return (Ranking){{avif_first ? FORMAT_AVIF : FORMAT_WEBP,
                      avif_first ? FORMAT_WEBP : FORMAT_AVIF, needs_png ? FORMAT_PNG : FORMAT_JPEG,
                      needs_png ? FORMAT_JPEG : FORMAT_PNG}};
}

static Format negotiate(const EncodingFacts *facts) {
    Acceptance possible = *facts->acceptance;
    if (facts->output[OUTPUT_LOSSLESS].boolean || output_asked_channels(facts->output) == 4)
        possible.weights[FORMAT_JPEG] = 0;
    if (output_asks_depth(facts->output, DEPTH_1) || output_asks_depth(facts->output, DEPTH_16))
        return FORMAT_PNG;
    return acceptance_choose(&possible, rank_formats(facts),
                             MAX(facts->canvas->width, facts->canvas->height));
}

/* A client that takes PNG and not WebP is an old browser, or says that it takes anything. */
static Format negotiate_frames(const Value *output, const Acceptance *acceptance, Format input) {
    if (acceptance->weights[FORMAT_WEBP] > 0)
        return FORMAT_WEBP;
    if (acceptance->weights[FORMAT_PNG] == 0)
        return FORMAT_NONE;
    return input == FORMAT_GIF && !output[OUTPUT_LOSSLESS].boolean ? FORMAT_GIF : FORMAT_PNG;
}

Format encoding_format_for_frames(const Value *output, const Acceptance *acceptance, Format input) {
    const Format usual = codec_for(input)->muxer         ? input
                         : format_can_write(FORMAT_WEBP) ? FORMAT_WEBP
                                                         : FORMAT_PNG;
    const Format format = output_negotiates(output) ? negotiate_frames(output, acceptance, input)
                          : output[OUTPUT_FORMAT].given ? output_named_format(output)
                                                        : usual;
    const Muxer *muxer = format == FORMAT_NONE ? NULL : codec_for(format)->muxer;
    return muxer && !(muxer->is_animated && FORMATS[input].has_pages) ? format : FORMAT_NONE;
}

static Format choose_format(const EncodingFacts *facts) {
    if (facts->frames_format != FORMAT_NONE)
        return facts->frames_format;
    if (output_negotiates(facts->output))
        return negotiate(facts);
    return facts->output[OUTPUT_FORMAT].given ? output_named_format(facts->output)
                                              : format_written_as(facts->input->format);
}

/* Under format=auto, the plain key is on JPEG's scale. */
static int32_t choose_quality(const Value *output, Format format, int32_t effort) {
    const Value *quality = output_value(output, format, OUTPUT_QUALITY);
    if (!quality->given)
        return quality_like_jpeg(format, effort, DEFAULT_JPEG_QUALITY);
    return quality == &output[OUTPUT_QUALITY] && output_negotiates(output)
               ? quality_like_jpeg(format, effort, quality->integer)
               : quality->integer;
}

static bool choose_lossless(const EncodingFacts *facts, Format format) {
    if (output_value(facts->output, format, OUTPUT_LOSSLESS)->boolean)
        return true;
    return output_negotiates(facts->output) ? format == FORMAT_WEBP && is_smaller_lossless(facts)
                                            : stays_lossless(facts, format);
}

static bool has_palette(const Value *output, Format format) {
    const Value *palette = output_value(output, format, OUTPUT_PALETTE);
    return FORMATS[format].is_indexed ||
           (format == FORMAT_PNG && !output_asks_depth(output, DEPTH_1) &&
            (palette->given ? palette->boolean
                            : output_value(output, format, OUTPUT_COLORS)->given));
}

bool encoding_may_keep_palette(const Value *output, Format format, const ImageHeader *input) {
    return input->has_palette && format == FORMAT_PNG && !output[OUTPUT_CHANNELS].given &&
           !output[OUTPUT_CHANNEL].given && !output[OUTPUT_DEPTH].given &&
           !output_value(output, format, OUTPUT_PALETTE)->given && !has_palette(output, format);
}

static bool packs_bits(const EncodingFacts *facts, Format format) {
    if (facts->output[OUTPUT_DEPTH].given)
        return output_asks_depth(facts->output, DEPTH_1);
    return FORMATS[format].holds_1_bit && facts->input->bits == 1 && !facts->input->has_palette;
}

EncodeOptions encoding_choose(const EncodingFacts *facts) {
    const Value *output = facts->output;
    const Format format = choose_format(facts);
    const int32_t effort = output_value(output, format, OUTPUT_EFFORT)->integer;
    return (EncodeOptions){
        .format = format,
        .quality = has_palette(output, format)
                       ? output_value(output, format, OUTPUT_COLORS)->integer
                       : choose_quality(output, format, effort),
        .subsampling = (Subsampling)output_value(output, format, OUTPUT_SUBSAMPLING)->keyword,
        .optimize = output_value(output, format, OUTPUT_OPTIMIZE)->boolean,
        .progressive = output_value(output, format, OUTPUT_PROGRESSIVE)->boolean,
        .effort = effort,
        .lossless = choose_lossless(facts, format),
        .packs_bits = packs_bits(facts, format),
        .has_palette = has_palette(output, format),
    };
}
