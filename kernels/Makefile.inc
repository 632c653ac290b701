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
libprismd_a_SOURCES += kernels/jpeg_encode/block.h
libprismd_a_SOURCES += kernels/jpeg_encode/colour.h
libprismd_a_SOURCES += kernels/jpeg_encode/entropy.h
libprismd_a_SOURCES += kernels/jpeg_encode/fitting.h
libprismd_a_SOURCES += kernels/jpeg_encode/scratch.h
libprismd_a_SOURCES += kernels/jpeg_encode/stuffing.h
libprismd_a_SOURCES += kernels/jpeg_encode/transform.h
libprismd_a_SOURCES += kernels/jpeg_encode/words.h
if HAVE_CUDA
libprismd_a_SOURCES += kernels/jpeg_encode/code.cu
libprismd_a_SOURCES += kernels/jpeg_encode/describe.cu
libprismd_a_SOURCES += kernels/jpeg_encode/fit.cu
libprismd_a_SOURCES += kernels/jpeg_encode/join.cu
libprismd_a_SOURCES += kernels/jpeg_encode/passes.cuh
endif
libprismd_a_SOURCES += kernels/jpeg_decode/coefficients.h
libprismd_a_SOURCES += kernels/jpeg_decode/decoder.c
libprismd_a_SOURCES += kernels/jpeg_decode/decoder.h
libprismd_a_SOURCES += kernels/jpeg_decode/huffman.h
libprismd_a_SOURCES += kernels/jpeg_decode/pixels.h
libprismd_a_SOURCES += kernels/jpeg_decode/stuffing.h
libprismd_a_SOURCES += kernels/jpeg_decode/transform.h
libprismd_a_SOURCES += kernels/jpeg_decode/walk.h
libprismd_a_SOURCES += kernels/jpeg_decode/words.h
if HAVE_CUDA
libprismd_a_SOURCES += kernels/jpeg_decode/describe.cu
libprismd_a_SOURCES += kernels/jpeg_decode/passes.cuh
libprismd_a_SOURCES += kernels/jpeg_decode/sum_dc.cu
libprismd_a_SOURCES += kernels/jpeg_decode/synchronise.cu
libprismd_a_SOURCES += kernels/jpeg_decode/transform.cu
libprismd_a_SOURCES += kernels/jpeg_decode/unstuff.cu
endif
libprismd_a_SOURCES += kernels/words.h
