libprismd_a_SOURCES += src/measure/blurhash.c
libprismd_a_SOURCES += src/measure/colours.c
libprismd_a_SOURCES += src/measure/cosines.c src/measure/cosines.h
libprismd_a_SOURCES += src/measure/measure.c src/measure/measure.h
libprismd_a_SOURCES += src/measure/phash.c
libprismd_a_SOURCES += src/measure/statistics.c
libprismd_a_SOURCES += src/measure/subject.c src/measure/subject.h
libprismd_a_SOURCES += src/measure/thumbhash.c
