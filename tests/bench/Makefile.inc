noinst_PROGRAMS += tests/bench/load
tests_bench_load_SOURCES = tests/bench/load.c tests/bench/load_client.c tests/bench/load_client.h
tests_bench_load_LDADD = $(DEPENDENCIES_LIBS)
EXTRA_DIST += tests/bench/check.py tests/bench/inputs.py tests/bench/operations.py \
	tests/bench/options.py tests/bench/peer_libvips.py tests/bench/peer_opencv.py \
	tests/bench/peers.py tests/bench/results.py tests/bench/server.py tests/bench/throughput.py \
	tests/bench/traffic.py tests/bench/watchdog.py tests/bench/workloads.py
if HAVE_NPP
noinst_PROGRAMS += tests/bench/kernels
tests_bench_kernels_SOURCES = tests/bench/kernels.c tests/bench/kernels.h tests/bench/kernels_npp.c \
	tests/support/rig.c
tests_bench_kernels_CPPFLAGS = $(AM_CPPFLAGS) $(NPP_CPPFLAGS)
tests_bench_kernels_LDADD = $(prismd_LDADD) $(NPP_LIBS)
endif
