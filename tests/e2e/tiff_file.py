"""Writes the kinds of TIFF that Pillow does not, from arrays of height x width x samples."""

import struct
import zlib

import numpy as np

SUBFILE_TYPE, WIDTH, HEIGHT, BITS, COMPRESSION, PHOTOMETRIC = 254, 256, 257, 258, 259, 262
STRIP_OFFSETS, ORIENTATION, SAMPLES, ROWS_PER_STRIP, STRIP_SIZES = 273, 274, 277, 278, 279
PLANAR, PALETTE, TILE_WIDTH, TILE_HEIGHT, TILE_OFFSETS, TILE_SIZES = 284, 320, 322, 323, 324, 325
EXTRA_SAMPLES, SAMPLE_FORMAT, SUBSAMPLING, PHOTOSHOP = 338, 339, 530, 34377
MIN_IS_WHITE, GREY, RGB, INDEXED, CMYK, YCBCR, CIE_LAB, ICC_LAB = 0, 1, 2, 3, 5, 6, 8, 9
UNSPECIFIED, ASSOCIATED, UNASSOCIATED = 0, 1, 2


def pack(block, bits, order):
    rows = block.reshape(len(block), -1)
    if bits == 16:
        return rows.astype(order + "u2").tobytes()
    digits = rows[..., None] >> np.arange(bits - 1, -1, -1) & 1
    return np.packbits(digits.reshape(len(block), -1), axis=1).tobytes()


def page(samples, tags=None, bits=None, tile=None, planar=False, deflate=False, order="<"):
    """Its tags and its blocks. `tags` replace the true ones, and None removes one."""
    height, width, count = samples.shape
    bits = bits or 8 * samples.itemsize
    block_width, block_height = tile or (width, 5)
    if tile:
        samples = np.pad(samples, [(0, -height % block_height), (0, -width % block_width), (0, 0)])
    blocks = [pack(plane[y:y + block_height, x:x + block_width], bits, order)
              for plane in (np.dsplit(samples, count) if planar else [samples])
              for y in range(0, height, block_height) for x in range(0, width, block_width)]
    true = {WIDTH: width, HEIGHT: height, BITS: [bits] * count, SAMPLES: count,
            COMPRESSION: 8 if deflate else 1, PHOTOMETRIC: RGB if count > 2 else GREY,
            PLANAR: 2 if planar else 1, EXTRA_SAMPLES: None if count % 2 else UNASSOCIATED}
    true |= {TILE_WIDTH: tile[0], TILE_HEIGHT: tile[1]} if tile else {ROWS_PER_STRIP: block_height}
    return true | (tags or {}), [zlib.compress(block) for block in blocks] if deflate else blocks


def assemble(*pages, order="<", big=False, looped=False):
    """The blocks of the last page come last, so that cutting the file loses picture data."""
    word, count = ("Q", "Q") if big else ("I", "H")
    word_bytes = struct.calcsize(word)

    def directory(tags, start):
        tags = {tag: np.atleast_1d(value) for tag, value in tags.items() if value is not None}
        entries, values = struct.pack(order + count, len(tags)), b""
        link = start + len(entries) + len(tags) * (4 + 2 * word_bytes)
        for tag, numbers in sorted(tags.items()):
            long = tag in (STRIP_OFFSETS, TILE_OFFSETS) or numbers.max() > 65535
            value = numbers.astype(order + ("u4" if long else "u2")).tobytes()
            if len(value) > word_bytes:
                place = link + word_bytes + len(values)
                value, values = struct.pack(order + word, place), values + value
            entries += struct.pack(f"{order}HH{word}", tag, 4 if long else 3, len(numbers))
            entries += value.ljust(word_bytes, b"\0")
        return entries + bytes(word_bytes) + values, link

    file = bytearray(b"II" if order == "<" else b"MM")
    file += struct.pack(order + "HHHQ", 43, 8, 0, 0) if big else struct.pack(order + "HI", 42, 0)
    link = word_bytes
    for tags, blocks in pages:
        struct.pack_into(order + word, file, link, len(file))
        offsets_tag, sizes_tag = ((TILE_OFFSETS, TILE_SIZES) if TILE_WIDTH in tags
                                  else (STRIP_OFFSETS, STRIP_SIZES))
        sizes = [len(block) for block in blocks]
        tags = tags | {sizes_tag: sizes, offsets_tag: sizes}
        start = len(file) + len(directory(tags, 0)[0])
        described, link = directory(tags | {offsets_tag: np.cumsum([start] + sizes[:-1])},
                                    len(file))
        file += described + b"".join(blocks)
    if looped:
        struct.pack_into(order + word, file, link, 2 * word_bytes)
    return bytes(file)


def write(samples, tags=None, order="<", big=False, **layout):
    return assemble(page(samples, tags, order=order, **layout), order=order, big=big)
