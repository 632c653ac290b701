libprismd_a_SOURCES += src/codec/codec.c src/codec/codec.h
libprismd_a_SOURCES += src/codec/exif.c src/codec/exif.h
libprismd_a_SOURCES += src/codec/encoded.h
libprismd_a_SOURCES += src/codec/foreign.c
libprismd_a_SOURCES += src/codec/jpeg.c src/codec/jpeg.h
libprismd_a_SOURCES += src/codec/jpeg_decode.c
libprismd_a_SOURCES += src/codec/jpeg_encode.c
libprismd_a_SOURCES += src/codec/jpeg_errors.c src/codec/jpeg_errors.h
libprismd_a_SOURCES += src/codec/jpeg_reader.c src/codec/jpeg_reader.h
libprismd_a_SOURCES += src/codec/jpeg_metadata.h src/codec/jpeg_read_metadata.c
libprismd_a_SOURCES += src/codec/jpeg_write_metadata.c
libprismd_a_SOURCES += src/codec/metadata.c src/codec/metadata.h
libprismd_a_SOURCES += src/codec/output.c src/codec/output.h
libprismd_a_SOURCES += src/codec/png_chunks.c src/codec/png_chunks.h
libprismd_a_SOURCES += src/codec/png_read_metadata.c
libprismd_a_SOURCES += src/codec/png_write_metadata.c
libprismd_a_SOURCES += src/codec/png_decode.c
libprismd_a_SOURCES += src/codec/png_encode.c
libprismd_a_SOURCES += src/codec/png_format.c src/codec/png_format.h
libprismd_a_SOURCES += src/codec/xmp.c src/codec/xmp.h
libprismd_a_SOURCES += src/codec/formats.h
libprismd_a_SOURCES += src/codec/npy.c
libprismd_a_SOURCES += src/codec/profile.c src/codec/profile.h
libprismd_a_SOURCES += src/codec/profile_shape.c src/codec/profile_shape.h
libprismd_a_SOURCES += src/codec/jpeg_lower_encode.c
libprismd_a_SOURCES += src/codec/jpeg_lower_decode.c
libprismd_a_SOURCES += src/codec/jpeg_coefficients.c src/codec/jpeg_scans.c

if HAVE_WEBP
endif

if HAVE_GIF
endif

if HAVE_TIFF
endif

if HAVE_AVIF
endif

if HAVE_HEIC
endif
