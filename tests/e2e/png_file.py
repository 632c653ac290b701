"""PNG to and from arrays of height x width x channels. Unlike Pillow, this keeps 16 bits."""

import io
import struct
import zlib

import numpy as np
from PIL import Image

# The largest test image is past Pillow's guard against decompression bombs.
Image.MAX_IMAGE_PIXELS = None

SIGNATURE = b"\x89PNG\r\n\x1a\n"
GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
COLOUR_TYPES = {1: GREY, 2: GREY_ALPHA, 3: RGB, 4: RGBA}


def chunk(name, content):
    checksum = zlib.crc32(name + content)
    return struct.pack(">I4s", len(content), name) + content + struct.pack(">I", checksum)


def assemble(width, height, depth, channels, rows):
    header = struct.pack(">IIBBBBB", width, height, depth, COLOUR_TYPES[channels], 0, 0, 0)
    return (SIGNATURE + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows, 1))
            + chunk(b"IEND", b""))


def write(pixels):
    height, width, channels = pixels.shape
    rows = pixels.astype(pixels.dtype.newbyteorder(">")).reshape(height, -1).view(np.uint8)
    unfiltered = np.pad(rows, [(0, 0), (1, 0)]).tobytes()
    return assemble(width, height, 8 * pixels.itemsize, channels, unfiltered)


def with_chunks(file, **contents):
    """They follow the header, in this order."""
    added = b"".join(chunk(name.encode(), content) for name, content in contents.items())
    return file[:33] + added + file[33:]


def chunks(file):
    """The contents of the chunks, joined by name."""
    assert file.startswith(SIGNATURE)
    contents, offset = {}, len(SIGNATURE)
    while offset < len(file):
        size, name = struct.unpack_from(">I4s", file, offset)
        contents.setdefault(name, []).append(file[offset + 8:offset + 8 + size])
        offset += size + 12
    return {name: b"".join(pieces) for name, pieces in contents.items()}


def read_16_bits(data, size, colour_type, interlaced):
    """Has Pillow unfilter the rows, as if each byte were a sample."""
    def unpack(mode, raw_mode):
        image = Image.frombytes(mode, size, data, "zip", raw_mode, interlaced)
        return np.asarray(image).astype(np.uint16)

    if colour_type in (GREY, GREY_ALPHA):
        mode = "LA" if colour_type == GREY else "RGBA"
        both = unpack(mode, mode)
        return both[..., 0::2] << 8 | both[..., 1::2]
    mode = "RGB" if colour_type == RGB else "RGBA"
    return unpack(mode, f"{mode};16B") << 8 | unpack(mode, f"{mode};16L")


def read(file):
    """Expands palettes, colour keys and depths below 8."""
    contents = chunks(file)
    width, height, depth, colour_type, interlaced = struct.unpack(">IIBBxxB", contents[b"IHDR"])
    image, key = Image.open(io.BytesIO(file)), contents.get(b"tRNS")
    if colour_type == PALETTE:
        return np.asarray(image.convert("RGBA" if key else "RGB"))
    if depth == 16:
        pixels = read_16_bits(contents[b"IDAT"], (width, height), colour_type, interlaced)
    else:
        pixels = np.atleast_3d(np.asarray(image.convert("L") if colour_type == GREY else image))
    if not key:
        return pixels
    top = np.iinfo(pixels.dtype).max
    visible = (pixels != np.frombuffer(key, ">u2") * (top // (2 ** depth - 1))).any(axis=2)
    return np.dstack([pixels, (visible * top).astype(pixels.dtype)])
