#include "codec/formats.h"

static const Codec *const codecs[FORMAT_COUNT] = {
    [FORMAT_JPEG] = &jpeg_codec,
    [FORMAT_PNG] = &png_codec,
};

const Codec *codec_for(Format format) {
    return codecs[format];
}

bool codec_read_header(Encoded input, ImageHeader *header, GError **error) {
    for (Format format = 0; format < FORMAT_COUNT; format++) {
        if (codecs[format]->recognise(input))
            return codecs[format]->read_header(input, header, error);
    }
    return refuse_foreign(input, error);
}
