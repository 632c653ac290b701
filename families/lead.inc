libprismd_a_SOURCES += src/image/bounds.h src/cpu/bounds.c
libprismd_a_SOURCES += src/ops/trim.c
if HAVE_CUDA
libprismd_a_SOURCES += kernels/bounds.cu
endif
