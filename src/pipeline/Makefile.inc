libprismd_a_SOURCES += src/pipeline/describe.c
libprismd_a_SOURCES += src/pipeline/json.c
libprismd_a_SOURCES += src/pipeline/output.c src/pipeline/output.h
libprismd_a_SOURCES += src/pipeline/parsed.h
libprismd_a_SOURCES += src/pipeline/pipeline.c src/pipeline/pipeline.h
libprismd_a_SOURCES += src/pipeline/plan.c src/pipeline/plan.h
libprismd_a_SOURCES += src/pipeline/site.c src/pipeline/site.h
libprismd_a_SOURCES += src/pipeline/query.c
