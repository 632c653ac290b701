EXTRA_DIST += tests/e2e/conftest.py tests/e2e/harness.py tests/e2e/images.py \
	tests/e2e/png_file.py tests/e2e/pytest.ini tests/e2e/reference.py tests/e2e/test_alpha.py \
	tests/e2e/test_concurrency.py tests/e2e/test_errors.py tests/e2e/test_jpeg.py \
	tests/e2e/test_operations.py tests/e2e/test_overload.py tests/e2e/test_png.py \
	tests/e2e/test_requests.py tests/e2e/test_routes.py tests/e2e/test_settings.py \
	tests/e2e/test_slicing.py tests/e2e/jpeg_file.py tests/e2e/test_geometry.py \
	tests/e2e/test_gpu_jpeg.py tests/e2e/test_resize.py
