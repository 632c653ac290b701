libprismd_a_SOURCES += src/image/census.h src/cpu/census.h src/cpu/census.c
libprismd_a_SOURCES += src/image/histogram.h src/cpu/histogram.c
libprismd_a_SOURCES += src/image/clahe.h src/cpu/clahe.c
libprismd_a_SOURCES += src/image/statistics.h src/cpu/statistics.c
libprismd_a_SOURCES += src/ops/tone.c
if HAVE_CUDA
libprismd_a_SOURCES += kernels/census.cuh kernels/census.cu kernels/sums.cuh
libprismd_a_SOURCES += kernels/histogram.cu
libprismd_a_SOURCES += kernels/clahe.cu
libprismd_a_SOURCES += kernels/statistics.cu
endif
check_PROGRAMS += tests/unit/test_statistics
tests_unit_test_statistics_SOURCES = tests/unit/test_statistics.c $(family_sources)
check_PROGRAMS += tests/unit/test_tone
tests_unit_test_tone_SOURCES = tests/unit/test_tone.c $(family_sources)
EXTRA_DIST += tests/e2e/test_tone.py
