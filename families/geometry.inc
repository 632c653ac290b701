libprismd_a_SOURCES += src/image/warp.h src/cpu/warp.c
libprismd_a_SOURCES += src/image/blend.h src/cpu/blend.c
libprismd_a_SOURCES += src/ops/pad.c
libprismd_a_SOURCES += src/ops/pixelate.c
libprismd_a_SOURCES += src/ops/rotate.c src/ops/canvas_geometry.h
libprismd_a_SOURCES += src/ops/watermark.c src/ops/watermark.h
check_PROGRAMS += tests/unit/test_geometry
tests_unit_test_geometry_SOURCES = tests/unit/test_geometry.c $(family_sources)
EXTRA_DIST += tests/e2e/test_watermark.py
if HAVE_CUDA
libprismd_a_SOURCES += kernels/warp.cu
libprismd_a_SOURCES += kernels/blend.cu
endif
