"""Makes AVIF and HEIC files with the libraries' own tools, and rearranges HEIC's boxes."""

import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

import png_file

# EXIF's orientations as anticlockwise quarter turns, then the axis that is mirrored.
FRAMINGS = {1: (0, None), 2: (0, 1), 3: (2, None), 4: (0, 0),
            5: (1, 0), 6: (3, None), 7: (3, 0), 8: (1, None)}


def convert(tool, flags, inputs, output):
    """`inputs` maps names to contents."""
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    with tempfile.TemporaryDirectory() as folder:
        for name, content in inputs.items():
            Path(folder, name).write_bytes(content)
        last = [output] if tool in ("avifdec", "cjxl", "djxl", "heif-convert") else ["-o", output]
        subprocess.run([tool, *flags.split(), *inputs, *last], cwd=folder, check=True)
        return Path(folder, output).read_bytes()


def avif(flags, *frames):
    inputs = {f"{index}.png": png_file.write(frame) for index, frame in enumerate(frames)}
    return convert("avifenc", f"-s 9 {flags}", inputs, "out.avif")


def read_avif(file):
    return png_file.read(convert("avifdec", "", {"in.avif": file}, "out.png"))


def heic(flags, pixels):
    return convert("heif-enc", f"-q 100 {flags}", {"in.png": png_file.write(pixels)}, "out.heic")


def framed(pixels, turns, axis):
    turned = np.rot90(pixels, turns)
    return turned if axis is None else np.flip(turned, axis)


def info(daemon, file):
    return daemon.request("POST", "/v1/info", file).json()


def box(name, *contents):
    return struct.pack(">I4s", 8 + sum(map(len, contents)), name) + b"".join(contents)


def find_box(file, name):
    start = file.index(name) - 4
    return file[start:start + struct.unpack_from(">I", file, start)[0]]


def framing_boxes(turns, axis):
    return [box(b"irot", bytes([turns]))] + ([] if axis is None else [box(b"imir", bytes([axis]))])


def reference(name, item, *targets):
    return box(name, struct.pack(f">{2 + len(targets)}H", item, len(targets), *targets))


def heic_grid(tile, rows, columns, size, properties=(), **others):
    """A grid that repeats a plain HEIC's picture, laid out as phones do it."""
    layout = struct.pack(">2xBBHH", rows - 1, columns - 1, *size)
    return heic_derived(tile, b"grid", layout, rows * columns, size, properties, **others)


def heic_overlay(tile, size, *offsets):
    layout = struct.pack(">2x4H2H", *[0xffff] * 4, *size)
    layout += b"".join(struct.pack(">2h", *offset) for offset in offsets)
    return heic_derived(tile, b"iovl", layout, len(offsets), size)


def heic_derived(tile, kind, layout, count, size, properties=(), sources=None, items=(),
                 references=()):
    """Item 1 is derived from `sources`, by default the `count` copies of `tile` that follow it.

    More `items`, as pairs of a type and its data, are numbered from 1001."""
    tiles = range(2, 2 + count)
    sources = sources or tiles
    picture = find_box(tile, b"mdat")[8:]
    start = box(b"ftyp", b"heic\0\0\0\0mif1heic")
    own = [box(b"ispe", struct.pack(">4xII", *size)), *properties]

    def meta(offset):
        places = [(1, offset, len(layout))]
        places += [(item, offset + len(layout), len(picture)) for item in tiles]
        types = [kind] + [b"hvc1"] * count
        offset += len(layout) + len(picture)
        for item, (name, data) in enumerate(items, 1001):
            places.append((item, offset, len(data)))
            types.append(name)
            offset += len(data)
        entries = [box(b"infe", struct.pack(">B2xBH2x4sx", 2, item > 1, item, name))
                   for (item, _, _), name in zip(places, types)]
        return box(
            b"meta", bytes(4), box(b"hdlr", bytes(8), b"pict", bytes(13)),
            box(b"pitm", struct.pack(">4xH", 1)),
            box(b"iloc", struct.pack(">4xBxH", 0x44, len(places)),
                *(struct.pack(">H2xHII", item, 1, *extent) for item, *extent in places)),
            box(b"iinf", struct.pack(">4xH", len(entries)), *entries),
            box(b"iref", bytes(4), reference(b"dimg", 1, *sources), *references),
            box(b"iprp", box(b"ipco", find_box(tile, b"hvcC"), find_box(tile, b"ispe"), *own),
                box(b"ipma", struct.pack(">4xIHB", 1 + count, 1, len(own)),
                    bytes(range(3, 3 + len(own))),
                    *(struct.pack(">H3B", item, 2, 0x81, 2) for item in tiles))))

    content = box(b"mdat", layout, picture, *(data for _, data in items))
    return start + meta(len(start) + len(meta(0)) + 8) + content


def colour(primaries, transfer):
    return box(b"colr", b"nclx", struct.pack(">3HB", primaries, transfer, 6, 0x80))
