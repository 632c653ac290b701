libprismd_a_SOURCES += src/codec/video/hevc.h src/codec/video/hevc_sets.c src/codec/video/hevc_slice.c
libprismd_a_SOURCES += src/codec/video/hevc_lists.c src/codec/video/hevc_lists.h
libprismd_a_SOURCES += src/codec/video/known_frames.c src/codec/video/known_frames.h
libprismd_a_SOURCES += src/codec/video/matrix.c src/codec/video/matrix.h
libprismd_a_SOURCES += src/codec/video/nal_reader.c src/codec/video/nal_reader.h
libprismd_a_SOURCES += src/codec/video/vp8.c src/codec/video/vp8.h src/codec/video/vp8_padding.c
libprismd_a_SOURCES += src/codec/video/vp8_tables.c src/codec/video/vp8_tables.h
libprismd_a_SOURCES += src/codec/video/vp8_tokens.c src/codec/video/vp8_tokens.h
