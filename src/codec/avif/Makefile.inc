if HAVE_AVIF
libprismd_a_SOURCES += src/codec/avif/codec.c
libprismd_a_SOURCES += src/codec/avif/av1_frame.c src/codec/avif/av1_frame.h
libprismd_a_SOURCES += src/codec/avif/av1_tables.c src/codec/avif/av1_tables.h
libprismd_a_SOURCES += src/codec/avif/av1_tiles.c src/codec/avif/av1_tiles.h
libprismd_a_SOURCES += src/codec/avif/av1_tuning.c src/codec/avif/av1_tuning.h
libprismd_a_SOURCES += src/codec/avif/container.c src/codec/avif/container.h
libprismd_a_SOURCES += src/codec/avif/lower_encode.c src/codec/avif/lower_encode.h

libsandboxed_a_SOURCES += src/codec/avif/avif.c src/codec/avif/avif.h
libsandboxed_a_SOURCES += src/codec/avif/decode.c
libsandboxed_a_SOURCES += src/codec/avif/encode.c
libsandboxed_a_SOURCES += src/codec/avif/planes.c src/codec/avif/planes.h

sandbox_PROGRAMS += libexec/prismd/prismd-avif
libexec_prismd_prismd_avif_LDADD = $(sandbox_libs) $(AVIF_LIBS)
libexec_prismd_prismd_avif_SOURCES = src/codec/avif/main.c
endif
