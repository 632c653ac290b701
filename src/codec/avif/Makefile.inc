if HAVE_AVIF
libprismd_a_SOURCES += src/codec/avif/codec.c

libsandboxed_a_SOURCES += src/codec/avif/avif.c src/codec/avif/avif.h
libsandboxed_a_SOURCES += src/codec/avif/decode.c
libsandboxed_a_SOURCES += src/codec/avif/encode.c
libsandboxed_a_SOURCES += src/codec/avif/planes.c src/codec/avif/planes.h

sandbox_PROGRAMS += libexec/prismd/prismd-avif
libexec_prismd_prismd_avif_LDADD = $(sandbox_libs) $(AVIF_LIBS)
libexec_prismd_prismd_avif_SOURCES = src/codec/avif/main.c
endif
