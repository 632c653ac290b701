libprismd_a_SOURCES += src/signing/signed_url.c src/signing/signed_url.h
libprismd_a_SOURCES += src/signing/signer.c src/signing/signer.h
