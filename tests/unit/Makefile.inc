family_sources = tests/support/family.c tests/support/family.h tests/support/rig.c tests/support/rig.h
engine_rig_sources = tests/support/engine_rig.c tests/support/engine_rig.h $(fake_gpu_sources)

check_PROGRAMS += tests/unit/test_http tests/unit/test_multipart tests/unit/test_settings
check_PROGRAMS += tests/unit/test_cpu
check_PROGRAMS += tests/unit/test_quantise tests/unit/test_pipeline
check_PROGRAMS += tests/unit/test_plan tests/unit/test_lowering
check_PROGRAMS += tests/unit/test_backends
tests_unit_test_backends_SOURCES = tests/unit/test_backends.c $(family_sources)
check_PROGRAMS += tests/unit/test_codec
check_PROGRAMS += tests/unit/test_metadata
check_PROGRAMS += tests/unit/test_engine tests/unit/test_memory tests/unit/test_cost_model tests/unit/test_diagnosis
tests_unit_test_engine_SOURCES = tests/unit/test_engine.c $(engine_rig_sources) \
	tests/support/sample_animation.c tests/support/sample_animation.h
check_PROGRAMS += tests/unit/test_admission tests/unit/test_site_trials
tests_unit_test_site_trials_SOURCES = tests/unit/test_site_trials.c $(engine_rig_sources)
check_PROGRAMS += tests/unit/test_resample
tests_unit_test_resample_SOURCES = tests/unit/test_resample.c tests/support/resample_whole.h
check_PROGRAMS += tests/unit/test_jpeg_encode
tests_unit_test_jpeg_encode_SOURCES = tests/unit/test_jpeg_encode.c tests/support/rig.c \
	tests/support/jpeg_encoder_model.c tests/support/jpeg_encoder_model.h
check_PROGRAMS += tests/unit/test_png_encode
tests_unit_test_png_encode_SOURCES = tests/unit/test_png_encode.c tests/support/rig.c \
	tests/support/png_encoder_model.c tests/support/png_encoder_model.h \
	tests/support/pictures.c tests/support/pictures.h
tests_unit_test_png_encode_LDADD = $(LDADD) -lz
if HAVE_WEBP
check_PROGRAMS += tests/unit/test_webp_encode
tests_unit_test_webp_encode_SOURCES = tests/unit/test_webp_encode.c tests/support/rig.c \
	tests/support/encoder_rig.c tests/support/vp8_encoder_model.c tests/support/pictures.c
endif
if HAVE_AVIF
check_PROGRAMS += tests/unit/test_avif_encode
tests_unit_test_avif_encode_SOURCES = tests/unit/test_avif_encode.c tests/support/rig.c \
	tests/support/encoder_rig.c tests/support/encoder_rig.h \
	tests/support/av1_encoder_model.c tests/support/pictures.c
tests_unit_test_avif_encode_LDADD = $(LDADD) $(AVIF_LIBS) -ldav1d -laom
endif
check_PROGRAMS += tests/unit/test_jpeg_decode
tests_unit_test_jpeg_decode_SOURCES = tests/unit/test_jpeg_decode.c $(decoder_test_sources) \
	tests/support/jpeg_samples.c tests/support/jpeg_samples.h
check_PROGRAMS += tests/unit/test_png_decode
tests_unit_test_png_decode_SOURCES = tests/unit/test_png_decode.c $(decoder_test_sources) \
	tests/support/png_samples.c tests/support/png_samples.h
tests_unit_test_png_decode_LDADD = $(LDADD) -lz
check_PROGRAMS += tests/unit/test_packer
check_PROGRAMS += tests/unit/test_map
tests_unit_test_map_SOURCES = tests/unit/test_map.c $(family_sources)
check_PROGRAMS += tests/unit/test_geometry
tests_unit_test_geometry_SOURCES = tests/unit/test_geometry.c $(family_sources)
check_PROGRAMS += tests/unit/test_palette
tests_unit_test_palette_SOURCES = tests/unit/test_palette.c $(family_sources)

check_PROGRAMS += tests/unit/test_median
tests_unit_test_median_SOURCES = tests/unit/test_median.c $(family_sources)
check_PROGRAMS += tests/unit/test_morphology tests/unit/test_bilateral
tests_unit_test_morphology_SOURCES = tests/unit/test_morphology.c $(family_sources)
tests_unit_test_bilateral_SOURCES = tests/unit/test_bilateral.c $(family_sources)
check_PROGRAMS += tests/unit/test_site_declaration
check_PROGRAMS += tests/unit/test_statistics
tests_unit_test_statistics_SOURCES = tests/unit/test_statistics.c $(family_sources)
check_PROGRAMS += tests/unit/test_floats
tests_unit_test_floats_SOURCES = tests/unit/test_floats.c $(family_sources)
check_PROGRAMS += tests/unit/test_tone
tests_unit_test_tone_SOURCES = tests/unit/test_tone.c $(family_sources)
check_PROGRAMS += tests/unit/test_connections tests/unit/test_ring
check_PROGRAMS += tests/unit/test_store
check_PROGRAMS += tests/unit/test_imgproxy
check_PROGRAMS += tests/unit/test_thin
check_PROGRAMS += tests/unit/test_video tests/unit/test_yuv
tests_unit_test_yuv_SOURCES = tests/unit/test_yuv.c tests/support/rig.c
