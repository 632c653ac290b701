/* Opens a HEIC's primary picture with libheif, and words the library's refusals. */
#pragma once

#include "codec/heic/properties.h"

#include <libheif/heif.h>

typedef struct heif_image HeicPicture;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeicPicture, heif_image_release)

extern const Library heic_library;

typedef struct {
    Encoded input;
    GBytes *copy; /* what libheif reads in place of a file with a gain map */
    struct heif_context *context;
    struct heif_image_handle *handle;
    HeicProperties properties;
} HeicReader;

/* `reader` starts zeroed, borrows `input`, and needs clearing after a failure too. */
bool heic_reader_open(HeicReader *reader, Encoded input, GError **error);
void heic_reader_clear(HeicReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HeicReader, heic_reader_clear)

/* True if `result` is a success. */
bool heic_reader_check(const HeicReader *reader, struct heif_error result, GError **error);
