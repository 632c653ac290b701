#!/usr/bin/python3
"""Shows how the time and memory of one request grow from 12 to 120 megapixels."""

import io
import struct
import sys
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from PIL import Image

from inputs import centre_cut
from operations import Size, Thumbnail
from options import common_parser, positive_count
from results import MIB
from server import BenchmarkError, Server, serve
from traffic import places_of, stages_of
from workloads import CORES

# Every input repeats one tile, so that each megapixel is as hard to code as any other.
TILE = (1000, 1000)
SIZES = {12: (4000, 3000), 30: (6000, 5000), 60: (10000, 6000), 120: (12000, 10000)}
THUMBNAIL = Thumbnail(512)
CASES = {"JPEG blur": ("jpeg", "op=blur:3"), "JPEG thumbnail": ("jpeg", THUMBNAIL.query()),
         "PNG blur": ("png", "op=blur:3")}
CELL_SIDE, TOLERATED_ERROR = 250, 3
REPEAT_SECONDS, MAX_RUNS, POLL_SECONDS = 0.5, 5, 0.0005

Image.MAX_IMAGE_PIXELS = None


def tiled(tile: Image.Image, size: Size) -> Image.Image:
    image = Image.new("RGB", size)
    for top in range(0, size[1], tile.height):
        for left in range(0, size[0], tile.width):
            image.paste(tile, (left, top))
    return image


def jpeg_of(tile: Image.Image, size: Size) -> bytes:
    file = io.BytesIO()
    tiled(tile, size).save(file, "JPEG", quality=90, subsampling="4:2:0")
    return file.getvalue()


def png_chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png_of(tile: Image.Image, size: Size) -> bytes:
    """Compresses one band and repeats it, since the whole would take many seconds."""
    band = np.asarray(tiled(tile, (size[0], tile.height)))
    differences = np.diff(band, axis=1, prepend=np.uint8(0)).reshape(tile.height, -1)
    rows = np.pad(differences, ((0, 0), (1, 0)), constant_values=1).tobytes()  # the filter Sub
    packer = zlib.compressobj(1, wbits=-15, strategy=zlib.Z_RLE)
    packed = png_chunk(b"IDAT", packer.compress(rows) + packer.flush(zlib.Z_FULL_FLUSH))
    bands, checksum = size[1] // tile.height, 1
    for _ in range(bands):
        checksum = zlib.adler32(rows, checksum)
    return b"".join([
        b"\x89PNG\r\n\x1a\n", png_chunk(b"IHDR", struct.pack(">II5B", *size, 8, 2, 0, 0, 0)),
        png_chunk(b"IDAT", b"\x78\x01"), *[packed] * bands,
        png_chunk(b"IDAT", packer.flush() + struct.pack(">I", checksum)), png_chunk(b"IEND", b"")])


def check(tile: Image.Image, query: str, size: Size, file: bytes) -> None:
    """Compares the mean colours of cells, which neither a blur nor a thumbnail changes."""
    result = Image.open(io.BytesIO(file))
    expected_size = THUMBNAIL.result_size(size) if query == THUMBNAIL.query() else size
    cells = (size[0] // CELL_SIDE, size[1] // CELL_SIDE)
    if result.size != expected_size:
        raise BenchmarkError(f"{query} made {result.size} of {size}")
    result.draft(None, (32 * cells[0], 32 * cells[1]))
    means = np.asarray(result.resize(cells, Image.Resampling.BOX), int)
    error = np.abs(means - np.asarray(tiled(tile.reduce(CELL_SIDE), cells))).mean(axis=(1, 2)).max()
    if error > TOLERATED_ERROR:
        raise BenchmarkError(f"{query} on {size} is wrong by {error:.1f} levels")


def watch_request(server: Server, query: str, file: bytes) -> tuple[int, int]:
    """The most job and device bytes. A request may end between two looks, and is then repeated."""
    job = device = 0
    with ThreadPoolExecutor(1) as pool:
        for _ in range(10 * MAX_RUNS):
            request = pool.submit(server.process, query, file)
            while not request.done():
                memory = server.status()["memory"]
                job = max(job, memory["jobs"]["used"])
                device = max(device, memory["device"]["used"])
                time.sleep(POLL_SECONDS * (20 if job or device else 1))
            request.result()
            if job or device:
                return job, device
    raise BenchmarkError("the job's memory was never seen")


def measure(server: Server, query: str, megapixels: int, file: bytes, idle_bytes: int) -> bytes:
    job, device = watch_request(server, query, file)
    runs: list[tuple[float, float]] = []
    end = time.monotonic() + REPEAT_SECONDS
    while (start := time.monotonic()) < end and len(runs) < MAX_RUNS:
        result, timing = server.process(query, file)
        runs.append((sum(stages_of(timing).values()), 1000 * (time.monotonic() - start)))
    inside_ms, whole_ms = map(min, zip(*runs))
    figures = [whole_ms, inside_ms, (server.host_bytes() - idle_bytes) / MIB, job / MIB,
               device / MIB]
    columns = "".join(f"{each:>9,.1f}{each / megapixels:>7.2f}" for each in figures)
    print(f"{megapixels:>4}{columns}  {' '.join(places_of(timing).values())}", flush=True)
    return result


def main() -> int:
    parser = common_parser(__doc__, backend="cuda")
    parser.add_argument("--up-to", type=positive_count, default=max(SIZES), metavar="MEGAPIXELS")
    arguments = parser.parse_args()
    sizes = {count: size for count, size in SIZES.items() if count <= arguments.up_to}
    flags = ["--backend", arguments.backend, "--max-body=1G", *arguments.flags]
    tile = centre_cut(Image.open(arguments.photos[0]).convert("RGB"), *TILE)
    with ThreadPoolExecutor(CORES) as pool:
        making = {"png": pool.map(partial(png_of, tile), sizes.values()),
                  "jpeg": pool.map(partial(jpeg_of, tile), sizes.values())}
        files = {format: dict(zip(sizes, made)) for format, made in making.items()}
        results = []
        for name, (format, query) in CASES.items():
            # A new daemon and growing sizes make the process's peak that of the latest request.
            with serve(flags) as server:
                idle_bytes = server.host_bytes()
                print(f"\n{name}: {server.device_name()}, {idle_bytes / MIB:,.0f} MiB when idle")
                print("  MP" + "".join(f"{title:>12} /MP" for title in (
                    "request ms", "stages ms", "+peak MiB", "job MiB", "device MiB")))
                for count, size in sizes.items():
                    result = measure(server, query, count, files[format][count], idle_bytes)
                    results.append((query, size, result))
        list(pool.map(lambda each: check(tile, *each), results))
    print(f"\nAll {len(results)} results are right.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
