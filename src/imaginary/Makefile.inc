libprismd_a_SOURCES += src/imaginary/framing.c src/imaginary/framing.h
libprismd_a_SOURCES += src/imaginary/marks.c src/imaginary/marks.h
libprismd_a_SOURCES += src/imaginary/parameters.c src/imaginary/parameters.h
libprismd_a_SOURCES += src/imaginary/signature.c src/imaginary/signature.h
libprismd_a_SOURCES += src/imaginary/translation.c src/imaginary/translation.h
libprismd_a_SOURCES += src/imaginary/url.c src/imaginary/url.h
