libprismd_a_SOURCES += src/base/suggest.c src/base/suggest.h
libprismd_a_SOURCES += src/base/arena.c src/base/arena.h src/base/budget.h src/base/numbers.h
libprismd_a_SOURCES += src/base/error.c src/base/error.h src/base/host_pool.c src/base/host_pool.h
