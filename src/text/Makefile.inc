libprismd_a_SOURCES += src/text/client.c src/text/client.h
libprismd_a_SOURCES += src/text/masks.c src/text/masks.h
libprismd_a_SOURCES += src/text/protocol.h

if HAVE_PANGO
sandbox_PROGRAMS += libexec/prismd/prismd-text
libexec_prismd_prismd_text_LDADD = $(sandbox_libs) $(PANGO_LIBS)
libexec_prismd_prismd_text_SOURCES = src/text/main.c $(font_sources)
libexec_prismd_prismd_text_SOURCES += src/text/draw.c src/text/draw.h
libexec_prismd_prismd_text_SOURCES += src/text/font.c src/text/font.h
endif
