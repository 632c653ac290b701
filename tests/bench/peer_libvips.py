"""libvips as a peer, through its C API. LIBVIPS names the library if the loader cannot find it."""

import ctypes
import io
import math
import os
from ctypes import byref, c_char_p, c_double, c_size_t, c_void_p

import numpy as np

from operations import (EMBOSS, QUALITY, Blur, Call, Convolve, Cover, Median, Operation, Output,
                        Size, Thumbnail, weights_of)
from server import WATERMARK

ACCESS_RANDOM, ACCESS_SEQUENTIAL = 0, 1
PRECISION_INTEGER = 0
INTERESTING_CENTRE, INTERESTING_ATTENTION = 1, 3
DIRECTIONS = {"horizontal": 0, "vertical": 1}
EXTEND_WHITE = 4
INTERPRETATION_GREY, INTERPRETATION_SRGB = 1, 22
BLEND_OVER = 2
SUBSAMPLE_ON = 1
COMPRESSION_AV1 = 4
COMPRESSION_DEFLATE = 2

# These read pixels out of order, or twice.
RANDOM_READERS = ("trim", "rotate", "flip:vertical", "equalize")

# Integer convolution is libvips' fastest, and needs whole weights.
KERNEL_SCALE = 1 << 16


class Peer:
    def __init__(self) -> None:
        os.environ["VIPS_WARNING"] = "0"  # it would warn of each row of a file that it cannot read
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
        self.mark = WATERMARK.read_bytes()

    def call(self, name: str, *arguments: object, **options: object) -> None:
        pairs = [item for key, value in options.items() for item in (key.encode(), value)]
        if self.vips[f"vips_{name}"](*arguments, *pairs, None) != 0:
            raise self.failure()

    def failure(self) -> RuntimeError:
        """The longest line of the message tells the most."""
        lines: list[str] = self.vips.vips_error_buffer().decode().splitlines() or ["it failed"]
        self.vips.vips_error_clear()
        return RuntimeError(sorted(lines, key=len)[-1])

    def new_matrix(self, weights: np.ndarray, scale: float = 1) -> c_void_p:
        matrix = c_void_p(self.vips.vips_image_new_matrix_from_array(
            *weights.shape[::-1], weights.ctypes.data_as(c_void_p), weights.size))
        self.vips.vips_image_set_double(matrix, b"scale", c_double(scale))
        return matrix

    def matrix(self, operation: Convolve) -> c_void_p:
        if operation not in self.matrices:
            weights = (operation.kernel() * KERNEL_SCALE).round()
            self.matrices[operation] = self.new_matrix(weights, KERNEL_SCALE)
        return self.matrices[operation]

    def load(self, file: bytes, access: int = ACCESS_SEQUENTIAL) -> c_void_p:
        image = c_void_p(self.vips.vips_image_new_from_buffer(
            file, c_size_t(len(file)), b"", b"access", access, None))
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
                  height=operation.side, option_string=b"n=-1" * file.startswith(b"GIF"), **crop)
        return result

    def perform(self, file: bytes, size: Size, call: Call) -> c_void_p:
        """The calls of the sweep for which libvips has a function."""
        is_random = call.text.startswith(RANDOM_READERS) or "smart" in call.text
        source = self.load(file, ACCESS_RANDOM if is_random else ACCESS_SEQUENTIAL)
        result = c_void_p()
        held, ends = [source], (source, byref(result))
        match call.words():
            case ["box", radius]:
                side = 2 * int(radius) + 1
                held.append(self.new_matrix(np.ones((1, side)), side))
                self.call("convsep", *ends, held[1], precision=PRECISION_INTEGER)
            case ["emboss"]:
                held.append(self.new_matrix(EMBOSS))
                self.call("conv", *ends, held[1], precision=PRECISION_INTEGER)
            case ["resize", width]:
                self.call("resize", *ends, c_double(int(width) / size[0]))
            case ["resize", width, "linear=true"]:
                self.call("thumbnail_image", *ends, int(width), linear=True)
            case ["crop", width, height]:
                self.call("smartcrop", *ends, int(width), int(height),
                          interesting=INTERESTING_CENTRE)
            case ["crop", width, height, "gravity=smart"]:
                self.call("smartcrop", *ends, int(width), int(height),
                          interesting=INTERESTING_ATTENTION)
            case ["pad", margin]:
                self.call("embed", *ends, int(margin), int(margin),
                          *(side + 2 * int(margin) for side in size), extend=EXTEND_WHITE)
            case ["trim"]:
                box = [ctypes.c_int() for _ in range(4)]
                self.call("find_trim", source, *map(byref, box), line_art=True)
                self.call("extract_area", *ends, *box)
            case ["rotate", "90"]:
                self.call("rot90", *ends)
            case ["rotate", degrees]:
                self.call("rotate", *ends, c_double(float(degrees)), background=self.white)
            case ["flip", axis]:
                self.call("flip", *ends, DIRECTIONS[axis])
            case ["grayscale"]:
                self.call("colourspace", *ends, INTERPRETATION_GREY)
            case ["matrix", rows]:
                held.append(self.new_matrix(weights_of(rows)))
                self.call("recomb", *ends, held[1])
            case ["invert"]:
                self.call("invert", *ends)
            case ["equalize"]:
                self.call("hist_equal", *ends)
            case ["flatten"]:
                self.call("flatten", *ends, background=self.white)
            case ["watermark", _, "northwest"]:
                held.append(self.load(self.mark))
                self.call("composite2", source, held[1], byref(result), BLEND_OVER)
        for image in held:
            self.vips.g_object_unref(image)
        if not result:
            raise NotImplementedError("it has no such operation")
        return result

    def process(self, file: bytes, size: Size, operation: Operation | Call,
                output: Output) -> bytes:
        if isinstance(operation, Call):
            image = self.perform(file, size, operation)
        elif isinstance(operation, (Blur, Convolve, Median)):
            image = self.filter(file, operation)
        elif isinstance(operation, (Thumbnail, Cover)):
            image = self.shrink(file, operation)
        else:
            raise NotImplementedError("it has no such operation")
        return self.save_array(image) if output.format == "npy" else self.save(image, output)

    def convert(self, file: bytes, output: Output) -> bytes:
        return self.save(self.load(file), output)

    def take_bytes(self, image: c_void_p, saver: str, **options: object) -> bytes:
        """Releases the image."""
        buffer, length = c_void_p(), c_size_t()
        self.call(f"{saver}save_buffer", image, byref(buffer), byref(length), **options)
        result = ctypes.string_at(buffer, length.value)
        self.vips.g_free(buffer)
        self.vips.g_object_unref(image)
        return result

    def save_array(self, image: c_void_p) -> bytes:
        shape = [self.vips[f"vips_image_get_{name}"](image)
                 for name in ("height", "width", "bands")]
        file = io.BytesIO()
        np.save(file, np.frombuffer(self.take_bytes(image, "raw"), np.uint8).reshape(shape))
        return file.getvalue()

    def save(self, image: c_void_p, output: Output) -> bytes:
        """PNG, TIFF, AVIF and JPEG XL are at low efforts, and WebP and GIF at the default."""
        quality = output.quality or QUALITY
        options: dict[str, dict[str, object]] = {
            "jpeg": {"Q": quality, "subsample_mode": SUBSAMPLE_ON, "background": self.white,
                     "interlace": output.progressive},
            "png": {"compression": 1},
            "webp": {"Q": quality},
            "gif": {},
            "jxl": {"Q": quality, "effort": 3},
            "tiff": {"compression": COMPRESSION_DEFLATE, "level": 1},
            "avif": {"Q": quality, "compression": COMPRESSION_AV1, "effort": 1,
                     "subsample_mode": SUBSAMPLE_ON},
        }
        saver = "heif" if output.format == "avif" else output.format
        return self.take_bytes(image, saver, strip=True, **options[output.format])
