#!/usr/bin/python3
"""Checks that the GPU's JPEG and PNG decoders keep to the launch budget on the hardest files."""

import argparse
import io
import struct
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from PIL import Image

from server import BenchmarkError, serve
from traffic import stages_of

SIDE, COPIES = 2048, 8
EVERY_BIT = " ".join(
    f"{component}: {band} {0 if bit == 4 else bit + 1} {bit};"
    for bit in range(4, -1, -1) for band in ("0 0", "1 63") for component in range(3))


def noise(levels: int = 256, side: int = SIDE) -> np.ndarray:
    return np.random.default_rng(0).integers(0, levels, (side, side, 3), np.uint8)


def jpeg(script: str, flags: str = "") -> bytes:
    picture = io.BytesIO()
    Image.fromarray(noise()).save(picture, "PPM")
    with tempfile.NamedTemporaryFile("w") as scans:
        print(script, file=scans, flush=True)
        command = f"cjpeg -quality 100 -sample 1x1 {flags} -scans {scans.name}"
        return subprocess.check_output(command.split(), input=picture.getvalue())


def png(pixels: np.ndarray, level: int = 6, strategy: int = zlib.Z_DEFAULT_STRATEGY,
        memory_level: int = 9, chunk_bytes: int = 1 << 30) -> bytes:
    """The pixels are taken as differences under Paeth's filter."""
    def chunk(name: bytes, body: bytes) -> bytes:
        return struct.pack(">I4s", len(body), name) + body + struct.pack(
            ">I", zlib.crc32(name + body))

    height, width, _ = pixels.shape
    packer = zlib.compressobj(level, memLevel=memory_level, strategy=strategy)
    rows = np.insert(pixels.reshape(height, -1), 0, 4, axis=1)
    stream = packer.compress(rows.tobytes()) + packer.flush()
    return b"".join([
        b"\x89PNG\r\n\x1a\n", chunk(b"IHDR", struct.pack(">IIBBxxx", width, height, 8, 2)),
        *(chunk(b"IDAT", stream[start:start + chunk_bytes])
          for start in range(0, len(stream), chunk_bytes)), chunk(b"IEND", b"")])


FILES: dict[str, Callable[[], bytes]] = {
    "JPEG noise, 30 scans": lambda: jpeg(EVERY_BIT),
    "JPEG noise, a restart at each block": lambda: jpeg(EVERY_BIT, "-restart 1B"),
    "JPEG noise, sequential scans": lambda: jpeg("0; 1 2;"),
    "PNG noise, stored": lambda: png(noise(), level=0),
    "PNG noise, codes of one length": lambda: png(noise(128), strategy=zlib.Z_HUFFMAN_ONLY),
    "PNG noise, fixed codes": lambda: png(noise(16), 1, zlib.Z_FIXED),
    "PNG zeros as 1-bit literals": lambda: png(noise(1), strategy=zlib.Z_HUFFMAN_ONLY),
    "PNG zeros as longest matches": lambda: png(noise(1, 3 * SIDE)),
    "PNG of the shortest matches": lambda: png(noise(2), 1),
    "PNG of tiny blocks": lambda: png(noise(16), 1, memory_level=1),
    "PNG of 100,000 chunks": lambda: png(noise(16), 1, chunk_bytes=75),
    "PNG of one column": lambda: png(noise(16).reshape(-1, 1, 3)[:65535]),
    "PNG of the longest rows": lambda: png(noise(16).reshape(64, -1, 3)[:, :65535], 1),
}


def longest_launch_ms(budget: float) -> float:
    with ThreadPoolExecutor() as pool, serve(
            ["--backend=cuda", "--gpu-decoding=always", f"--max-launch-ms={budget:g}"]) as server:
        print(f"{server.device_name()}; milliseconds of decoding, alone; and the longest launch so "
              f"far, with {COPIES} copies at once")
        query = "op=crop:16:16&format=jpeg"
        for name, file in zip(FILES, pool.map(lambda make: make(), FILES.values())):
            stages = stages_of(server.process(query, file)[1])
            list(pool.map(server.process, [query] * COPIES, [file] * COPIES))
            place = "gpu" if "decode gpu" in stages else "cpu"
            longest = float(server.status()["longest_launch_ms"])
            print(f"{name:38}{stages[f'decode {place}']:9.1f} {place}{longest:9.2f}", flush=True)
    return longest


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("budget", nargs="?", type=float, default=2,
                        help="max-launch-ms (default: 2)")
    budget = parser.parse_args().budget
    try:
        longest = longest_launch_ms(budget)
    except (BenchmarkError, OSError) as error:
        print(f"FAILED: {error}")
        return 1
    print(f"{'PASS' if longest <= budget else 'FAIL'}: longest launch {longest:.2f} ms, "
          f"budget {budget:g} ms")
    return 0 if longest <= budget else 1


if __name__ == "__main__":
    sys.exit(main())
