if HAVE_JXL
libprismd_a_SOURCES += src/codec/jxl/codec.c src/codec/jxl/effort.h

libsandboxed_a_SOURCES += src/codec/jxl/decode.c
libsandboxed_a_SOURCES += src/codec/jxl/encode.c
libsandboxed_a_SOURCES += src/codec/jxl/jxl.c src/codec/jxl/jxl.h

sandbox_PROGRAMS += libexec/prismd/prismd-jxl
libexec_prismd_prismd_jxl_LDADD = $(sandbox_libs) $(JXL_LIBS)
libexec_prismd_prismd_jxl_SOURCES = src/codec/jxl/main.c
endif
