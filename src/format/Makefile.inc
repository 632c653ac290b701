libprismd_a_SOURCES += src/format/encoded.h src/format/format_id.h
libprismd_a_SOURCES += src/format/dropped.c src/format/dropped.h
libprismd_a_SOURCES += src/format/format.c src/format/format.h src/format/identify.c
libprismd_a_SOURCES += src/format/kinds.c src/format/kinds.h
libprismd_a_SOURCES += src/format/format_keys.c src/format/format_keys.h
libprismd_a_SOURCES += src/format/xml.c src/format/xml.h
