if HAVE_HEIC
libprismd_a_SOURCES += src/codec/heic/codec.c
libprismd_a_SOURCES += src/codec/heic/items.c src/codec/heic/items.h
libprismd_a_SOURCES += src/codec/heic/properties.c src/codec/heic/properties.h
libprismd_a_SOURCES += src/codec/heic/video.c src/codec/heic/video.h

libsandboxed_a_SOURCES += src/codec/heic/decode.c
libsandboxed_a_SOURCES += src/codec/heic/gain_map.c src/codec/heic/gain_map.h
libsandboxed_a_SOURCES += src/codec/heic/reader.c src/codec/heic/reader.h
libsandboxed_a_SOURCES += src/codec/heic/frame.c src/codec/heic/frame.h
libsandboxed_a_SOURCES += src/codec/heic/tiles.c src/codec/heic/tiles.h

sandbox_PROGRAMS += libexec/prismd/prismd-heic
libexec_prismd_prismd_heic_LDADD = $(sandbox_libs) $(HEIC_LIBS)
libexec_prismd_prismd_heic_SOURCES = src/codec/heic/main.c
endif
