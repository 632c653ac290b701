libprismd_a_SOURCES += src/ops/canvas_colour.c
libprismd_a_SOURCES += src/ops/curve.c src/ops/curve.h
libprismd_a_SOURCES += src/ops/formula.c src/ops/formula.h
