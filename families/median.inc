libprismd_a_SOURCES += src/image/median.h src/cpu/median.c
libprismd_a_SOURCES += src/ops/median.c
if HAVE_CUDA
libprismd_a_SOURCES += kernels/median.cu
endif
