tests_support_prismd_faulty_SOURCES += tests/support/fake_video.c tests/support/fake_video.h
if HAVE_HEIC
tests_support_prismd_faulty_LDADD += libsandboxed.a $(HEIC_LIBS)
endif

check_PROGRAMS += tests/unit/test_video tests/unit/test_yuv
tests_unit_test_yuv_SOURCES = tests/unit/test_yuv.c tests/support/rig.c

fuzz_names += video
EXTRA_PROGRAMS += tests/fuzz/video_seeds
