"""libpng at its defaults. Pillow chooses filters itself, and OpenCV overrides libpng's choice."""

import ctypes
from ctypes import byref, c_char, c_size_t, c_uint32, c_void_p

from PIL import Image

IMAGE_VERSION = 1
FORMAT_RGB = 2


class Description(ctypes.Structure):
    """png_image of png.h."""

    _fields_ = [("opaque", c_void_p), ("version", c_uint32), ("width", c_uint32),
                ("height", c_uint32), ("format", c_uint32), ("flags", c_uint32),
                ("colormap_entries", c_uint32), ("warning_or_error", c_uint32),
                ("message", c_char * 64)]


def default_png(image: Image.Image) -> bytes:
    """Level 6 with adaptive filters, of an RGB image."""
    pixels = image.tobytes()
    description = Description(None, IMAGE_VERSION, image.width, image.height, FORMAT_RGB)
    file = ctypes.create_string_buffer(2 * len(pixels) + 1024)
    length = c_size_t(len(file))
    if not ctypes.CDLL("libpng16.so.16").png_image_write_to_memory(
            byref(description), file, byref(length), 0, pixels, 0, None):
        raise RuntimeError(description.message.decode())
    return ctypes.string_at(file, length.value)
