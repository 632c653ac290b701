tests_support_prismd_faulty_SOURCES += tests/support/fake_video.c tests/support/fake_video.h
if HAVE_HEIC
tests_support_prismd_faulty_LDADD += libsandboxed.a $(HEIC_LIBS)
endif

check_PROGRAMS += tests/unit/test_video

fuzz_names += video
EXTRA_PROGRAMS += tests/fuzz/video_seeds
