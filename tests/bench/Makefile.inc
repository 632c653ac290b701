noinst_PROGRAMS += tests/bench/load
tests_bench_load_SOURCES = tests/bench/load.c tests/bench/load_client.c tests/bench/load_client.h
tests_bench_load_LDADD = $(DEPENDENCIES_LIBS)
EXTRA_DIST += tests/bench/check.py tests/bench/inputs.py tests/bench/operations.py \
	tests/bench/options.py tests/bench/peer_libvips.py tests/bench/peer_nvjpeg.py \
	tests/bench/peer_opencv.py tests/bench/peers.py tests/bench/results.py \
	tests/bench/server.py tests/bench/soak.py tests/bench/throughput.py \
	tests/bench/traffic.py tests/bench/watchdog.py tests/bench/workloads.py
if HAVE_NPP
noinst_PROGRAMS += tests/bench/kernels
tests_bench_kernels_SOURCES = tests/bench/kernels.c tests/bench/kernels.h tests/bench/kernels_npp.c \
	tests/bench/npp_routes.c tests/bench/npp_routes.h tests/support/rig.c
tests_bench_kernels_CPPFLAGS = $(AM_CPPFLAGS) $(NPP_CPPFLAGS)
tests_bench_kernels_LDADD = $(prismd_LDADD) $(NPP_LIBS)
noinst_PROGRAMS += tests/bench/nvjpeg
tests_bench_nvjpeg_SOURCES = tests/bench/nvjpeg.c tests/bench/nvjpeg_decoder.c \
	tests/bench/nvjpeg_decoder.h
tests_bench_nvjpeg_CPPFLAGS = $(AM_CPPFLAGS) $(NPP_CPPFLAGS)
tests_bench_nvjpeg_LDADD = $(NPP_LIBS) $(prismd_LDADD)
endif
if HAVE_CUDA
noinst_PROGRAMS += tests/bench/jpeg_encode
tests_bench_jpeg_encode_SOURCES = tests/bench/jpeg_encode.c tests/support/rig.c
tests_bench_jpeg_encode_LDADD = $(prismd_LDADD)
endif
if HAVE_CUDA
noinst_PROGRAMS += tests/bench/passes
tests_bench_passes_SOURCES = tests/bench/passes.c $(decoder_model_sources) tests/support/rig.c
endif
EXTRA_DIST += tests/bench/chart.py tests/bench/hardest_files.py tests/bench/heaviest.py
EXTRA_DIST += tests/bench/display_p3.py tests/bench/drawings.py tests/bench/heic.py \
	tests/bench/peer_libpng.py tests/bench/scores.py tests/bench/sizes.py
EXTRA_DIST += tests/bench/overload.py tests/bench/periods.py tests/bench/scaling.py
EXTRA_DIST += tests/bench/soak_client.py tests/bench/soak_coverage.py tests/bench/soak_files.py \
	tests/bench/soak_leftovers.py tests/bench/soak_replies.py tests/bench/soak_requests.py \
	tests/bench/soak_site.py
EXTRA_DIST += tests/bench/renditions.py
EXTRA_DIST += tests/bench/client.py tests/bench/record_cost.py
EXTRA_DIST += tests/bench/batches.py
EXTRA_DIST += tests/bench/delivery.py
EXTRA_DIST += tests/bench/queue_cost.py
EXTRA_DIST += tests/bench/mix_latency.py
EXTRA_DIST += tests/bench/peer_opencv_calls.py tests/bench/sweep.py tests/bench/sweep_cases.py \
	tests/bench/frames.py tests/bench/palette_sizes.py tests/bench/measures.py \
	tests/bench/kernels_cupy.py tests/bench/cards.py \
	tests/bench/sweep_report.py tests/bench/sweep_ways.py

noinst_PROGRAMS += tests/bench/isolation
tests_bench_isolation_SOURCES = tests/bench/isolation.c tests/support/libraries.h
tests_bench_isolation_LDADD = libsandboxed.a $(prismd_LDADD) $(format_libs)
