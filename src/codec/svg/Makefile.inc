if HAVE_SVG
sandbox_PROGRAMS += libexec/prismd/prismd-svg
libexec_prismd_prismd_svg_LDADD = $(sandbox_libs) $(SVG_LIBS)
# Not in libsandboxed.a, since fonts.c stands in for functions of other libraries.
libexec_prismd_prismd_svg_SOURCES = src/codec/svg/main.c
libexec_prismd_prismd_svg_SOURCES += src/codec/svg/fonts.c src/codec/svg/fonts.h
libexec_prismd_prismd_svg_SOURCES += src/codec/svg/svg.c src/codec/svg/svg.h
endif
