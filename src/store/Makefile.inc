libprismd_a_SOURCES += src/store/address.c src/store/address.h
libprismd_a_SOURCES += src/store/allow_list.c src/store/allow_list.h
libprismd_a_SOURCES += src/store/ca_bundle.c
libprismd_a_SOURCES += src/store/destination.c src/store/destination.h
libprismd_a_SOURCES += src/store/fetch.c src/store/internal.h
libprismd_a_SOURCES += src/store/local.c src/store/local_write.c
libprismd_a_SOURCES += src/store/location.c src/store/location.h
libprismd_a_SOURCES += src/store/origin_error.c src/store/origin_error.h
libprismd_a_SOURCES += src/store/rules.c src/store/rules.h
libprismd_a_SOURCES += src/store/s3.c src/store/s3.h
libprismd_a_SOURCES += src/store/second_fetch.c src/store/second_fetch.h
libprismd_a_SOURCES += src/store/store.c src/store/store.h
if HAVE_CURL
libprismd_a_SOURCES += src/store/remote.c src/store/download.c src/store/download.h
libprismd_a_SOURCES += src/store/download_reply.c
else
libprismd_a_SOURCES += src/store/remote_absent.c
endif
