"""libvips as a peer, through its C API. LIBVIPS names the library if the loader cannot find it."""

import ctypes
import math
import os
from ctypes import byref, c_char_p, c_double, c_size_t, c_void_p

from operations import QUALITY, Blur, Convolve, Cover, Median, Operation, Output, Size, Thumbnail

ACCESS_SEQUENTIAL = 1
PRECISION_INTEGER = 0
INTERESTING_CENTRE = 1
SUBSAMPLE_ON = 1
COMPRESSION_AV1 = 4
COMPRESSION_DEFLATE = 2

# Integer convolution is libvips' fastest, and needs whole weights.
KERNEL_SCALE = 1 << 16


class Peer:
    def __init__(self) -> None:
        self.vips = ctypes.CDLL(os.environ.get("LIBVIPS", "libvips.so.42"))
        self.vips.vips_error_buffer.restype = c_char_p
        self.vips.vips_image_new_matrix_from_array.restype = c_void_p
        self.vips.vips_image_new_from_buffer.restype = c_void_p
        self.call("init", b"prismd-bench")
        self.vips.vips_concurrency_set(1)
        self.vips.vips_cache_set_max(0)
        self.version = ".".join(str(self.vips.vips_version(part)) for part in range(3))
        self.vips.vips_array_double_newv.restype = c_void_p
        self.white = c_void_p(self.vips.vips_array_double_newv(1, c_double(255)))
        self.matrices: dict[Convolve, c_void_p] = {}

    def call(self, name: str, *arguments: object, **options: object) -> None:
        pairs = [item for key, value in options.items() for item in (key.encode(), value)]
        if self.vips[f"vips_{name}"](*arguments, *pairs, None) != 0:
            raise self.failure()

    def failure(self) -> RuntimeError:
        lines = self.vips.vips_error_buffer().decode().splitlines()
        self.vips.vips_error_clear()
        return RuntimeError("; ".join(dict.fromkeys(lines)))

    def matrix(self, operation: Convolve) -> c_void_p:
        if operation not in self.matrices:
            weights = (operation.kernel() * KERNEL_SCALE).round()
            matrix = c_void_p(self.vips.vips_image_new_matrix_from_array(
                operation.side, operation.side, weights.ctypes.data_as(c_void_p), weights.size))
            self.vips.vips_image_set_double(matrix, b"scale", c_double(KERNEL_SCALE))
            self.matrices[operation] = matrix
        return self.matrices[operation]

    def load(self, file: bytes) -> c_void_p:
        image = c_void_p(self.vips.vips_image_new_from_buffer(
            file, c_size_t(len(file)), b"", b"access", ACCESS_SEQUENTIAL, None))
        if not image:
            raise self.failure()
        return image

    def filter(self, file: bytes, operation: Blur | Convolve | Median) -> c_void_p:
        source, result = self.load(file), c_void_p()
        if isinstance(operation, Blur):
            # libvips sizes a Gaussian by the amplitude at which it is cut.
            amplitude = math.exp(-0.5 * ((operation.radius + 0.5) / operation.sigma) ** 2)
            self.call("gaussblur", source, byref(result), c_double(operation.sigma),
                      min_ampl=c_double(amplitude), precision=PRECISION_INTEGER)
        elif isinstance(operation, Median):
            self.call("median", source, byref(result), operation.side)
        else:
            self.call("conv", source, byref(result), self.matrix(operation),
                      precision=PRECISION_INTEGER)
        self.vips.g_object_unref(source)
        return result

    def shrink(self, file: bytes, operation: Thumbnail | Cover) -> c_void_p:
        result = c_void_p()
        crop = {"crop": INTERESTING_CENTRE} if isinstance(operation, Cover) else {}
        self.call("thumbnail_buffer", file, c_size_t(len(file)), byref(result), operation.side,
                  height=operation.side, **crop)
        return result

    def process(self, file: bytes, size: Size, operation: Operation, output: Output) -> bytes:
        if isinstance(operation, (Blur, Convolve, Median)):
            image = self.filter(file, operation)
        else:
            image = self.shrink(file, operation)
        return self.save(image, output)

    def convert(self, file: bytes, output: Output) -> bytes:
        return self.save(self.load(file), output)

    def save(self, image: c_void_p, output: Output) -> bytes:
        """Releases the image. PNG, TIFF and AVIF are at low efforts, and WebP at the default."""
        quality = output.quality or QUALITY
        options: dict[str, dict[str, object]] = {
            "jpeg": {"Q": quality, "subsample_mode": SUBSAMPLE_ON, "background": self.white,
                     "interlace": output.progressive},
            "png": {"compression": 1},
            "webp": {"Q": quality},
            "tiff": {"compression": COMPRESSION_DEFLATE, "level": 1},
            "avif": {"Q": quality, "compression": COMPRESSION_AV1, "effort": 1,
                     "subsample_mode": SUBSAMPLE_ON},
        }
        saver = "heif" if output.format == "avif" else output.format
        buffer, length = c_void_p(), c_size_t()
        self.call(f"{saver}save_buffer", image, byref(buffer), byref(length), strip=True,
                  **options[output.format])
        result = ctypes.string_at(buffer, length.value)
        self.vips.g_free(buffer)
        self.vips.g_object_unref(image)
        return result
