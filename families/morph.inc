libprismd_a_SOURCES += src/image/extreme.h src/cpu/extreme.c
libprismd_a_SOURCES += src/image/bilateral.h src/cpu/bilateral.c
libprismd_a_SOURCES += src/ops/morphology.c
libprismd_a_SOURCES += src/ops/bilateral.c
if HAVE_CUDA
libprismd_a_SOURCES += kernels/extreme.cu
libprismd_a_SOURCES += kernels/bilateral.cu
endif
