#include "config.h"

#include "codec/formats.h"

static const Codec *const codecs[FORMAT_COUNT] = {
    [FORMAT_JPEG] = &jpeg_codec, [FORMAT_PNG] = &png_codec, [FORMAT_NPY] = &npy_codec,
#ifdef HAVE_WEBP
    [FORMAT_WEBP] = &webp_codec,
#endif
#ifdef HAVE_GIF
    [FORMAT_GIF] = &gif_codec,
#endif
#ifdef HAVE_TIFF
    [FORMAT_TIFF] = &tiff_codec,
#endif
#ifdef HAVE_AVIF
    [FORMAT_AVIF] = &avif_codec,
#endif
#ifdef HAVE_HEIC
    [FORMAT_HEIC] = &heic_codec,
#endif
};

const Codec *codec_for(Format format) {
    return codecs[format];
}

const Codec *codec_recognise(Encoded input) {
    for (Format format = 0; format < FORMAT_COUNT; format++) {
        if (codecs[format] && codecs[format]->recognise && codecs[format]->recognise(input))
            return codecs[format];
    }
    return NULL;
}

bool codec_read_header(Encoded input, ImageHeader *header, GError **error) {
    const Codec *codec = codec_recognise(input);
    return codec ? codec->read_header(input, header, error) : refuse_foreign(input, error);
}

bool codec_turn_to_page(Encoded input, int32_t page, ImageHeader *header, GError **error) {
    const Codec *codec = codecs[header->format];
    if (page == header->page)
        return true;
    if (page >= header->frames)
        return fail(error, ERROR_NO_SUCH_PAGE,
                    "page is %d, but pages count from 0 and this file's last is %d", page,
                    header->frames - 1);
    if (!codec->read_page)
        return fail(error, ERROR_UNSUPPORTED_FORMAT,
                    "only the first frame of an animated %s can be read; leave page out",
                    codec->name);
    return codec->read_page(input, page, header, error);
}

Metadata codec_read_metadata(Encoded input, const ImageHeader *header) {
    Metadata metadata = {0};
    if (codecs[header->format]->read_metadata)
        codecs[header->format]->read_metadata(input, header, &metadata);
    return metadata;
}

void metadata_clear(Metadata *metadata) {
    g_clear_pointer(&metadata->profile, g_bytes_unref);
    g_clear_pointer(&metadata->exif, g_bytes_unref);
    g_clear_pointer(&metadata->xmp, g_bytes_unref);
}
