if HAVE_SVG
sandbox_PROGRAMS += libexec/prismd/prismd-svg
libexec_prismd_prismd_svg_LDADD = $(sandbox_libs) $(SVG_LIBS)
libexec_prismd_prismd_svg_SOURCES = src/codec/svg/main.c $(font_sources)
libexec_prismd_prismd_svg_SOURCES += src/codec/svg/svg.c src/codec/svg/svg.h
endif
