decoder_model_sources = tests/support/decoder_model.c tests/support/decoder_model.h \
	tests/support/jpeg_model.c tests/support/jpeg_model.h \
	tests/support/png_decoder_model.c tests/support/png_decoder_model.h
decoder_test_sources = $(decoder_model_sources) tests/support/decoder_rig.h tests/support/rig.c \
	tests/support/decoder_cases.c tests/support/decoder_cases.h
fake_gpu_sources = tests/support/fake_gpu.c tests/support/fake_gpu.h $(decoder_model_sources) \
	tests/support/jpeg_encoder_model.c tests/support/png_encoder_model.c \
	tests/support/av1_encoder_model.c tests/support/av1_encoder_model.h \
	tests/support/vp8_encoder_model.c tests/support/vp8_encoder_model.h tests/support/pictures.c

check_PROGRAMS += tests/support/prismd-faulty
tests_support_prismd_faulty_SOURCES = $(prismd_SOURCES) tests/support/faulty_gpu.c $(fake_gpu_sources) \
	tests/support/fake_video.c tests/support/fake_video.h
tests_support_prismd_faulty_LDADD = $(prismd_LDADD)
if HAVE_HEIC
tests_support_prismd_faulty_LDADD += libsandboxed.a $(HEIC_LIBS)
endif
tests_support_prismd_faulty_LDFLAGS = \
	-Wl,--wrap=cuda_count_devices,--wrap=cuda_backend_new,--wrap=cudaEventQuery,--wrap=calibrate

check_PROGRAMS += tests/support/hostile_codec
tests_support_hostile_codec_LDADD = $(sandbox_libs)
