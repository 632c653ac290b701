libprismd_a_SOURCES += src/codec/bits.c src/codec/bits.h
libprismd_a_SOURCES += src/codec/codec.c src/codec/codec.h
libprismd_a_SOURCES += src/codec/differ.c src/codec/differ.h
libprismd_a_SOURCES += src/codec/frames.c src/codec/frames.h
libprismd_a_SOURCES += src/codec/library.c src/codec/library.h
libprismd_a_SOURCES += src/codec/muxer.c src/codec/muxer.h
libprismd_a_SOURCES += src/codec/playback.c src/codec/playback.h
libprismd_a_SOURCES += src/codec/shared_palette.c src/codec/shared_palette.h
libprismd_a_SOURCES += src/codec/stored_number.h
libprismd_a_SOURCES += src/codec/file_buffer.c src/codec/file_buffer.h

# The daemon looks for the sandbox's programs above its own folder, wherever that is.
sandboxdir = $(bindir)/../libexec/prismd
sandbox_PROGRAMS =
# The code that calls their libraries, which the daemon does not link.
noinst_LIBRARIES += libsandboxed.a
libsandboxed_a_SOURCES =
# Each links as few libraries as it can, since every one makes a fork slower.
sandbox_libs = libsandboxed.a libprismd.a $(SANDBOX_LIBS) -lm
format_libs = $(WEBP_LIBS) $(TIFF_LIBS) $(AVIF_LIBS) $(HEIC_LIBS)
format_libs += $(BMP_LIBS) $(JXL_LIBS)

include src/codec/isolated/Makefile.inc
include src/codec/metadata/Makefile.inc
include src/codec/video/Makefile.inc
include src/codec/heif/Makefile.inc
include src/codec/jpeg/Makefile.inc
include src/codec/png/Makefile.inc
include src/codec/npy/Makefile.inc
include src/codec/webp/Makefile.inc
include src/codec/gif/Makefile.inc
include src/codec/tiff/Makefile.inc
include src/codec/avif/Makefile.inc
include src/codec/heic/Makefile.inc
include src/codec/bmp/Makefile.inc
include src/codec/jxl/Makefile.inc
include src/codec/svg/Makefile.inc
