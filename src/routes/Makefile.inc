libprismd_a_SOURCES += src/routes/batch.c src/routes/disposition.c src/routes/disposition.h
libprismd_a_SOURCES += src/routes/form.c src/routes/form.h src/routes/imgproxy.c src/routes/info.c
libprismd_a_SOURCES += src/routes/imaginary.c
libprismd_a_SOURCES += src/routes/jobs.c src/routes/media_type.c src/routes/media_type.h
libprismd_a_SOURCES += src/routes/metrics.c src/routes/openapi.c
libprismd_a_SOURCES += src/routes/openapi_pipeline.c src/routes/openapi_pipeline.h
libprismd_a_SOURCES += src/routes/pipeline.c src/routes/playground.c src/routes/process.c
libprismd_a_SOURCES += src/routes/request_image.c src/routes/request_image.h
libprismd_a_SOURCES += src/routes/results.c src/routes/results.h
libprismd_a_SOURCES += src/routes/routes.c src/routes/routes.h src/routes/status.c

EXTRA_DIST += src/routes/openapi.json
CLEANFILES += src/routes/openapi.inc

src/routes/openapi.inc: src/routes/openapi.json
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)LC_ALL=C $(SED) 's/\r$$//; s/[\\"?]/\\&/g; s/.*/"&\\n"/' $^ >$@

$(addprefix src/routes/openapi.,$(OBJEXT) c.tidy): src/routes/openapi.inc
