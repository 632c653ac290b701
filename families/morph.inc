libprismd_a_SOURCES += src/image/extreme.h src/cpu/extreme.c
libprismd_a_SOURCES += src/image/bilateral.h src/cpu/bilateral.c
libprismd_a_SOURCES += src/ops/morphology.c
libprismd_a_SOURCES += src/ops/bilateral.c
if HAVE_CUDA
libprismd_a_SOURCES += kernels/extreme.cu kernels/extreme.cuh
libprismd_a_SOURCES += kernels/extreme_3x3.cu kernels/extreme_tile.cu
libprismd_a_SOURCES += kernels/bilateral.cu kernels/bilateral_pixels.cuh kernels/bilateral_tile.cuh
endif
check_PROGRAMS += tests/unit/test_morphology tests/unit/test_bilateral
tests_unit_test_morphology_SOURCES = tests/unit/test_morphology.c $(family_sources)
tests_unit_test_bilateral_SOURCES = tests/unit/test_bilateral.c $(family_sources)
EXTRA_DIST += tests/e2e/test_morphology.py tests/e2e/test_bilateral.py
