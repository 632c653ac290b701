libprismd_a_SOURCES += src/sandbox/channel.c src/sandbox/channel.h
libprismd_a_SOURCES += src/sandbox/control.c src/sandbox/control.h
libprismd_a_SOURCES += src/sandbox/sandbox.c src/sandbox/sandbox.h
libprismd_a_SOURCES += src/sandbox/confine.c src/sandbox/confine.h
libprismd_a_SOURCES += src/sandbox/zygote.c src/sandbox/zygote.h

# In no library, since fonts.c stands in for functions of other libraries.
font_sources = src/sandbox/fonts.c src/sandbox/fonts.h
