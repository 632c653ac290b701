# `make fuzz` needs clang with libFuzzer. It compiles the fuzzed sources afresh, whatever CC is.
# A target NAME.c has a program NAME_seeds.c, which writes its first inputs into the current folder
# and may print a dictionary. `make fuzz-NAME` runs one target.
FUZZ_CC = clang
FUZZ_SECONDS = 20
fuzz_names = archive containers credits form frames imaginary imgproxy job jpeg_decode list_line \
	npy origin_error pipeline png_and_metadata png_decode record_line request_text settings \
	svg_scripts video
fuzz_flags = -std=gnu17 -gline-tables-only -fno-sanitize-recover=all \
	-fsanitize=fuzzer,address,undefined,float-cast-overflow $(fuzz_tuning)
fuzzed_codecs = $(filter %.c,$(decoder_model_sources)) \
	kernels/jpeg_decode/decoder.c kernels/jpeg_decode/progression.c \
	$(filter src/codec/%.c src/format/%.c,$(libprismd_a_SOURCES)) \
	$(filter %.c,$(libsandboxed_a_SOURCES))
fuzzed_sources = $(fuzzed_codecs) src/routes/form.c src/base/multipart.c \
	src/base/base64url.c src/base/censor.c src/base/query.c src/access/hosts.c src/routes/media_type.c \
	src/ctl/list_line.c src/ctl/record_line.c \
	src/base/file.c src/settings/settings.c src/settings/file.c src/base/suggest.c \
	$(filter src/image/%.c src/imgproxy/%.c src/measure/%.c src/ops/%.c src/pipeline/%.c \
		src/plan/%.c src/signing/%.c src/imaginary/%.c, $(libprismd_a_SOURCES))
# Only the codecs repay optimising, which more than doubles the time to compile. The rest reads
# words that are in the dictionaries, so tracing its comparisons would only slow it down.
fuzz_tuning = $(if $(filter $(fuzzed_codecs:.c=.fuzz.o) %/png_and_metadata,$@),-O1, \
	-O0 -fno-sanitize-coverage=trace-cmp)
fuzzed_sources += src/jobs/job_spec.c src/store/allow_list.c src/store/destination.c \
	src/store/location.c src/store/origin_error.c src/store/rules.c
fuzzed_sources += src/batch/archive_input.c src/batch/contents.c src/batch/decompressor.c \
	src/batch/contents_reader.c src/batch/names.c src/batch/unpacker.c
fuzzed_objects = $(fuzzed_sources:.c=.fuzz.o)
fuzzers = $(addprefix tests/fuzz/,$(fuzz_names))
fuzz_runs = $(addprefix fuzz-,$(fuzz_names))
fuzzer_options = -seed=1 -timeout=10 -max_total_time=$(FUZZ_SECONDS) $(FUZZ_OPTIONS)

EXTRA_PROGRAMS += tests/fuzz/containers_seeds tests/fuzz/form_seeds tests/fuzz/jpeg_decode_seeds
EXTRA_PROGRAMS += tests/fuzz/pipeline_seeds tests/fuzz/png_and_metadata_seeds
EXTRA_PROGRAMS += tests/fuzz/archive_seeds tests/fuzz/job_seeds tests/fuzz/origin_error_seeds
EXTRA_PROGRAMS += tests/fuzz/imgproxy_seeds tests/fuzz/request_text_seeds tests/fuzz/settings_seeds
EXTRA_PROGRAMS += tests/fuzz/imaginary_seeds tests/fuzz/list_line_seeds tests/fuzz/record_line_seeds
tests_fuzz_jpeg_decode_seeds_SOURCES = tests/fuzz/jpeg_decode_seeds.c tests/support/jpeg_samples.c
EXTRA_PROGRAMS += tests/fuzz/credits_seeds tests/fuzz/svg_scripts_seeds tests/fuzz/npy_seeds
EXTRA_PROGRAMS += tests/fuzz/png_decode_seeds tests/fuzz/video_seeds
tests_fuzz_png_decode_seeds_SOURCES = tests/fuzz/png_decode_seeds.c tests/support/png_samples.c
tests_fuzz_png_decode_seeds_LDADD = $(LDADD) -lz
EXTRA_PROGRAMS += tests/fuzz/frames_seeds
tests_fuzz_frames_seeds_SOURCES = tests/fuzz/frames_seeds.c tests/support/sample_animation.c
EXTRA_DIST += $(addsuffix .c,$(fuzzers)) tests/fuzz/seed.h tests/fuzz/text.h
EXTRA_DIST += tests/fuzz/pipeline_forms.h tests/fuzz/pipeline_plans.h
CLEANFILES += $(fuzzers) $(fuzzed_objects)

# The library stands in for the headers: it is rebuilt whenever one changes.
$(fuzzed_objects): %.fuzz.o: %.c libprismd.a libsandboxed.a
	@$(MKDIR_P) $(@D)
	$(AM_V_CC)$(FUZZ_CC) $(fuzz_flags) -I. $(AM_CPPFLAGS) -c $< -o $@

$(fuzzers): %: %.c $(fuzzed_objects) $(wildcard $(srcdir)/tests/fuzz/*.h)
	@$(MKDIR_P) $(@D)
	$(AM_V_CCLD)$(FUZZ_CC) $(fuzz_flags) -I. $(AM_CPPFLAGS) $< $(fuzzed_objects) libprismd.a \
		$(DEPENDENCIES_LIBS) $(SYSTEMD_LIBS) $(SANDBOX_LIBS) $(format_libs) -lm -o $@

# Each run starts from the seeds alone, so that it can be repeated.
$(fuzz_runs): inputs = tests/fuzz/inputs/$*
$(fuzz_runs): fuzz-%: tests/fuzz/% tests/fuzz/%_seeds $(sandbox_PROGRAMS)
	$(AM_V_at)rm -rf $(inputs) && $(MKDIR_P) $(inputs)
	$(AM_V_at){ echo '# $*'; cd $(inputs) && ../../$*_seeds; } >$(inputs).dictionary
	$(AM_V_at)$< $(fuzzer_options) -dict=$(inputs).dictionary -artifact_prefix=$(inputs)- \
		$(inputs) 2>$(inputs).log || { tail -n 100 $(inputs).log; exit 1; }
	@$(SED) -n 's/^#\([0-9]*\).DONE */$*: \1 runs, /p' $(inputs).log

fuzz: $(fuzz_runs)

.PHONY: fuzz $(fuzz_runs)
