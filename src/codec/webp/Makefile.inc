if HAVE_WEBP
libprismd_a_SOURCES += src/codec/webp/alpha.c
libprismd_a_SOURCES += src/codec/webp/codec.c
libprismd_a_SOURCES += src/codec/webp/container.c src/codec/webp/container.h
libprismd_a_SOURCES += src/codec/webp/header.c
libprismd_a_SOURCES += src/codec/webp/encode.c
libprismd_a_SOURCES += src/codec/webp/lower_encode.c
libprismd_a_SOURCES += src/codec/webp/mux.c
libprismd_a_SOURCES += src/codec/webp/video.c
libprismd_a_SOURCES += src/codec/webp/vp8_tuning.c src/codec/webp/vp8_tuning.h
libprismd_a_SOURCES += src/codec/webp/vp8l_writer.c src/codec/webp/vp8l_writer.h
libprismd_a_SOURCES += src/codec/webp/webp.h

libsandboxed_a_SOURCES += src/codec/webp/decode.c

sandbox_PROGRAMS += libexec/prismd/prismd-webp
libexec_prismd_prismd_webp_LDADD = $(sandbox_libs) $(WEBP_LIBS)
libexec_prismd_prismd_webp_SOURCES = src/codec/webp/main.c
endif
