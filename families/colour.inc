if HAVE_CUDA
endif
