if HAVE_TIFF
libprismd_a_SOURCES += src/codec/tiff/layout.c src/codec/tiff/layout.h
libprismd_a_SOURCES += src/codec/tiff/mux.c
libprismd_a_SOURCES += src/codec/tiff/syntax.h

libsandboxed_a_SOURCES += src/codec/tiff/decode.c
libsandboxed_a_SOURCES += src/codec/tiff/directory.c src/codec/tiff/directory.h
libsandboxed_a_SOURCES += src/codec/tiff/encode.c
libsandboxed_a_SOURCES += src/codec/tiff/file.c src/codec/tiff/file.h
libsandboxed_a_SOURCES += src/codec/tiff/header.c
libsandboxed_a_SOURCES += src/codec/tiff/imagej.c src/codec/tiff/imagej.h
libsandboxed_a_SOURCES += src/codec/tiff/lab.c src/codec/tiff/lab.h
libsandboxed_a_SOURCES += src/codec/tiff/page.c src/codec/tiff/page.h
libsandboxed_a_SOURCES += src/codec/tiff/pixels.c src/codec/tiff/pixels.h
libsandboxed_a_SOURCES += src/codec/tiff/tiff.c src/codec/tiff/tiff.h

sandbox_PROGRAMS += libexec/prismd/prismd-tiff
libexec_prismd_prismd_tiff_LDADD = $(sandbox_libs) $(TIFF_LIBS)
libexec_prismd_prismd_tiff_SOURCES = src/codec/tiff/main.c
endif
