# `make fuzz` needs clang with libFuzzer. It compiles the fuzzed sources afresh, whatever CC is.
FUZZ_CC = clang
FUZZ_SECONDS = 20
fuzz_flags = -std=gnu17 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
fuzzed_sources = tests/support/jpeg_model.c kernels/jpeg_decode/decoder.c \
	$(filter src/image/graph.c src/codec/%.c,$(libprismd_a_SOURCES))
fuzzed_objects = $(fuzzed_sources:.c=.fuzz.o)
fuzzers = tests/fuzz/containers tests/fuzz/jpeg_decode tests/fuzz/png_and_metadata
fuzzer_options = -seed=1 -verbosity=0 -print_final_stats=1 -timeout=10 \
	-max_total_time=$(FUZZ_SECONDS)

seeders = tests/fuzz/containers_seeds tests/fuzz/jpeg_seeds tests/fuzz/png_and_metadata_seeds
EXTRA_PROGRAMS += $(seeders)
tests_fuzz_containers_seeds_SOURCES = tests/fuzz/containers_seeds.c
tests_fuzz_containers_seeds_LDADD = $(prismd_LDADD)
tests_fuzz_jpeg_seeds_SOURCES = tests/fuzz/jpeg_seeds.c tests/support/jpeg_samples.c
tests_fuzz_jpeg_seeds_LDADD = $(DEPENDENCIES_LIBS)
tests_fuzz_png_and_metadata_seeds_SOURCES = tests/fuzz/png_and_metadata_seeds.c
tests_fuzz_png_and_metadata_seeds_LDADD = $(prismd_LDADD)
EXTRA_DIST += tests/fuzz/containers.c tests/fuzz/jpeg_decode.c tests/fuzz/png_and_metadata.c
CLEANFILES += $(fuzzers) $(fuzzed_objects) tests/fuzz/inputs/*/*

# The library stands in for the headers: it is rebuilt whenever one changes.
$(fuzzed_objects): %.fuzz.o: %.c libprismd.a
	@$(MKDIR_P) $(@D)
	$(AM_V_CC)$(FUZZ_CC) $(fuzz_flags) -I. $(AM_CPPFLAGS) -c $< -o $@

$(fuzzers): %: %.c $(fuzzed_objects)
	@$(MKDIR_P) $(@D)
	$(AM_V_CCLD)$(FUZZ_CC) $(fuzz_flags) -I. $(AM_CPPFLAGS) $< $(fuzzed_objects) libprismd.a \
		$(DEPENDENCIES_LIBS) -lm -o $@

fuzz: $(fuzzers) $(seeders)
	$(MKDIR_P) tests/fuzz/inputs/containers tests/fuzz/inputs/jpeg tests/fuzz/inputs/png_and_metadata
	cd tests/fuzz/inputs/containers && ../../containers_seeds
	cd tests/fuzz/inputs/jpeg && ../../jpeg_seeds
	cd tests/fuzz/inputs/png_and_metadata && ../../png_and_metadata_seeds
	tests/fuzz/containers $(fuzzer_options) tests/fuzz/inputs/containers
	tests/fuzz/jpeg_decode $(fuzzer_options) tests/fuzz/inputs/jpeg
	tests/fuzz/png_and_metadata $(fuzzer_options) tests/fuzz/inputs/png_and_metadata

.PHONY: fuzz
