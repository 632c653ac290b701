libprismd_a_SOURCES += src/plan/input_samples.c src/plan/input_samples.h
libprismd_a_SOURCES += src/plan/input.c src/plan/input.h
libprismd_a_SOURCES += src/plan/lower_encoding.c
libprismd_a_SOURCES += src/plan/lower_renditions.c
libprismd_a_SOURCES += src/plan/lower_result.c
libprismd_a_SOURCES += src/plan/lowering.h
libprismd_a_SOURCES += src/plan/plan.c src/plan/plan.h
libprismd_a_SOURCES += src/plan/drawing.c src/plan/drawing.h
