libprismd_a_SOURCES += src/codec/npy/npy.c
libprismd_a_SOURCES += src/codec/npy/decode.c src/codec/npy/decode.h
