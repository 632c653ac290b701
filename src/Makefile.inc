prismd_SOURCES += src/main.c src/check.c src/check.h src/serve.c src/serve.h
prismd_SOURCES += src/startup.c src/startup.h
