libprismd_a_SOURCES += src/cuda/cuda.h src/cuda/diagnosis.c src/cuda/diagnosis.h
if HAVE_CUDA
libprismd_a_SOURCES += src/cuda/backend.c src/cuda/catalogue.c src/cuda/device.c src/cuda/internal.h
libprismd_a_SOURCES += src/cuda/queue.c src/cuda/staging.c src/cuda/staging.h
else
libprismd_a_SOURCES += src/cuda/absent.c
endif
