libprismd_a_SOURCES += src/cuda/cuda.h src/cuda/diagnosis.c src/cuda/diagnosis.h
if HAVE_CUDA
libprismd_a_SOURCES += src/cuda/backend.c src/cuda/catalogue.c src/cuda/device.c src/cuda/internal.h
libprismd_a_SOURCES += src/cuda/queue.c src/cuda/staging.c src/cuda/staging.h
libprismd_a_SOURCES += src/cuda/compiler.c src/cuda/library.c src/cuda/library.h
libprismd_a_SOURCES += src/cuda/sensors.c src/cuda/site_filters.c
if HAVE_NVDEC
libprismd_a_SOURCES += src/cuda/nvdec.c src/cuda/nvdec_picture.c src/cuda/nvdec_picture.h
else
libprismd_a_SOURCES += src/cuda/nvdec_absent.c
endif
else
libprismd_a_SOURCES += src/cuda/absent.c
endif

# The headers that a site filter is compiled with go into the program, as C strings.
# Each is NAME:FILE, where NAME is what an #include calls it.
filter_headers = \
	$(foreach name,site_filter/api.cuh site_filter/run.cuh samples.cuh batch.cuh kernel.h, \
		kernels/$(name):kernels/$(name)) \
	$(foreach name,base/numbers.h image/border.h image/image.h image/site_filter.h image/work.h, \
		$(name):src/$(name)) \
	$(foreach name,assert.h float.h math.h stdbool.h stddef.h stdint.h,$(name):kernels/site_filter/standard.h) \
	image/step.h:kernels/site_filter/step.h
EXTRA_DIST += kernels/site_filter
CLEANFILES += src/cuda/filter_headers.inc

src/cuda/filter_headers.inc: $(foreach pair,$(filter_headers),$(lastword $(subst :, ,$(pair))))
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)for pair in $(filter_headers); do \
		echo "{\"$${pair%:*}\","; \
		$(SED) 's/[\\"]/\\&/g; s/.*/"&\\n"/' "$(srcdir)/$${pair#*:}"; \
		echo '},'; \
	done >$@

$(addprefix src/cuda/compiler.,$(OBJEXT) c.tidy): src/cuda/filter_headers.inc
