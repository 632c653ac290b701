check_PROGRAMS += tests/unit/test_http tests/unit/test_multipart tests/unit/test_settings
tests_unit_test_settings_CPPFLAGS = $(AM_CPPFLAGS) -DSOURCE_ROOT='"$(abs_srcdir)"'
check_PROGRAMS += tests/unit/test_cpu
