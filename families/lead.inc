libprismd_a_SOURCES += src/image/bounds.h src/cpu/bounds.c
libprismd_a_SOURCES += src/ops/trim.c
if HAVE_CUDA
libprismd_a_SOURCES += kernels/bounds.cu
endif
libprismd_a_SOURCES += src/engine/samples.c src/http/upload.c src/http/upload.h src/http/route_info.c
libprismd_a_SOURCES += src/ops/question.h src/ops/smart.c src/ops/smart.h
EXTRA_DIST += tests/e2e/test_manual.py tests/e2e/test_questions.py

manual: prismd
	PYTHONDONTWRITEBYTECODE=1 $(srcdir)/docs/generator/make_manual.py ./prismd
