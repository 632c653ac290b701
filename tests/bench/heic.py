"""Writes HEIC as an iPhone does: a grid of tiles that are coded apart. It needs heif-enc."""

import io
import itertools
import math
import shutil
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

from display_p3 import display_p3_profile
from server import BenchmarkError
from workloads import CORES

sys.path.append(str(Path(__file__).parents[1] / "e2e"))
from heif_file import box, find_box, framing_boxes, heic_grid  # noqa: E402

TILE_SIDE = 512
# This quality gives about two bits a pixel for a detailed scene, as an iPhone does.
FLAGS = ["--quality=50", "-p", "preset=medium"]
BOX_HEADER = 8
LOCATION = struct.Struct(">6xII")  # an item's entry in iloc, which ends with its offset and size


def encode_plain(pixels: np.ndarray) -> bytes:
    if not shutil.which("heif-enc"):
        raise BenchmarkError("heif-enc is not installed")
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(pixels).save(f"{folder}/in.png", compress_level=0)
        subprocess.run(["heif-enc", *FLAGS, "in.png", "-o", "out.heic"], cwd=folder, check=True)
        return Path(folder, "out.heic").read_bytes()


def share_out(grid: bytes, sizes: list[int]) -> bytes:
    """Gives each tile its own part of the data, where heic_grid has them all point to the whole."""
    locations = find_box(grid, b"iloc")
    first = grid.index(locations) + len(locations) - len(sizes) * LOCATION.size
    offsets = itertools.accumulate(sizes, initial=LOCATION.unpack_from(grid, first)[0])
    file = io.BytesIO(grid)
    for index, (offset, size) in enumerate(zip(offsets, sizes), 1):
        file.seek(first + index * LOCATION.size - 8)
        file.write(struct.pack(">II", offset, size))
    return file.getvalue()


def encode_heic(image: Image.Image, from_phone: bool) -> bytes:
    rows, columns = (math.ceil(side / TILE_SIDE) for side in (image.height, image.width))
    margins = [(0, -image.height % TILE_SIDE), (0, -image.width % TILE_SIDE), (0, 0)]
    pixels = np.pad(np.asarray(image), margins, "edge")
    tiles = [tile for row in np.vsplit(pixels, rows) for tile in np.hsplit(row, columns)]
    with ThreadPoolExecutor(CORES) as pool:
        files = list(pool.map(encode_plain, tiles))
    streams = [find_box(file, b"mdat")[BOX_HEADER:] for file in files]
    joined = find_box(files[0], b"iprp") + box(b"mdat", *streams)
    tags = [box(b"colr", b"prof", display_p3_profile()), *framing_boxes(3, None)]
    grid = heic_grid(joined, rows, columns, image.size, tags if from_phone else [])
    return share_out(grid, list(map(len, streams)))
