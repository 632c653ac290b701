prismd_SOURCES += src/main.c src/check.c src/check.h src/serve.c src/serve.h
prismd_SOURCES += src/startup.c src/startup.h
prismd_SOURCES += src/reload.c src/reload.h src/site_load.c src/site_load.h
prismd_SOURCES += src/site_filter_folder.c src/site_filter_folder.h
prismd_SOURCES += src/devices.c src/devices.h src/watchdog.c src/watchdog.h
