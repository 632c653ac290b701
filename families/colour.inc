libprismd_a_SOURCES += src/ops/canvas_colour.c
libprismd_a_SOURCES += src/ops/curve.c src/ops/curve.h
libprismd_a_SOURCES += src/ops/formula.c src/ops/formula.h
check_PROGRAMS += tests/unit/test_map
tests_unit_test_map_SOURCES = tests/unit/test_map.c $(family_sources)
EXTRA_DIST += tests/e2e/test_colour.py
if HAVE_CUDA
libprismd_a_SOURCES += kernels/map_stages.cuh kernels/run.cuh
endif
