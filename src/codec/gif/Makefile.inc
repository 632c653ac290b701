libprismd_a_SOURCES += src/codec/gif/decode.c
libprismd_a_SOURCES += src/codec/gif/encode.c
libprismd_a_SOURCES += src/codec/gif/frames.c src/codec/gif/frames.h
libprismd_a_SOURCES += src/codec/gif/gif.c src/codec/gif/gif.h
libprismd_a_SOURCES += src/codec/gif/lzw.h src/codec/gif/lzw_decode.c src/codec/gif/lzw_encode.c
