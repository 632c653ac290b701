libprismd_a_SOURCES += src/image/site_filter.h
if HAVE_CUDA
endif
