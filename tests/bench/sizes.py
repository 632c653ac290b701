#!/usr/bin/python3
"""Compares the sizes of prismd's PNG files with libpng's, and of its WebP files with libvips'."""

import io
import math
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from PIL import Image

from drawings import flat_graphic, screenshot
from inputs import cases_of, make_inputs
from operations import Output
from options import common_parser
from peer_libpng import default_png
from peer_libvips import Peer
from server import BenchmarkError, Server, measure_each
from traffic import places_of
from workloads import CORES, WORKLOADS

PHOTOGRAPH_BAR, DRAWING_BAR, WEBP_BAR = 1.15, 1.5, 1.05
DRAWINGS = 4
WEBP_SIDE = 512
WEBP_QUALITIES = [70, 80, 90]

# Wider than prismd's qualities, so that nothing is extrapolated.
CURVE_QUALITIES = [30, 55, 70, 78, 84, 90, 96]

# Bytes from prismd and from its peer, and where prismd encoded.
Pair = tuple[int, float, str]


def stored_png(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=0)
    return file.getvalue()


def psnr(image: Image.Image, file: bytes) -> float:
    difference = np.asarray(Image.open(io.BytesIO(file)).convert("RGB"), float) - np.asarray(image)
    return 10 * math.log10(255 ** 2 / np.mean(difference ** 2))


def png_pair(server: Server, image: Image.Image) -> Pair:
    ours, timing = server.process("format=png", stored_png(image))
    theirs = default_png(image)
    for maker, file in (("prismd", ours), ("libpng", theirs)):
        if Image.open(io.BytesIO(file)).convert("RGB").tobytes() != image.tobytes():
            raise BenchmarkError(f"{maker}'s PNG has other pixels than its input")
    return len(ours), len(theirs), places_of(timing)["encode"]


def webp_pairs(server: Server, libvips: Peer, photo: Image.Image) -> list[Pair]:
    """Both encode the same thumbnail, so that their resampling does not count as error."""
    image = photo.copy()
    image.thumbnail((WEBP_SIDE, WEBP_SIDE), Image.Resampling.LANCZOS)
    source = stored_png(image)
    files = (libvips.convert(source, Output("webp", quality)) for quality in CURVE_QUALITIES)
    decibels, log_sizes = zip(*sorted((psnr(image, file), math.log(len(file))) for file in files))
    pairs = []
    for quality in WEBP_QUALITIES:
        ours, timing = server.process(Output("webp", quality).query(), source)
        reached = psnr(image, ours)
        if not decibels[0] <= reached <= decibels[-1]:
            raise BenchmarkError(f"quality {quality} gives {reached:.1f} dB, outside libvips' "
                                 f"{decibels[0]:.1f} to {decibels[-1]:.1f}")
        theirs = math.exp(np.interp(reached, decibels, log_sizes))
        pairs.append((len(ours), theirs, places_of(timing)["encode"]))
    return pairs


def verdict(subject: str, pairs: list[Pair], peer: str, bar: float) -> bool:
    ours, theirs, places = zip(*pairs)
    ratio = sum(ours) / sum(theirs)
    print(f"  {'PASS' if ratio <= bar else 'FAIL'}: {subject}: {ratio:.3f}x {peer}, bar {bar:g}x "
          f"(worst file {max(np.divide(ours, theirs)):.3f}x, {np.mean(ours) / 1000:,.1f} KB on "
          f"average, encoded on the {' and '.join(sorted(set(places)))})", flush=True)
    return bool(ratio <= bar)


def compare_png(subject: str, images: list[Image.Image], bar: float, server: Server) -> bool:
    with ThreadPoolExecutor(CORES) as pool:
        pairs = list(pool.map(partial(png_pair, server), images))
    return verdict(subject, pairs, "libpng's default", bar)


def compare_webp(photos: list[Image.Image], server: Server) -> bool:
    with ThreadPoolExecutor(CORES) as pool:
        by_photo = list(pool.map(partial(webp_pairs, server, Peer()), photos))
    return all([verdict(f"WebP at quality {quality}", list(pairs), "libvips at equal PSNR",
                        WEBP_BAR) for quality, pairs in zip(WEBP_QUALITIES, zip(*by_photo))])


def main() -> int:
    arguments = common_parser(__doc__, backend="auto").parse_args()
    cases = cases_of(WORKLOADS["png"], arguments.photos)
    make_inputs(cases)
    photos = [Image.open(case.path).convert("RGB") for case in cases]
    groups = {
        "PNG photographs": (photos, PHOTOGRAPH_BAR),
        "PNG screenshots": ([screenshot(seed) for seed in range(DRAWINGS)], DRAWING_BAR),
        "PNG flat graphics": ([flat_graphic(seed) for seed in range(DRAWINGS)], DRAWING_BAR),
    }
    print("Sizes", flush=True)
    passed = measure_each(["--backend", arguments.backend, *arguments.flags], {
        **{name: partial(compare_png, name, *group) for name, group in groups.items()},
        "WebP": partial(compare_webp, photos),
    })
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
