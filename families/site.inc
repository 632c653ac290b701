libprismd_a_SOURCES += src/image/site_filter.h
libprismd_a_SOURCES += src/ops/site_declaration.c src/ops/site_declaration.h
libprismd_a_SOURCES += src/ops/site_operation.c src/ops/site_operation.h
libprismd_a_SOURCES += src/engine/filter_trial.c
EXTRA_DIST += tests/e2e/site_files.py tests/e2e/test_reload.py
EXTRA_DIST += tests/e2e/test_site_filters.py tests/e2e/test_site_folder.py
check_PROGRAMS += tests/unit/test_site_declaration
