#include "config.h"

#include "codec/codec.h"

#include "codec/isolated/client.h"
#include "text/client.h"

extern const Codec jpeg_codec, png_codec, webp_codec, tiff_codec, avif_codec, heic_codec, npy_codec;
extern const Codec gif_codec, jxl_codec;

/* A format that is only read, and only in the sandbox, needs no entry. */
static const Codec *const codecs[FORMAT_COUNT] = {
    [FORMAT_JPEG] = &jpeg_codec, [FORMAT_PNG] = &png_codec,
    [FORMAT_GIF] = &gif_codec,   [FORMAT_NPY] = &npy_codec,
#if HAVE_WEBP
    [FORMAT_WEBP] = &webp_codec,
#endif
#if HAVE_TIFF
    [FORMAT_TIFF] = &tiff_codec,
#endif
#if HAVE_AVIF
    [FORMAT_AVIF] = &avif_codec,
#endif
#if HAVE_HEIC
    [FORMAT_HEIC] = &heic_codec,
#endif
#if HAVE_JXL
    [FORMAT_JXL] = &jxl_codec,
#endif
};

const Codec *codec_for(Format format) {
    static const Codec ONLY_IN_SANDBOX;
    return codecs[format] ? codecs[format] : &ONLY_IN_SANDBOX;
}

bool codec_decodes_in_sandbox(Format format) {
    return FORMATS[format].is_read && format_is_built(format) && !codec_for(format)->library.decode;
}

bool codec_probes_in_sandbox(Format format) {
    return !codec_for(format)->library.read_header;
}

static bool encodes_in_sandbox(const Image *shape, const EncodeOptions *options) {
    const Codec *codec = codec_for(options->format);
    return !codec->library.encode ||
           (codec->can_interrupt && !codec->can_interrupt(shape, options));
}

bool codec_start_sandboxes(GError **error) {
    for (Format format = 0; format < FORMAT_COUNT; format++) {
        if (codec_decodes_in_sandbox(format) && !isolated_start(format, error))
            return false;
    }
    return text_client_start(error);
}

bool codec_probe(Format format, Encoded input, int32_t page, ProbeDepth depth, ImageHeader *header,
                 Metadata *metadata, GError **error) {
    return codec_probes_in_sandbox(format)
               ? isolated_probe(format, input, page, depth, header, metadata, error)
               : library_probe(&codec_for(format)->library, input, page, depth, header, metadata,
                               error);
}

bool codec_read_header(Encoded input, ImageHeader *header, GError **error) {
    Format format;
    return format_identify(input, &format, error) &&
           codec_probe(format, input, 0, READ_HEADER_ALONE, header, NULL, error);
}

bool codec_decode(Encoded input, const ImageHeader *header, int32_t reduction, const Image *target,
                  GError **error) {
    return codec_decodes_in_sandbox(header->format)
               ? isolated_decode(input, header, reduction, target, error)
               : codec_for(header->format)->library.decode(input, header, reduction, target, error);
}

GBytes *codec_encode(const Image *source, const EncodeOptions *options, GError **error) {
    const Codec *codec = codec_for(options->format);
    return encodes_in_sandbox(source, options)
               ? isolated_encode(source, options, codec->encoder_bytes(source, options), error)
               : codec->library.encode(source, options, error);
}

size_t codec_probe_bytes(Format format, Encoded input) {
    return codec_probes_in_sandbox(format) ? isolated_probe_bytes(input) : 0;
}

size_t codec_decode_bytes(Encoded input, const ImageHeader *header) {
    return codec_decodes_in_sandbox(header->format) ? isolated_decode_bytes(input, header)
                                                    : header->decoder_bytes;
}

size_t codec_encode_bytes(const Image *shape, const EncodeOptions *options) {
    const size_t bytes = codec_for(options->format)->encoder_bytes(shape, options);
    return encodes_in_sandbox(shape, options) ? isolated_encode_bytes(shape, options, bytes)
                                              : bytes;
}
