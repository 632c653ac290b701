if HAVE_BMP
libsandboxed_a_SOURCES += src/codec/bmp/bitmap.c src/codec/bmp/bitmap.h
libsandboxed_a_SOURCES += src/codec/bmp/bmp.c src/codec/bmp/bmp.h
libsandboxed_a_SOURCES += src/codec/bmp/ico.c
libsandboxed_a_SOURCES += src/codec/bmp/pixbuf.c src/codec/bmp/pixbuf.h

sandbox_PROGRAMS += libexec/prismd/prismd-bmp libexec/prismd/prismd-ico
libexec_prismd_prismd_bmp_LDADD = $(sandbox_libs) $(BMP_LIBS)
libexec_prismd_prismd_bmp_SOURCES = src/codec/bmp/bmp_main.c
# An icon may hold a PNG.
libexec_prismd_prismd_ico_LDADD = $(sandbox_libs) $(BMP_LIBS) $(ICO_LIBS)
libexec_prismd_prismd_ico_SOURCES = src/codec/bmp/ico_main.c
endif
