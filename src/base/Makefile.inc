libprismd_a_SOURCES += src/base/suggest.c src/base/suggest.h
libprismd_a_SOURCES += src/base/arena.c src/base/arena.h src/base/budget.h src/base/numbers.h
libprismd_a_SOURCES += src/base/error.c src/base/error.h src/base/host_pool.c src/base/host_pool.h
libprismd_a_SOURCES += src/base/log.c src/base/log.h
libprismd_a_SOURCES += src/base/machine.c src/base/machine.h
libprismd_a_SOURCES += src/base/service.c src/base/service.h
libprismd_a_SOURCES += src/base/settings.c src/base/settings.h
libprismd_a_SOURCES += src/base/settings_file.c src/base/settings_load.c
