libprismd_a_SOURCES += src/image/median.h src/cpu/median.c
libprismd_a_SOURCES += src/cpu/median_large.h src/cpu/median_small.h
libprismd_a_SOURCES += src/ops/median.c
libprismd_a_SOURCES += kernels/median/bits.h
if HAVE_CUDA
libprismd_a_SOURCES += kernels/median/describe.cu
libprismd_a_SOURCES += kernels/median/methods.cuh
libprismd_a_SOURCES += kernels/median/nine.cu
libprismd_a_SOURCES += kernels/median/sliding.cu
libprismd_a_SOURCES += kernels/median/sorting.cu
libprismd_a_SOURCES += kernels/median/voting.cu
endif
check_PROGRAMS += tests/unit/test_median
tests_unit_test_median_SOURCES = tests/unit/test_median.c $(family_sources)
EXTRA_DIST += tests/e2e/test_median.py
