if HAVE_CUDA
libprismd_a_SOURCES += kernels/kernel.h
libprismd_a_SOURCES += kernels/primitives.h
libprismd_a_SOURCES += kernels/band.cuh
libprismd_a_SOURCES += kernels/batch.cuh
libprismd_a_SOURCES += kernels/convolve_wide.cuh
libprismd_a_SOURCES += kernels/matrix.cuh
libprismd_a_SOURCES += kernels/samples.cuh
libprismd_a_SOURCES += kernels/sweep.cuh
libprismd_a_SOURCES += kernels/tile.cuh
libprismd_a_SOURCES += kernels/convolve.cu
libprismd_a_SOURCES += kernels/convolve_wide.cu
libprismd_a_SOURCES += kernels/deliver.cu
libprismd_a_SOURCES += kernels/interleave.cu
libprismd_a_SOURCES += kernels/map.cu
libprismd_a_SOURCES += kernels/separable.cu
endif
if HAVE_CUDA
libprismd_a_SOURCES += kernels/transpose.cuh
libprismd_a_SOURCES += kernels/place.cu
libprismd_a_SOURCES += kernels/resample.cu
endif
