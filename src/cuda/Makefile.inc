libprismd_a_SOURCES += src/cuda/cuda.h src/cuda/absent.c
