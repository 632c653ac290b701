# `make fuzz` needs clang with libFuzzer. It compiles the fuzzed sources afresh, whatever CC is.
FUZZ_CC = clang
FUZZ_SECONDS = 20
fuzzed_sources = tests/fuzz/jpeg_decode.c tests/support/jpeg_model.c kernels/jpeg_decode/decoder.c \
	$(filter src/image/graph.c src/codec/%.c,$(libprismd_a_SOURCES))

EXTRA_PROGRAMS += tests/fuzz/jpeg_seeds
tests_fuzz_jpeg_seeds_SOURCES = tests/fuzz/jpeg_seeds.c tests/support/jpeg_samples.c
tests_fuzz_jpeg_seeds_LDADD = $(DEPENDENCIES_LIBS)
EXTRA_DIST += tests/fuzz/jpeg_decode.c
CLEANFILES += tests/fuzz/jpeg_decode tests/fuzz/inputs/*

fuzz: tests/fuzz/jpeg_seeds libprismd.a
	$(FUZZ_CC) -std=gnu17 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
		-I. $(AM_CPPFLAGS) $(addprefix $(srcdir)/,$(fuzzed_sources)) libprismd.a \
		$(DEPENDENCIES_LIBS) -lm -o tests/fuzz/jpeg_decode
	$(MKDIR_P) tests/fuzz/inputs
	cd tests/fuzz/inputs && ../jpeg_seeds
	tests/fuzz/jpeg_decode -seed=1 -verbosity=0 -print_final_stats=1 -timeout=10 \
		-max_total_time=$(FUZZ_SECONDS) tests/fuzz/inputs

.PHONY: fuzz
