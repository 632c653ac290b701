#!/usr/bin/python3
"""Compares the sizes of prismd's files with those of libpng, libwebp and libjpeg-turbo."""

import io
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle
from statistics import geometric_mean
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from drawings import flat_graphic, screenshot
from inputs import cases_of, make_inputs
from options import common_parser
from peer_libpng import default_png
from scores import SCORES, measure, size_ratio
from server import BenchmarkError, Server, measure_each
from traffic import places_of
from workloads import CORES, WORKLOADS

PHOTOGRAPH_BAR, DRAWING_BAR = 1.15, 1.5
DRAWINGS = 4
LOSSY_SIDES, DRAWING_SIDE = [400, 800, 1600], 960
QUALITIES = [30, 55, 75, 85, 90]


class Rival(NamedTuple):
    query: str
    name: str
    options: dict[str, Any]  # for Pillow
    bars: tuple[float, float]  # for photographs, by each score
    worst_bar: float = float("inf")  # for any photograph, and for graphics together


RIVALS = [
    Rival("format=webp", "libwebp's method 4", {"format": "WEBP", "method": 4}, (1.03, 1.03), 1.1),
    Rival("format=jpeg&effort=2", "optimised libjpeg-turbo", {"format": "JPEG", "optimize": True},
          (0.95, 0.9)),
    Rival("format=avif", "libwebp's method 4", {"format": "WEBP", "method": 4}, (0.88, 0.88), 1.1),
]

# Bytes from prismd and from its peer, and where prismd encoded.
Pair = tuple[int, float, str]


def stored_png(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=0)
    return file.getvalue()


def png_pair(server: Server, image: Image.Image) -> Pair:
    ours, timing = server.process("format=png", stored_png(image))
    theirs = default_png(image)
    for maker, file in (("prismd", ours), ("libpng", theirs)):
        if Image.open(io.BytesIO(file)).convert("RGB").tobytes() != image.tobytes():
            raise BenchmarkError(f"{maker}'s PNG has other pixels than its input")
    return len(ours), len(theirs), places_of(timing)["encode"]


def lossy_ratios(server: Server, rival: Rival, image: Image.Image) -> list[float]:
    """Both encode the same pixels, so that resampling does not count as error."""
    ours, theirs, source = [], [], stored_png(image)
    for quality in QUALITIES:
        ours.append(measure(image, server.process(f"{rival.query}&quality={quality}", source)[0]))
        file = io.BytesIO()
        image.save(file, quality=quality, **rival.options)
        theirs.append(measure(image, file.getvalue()))
    return [size_ratio(ours, theirs, score) for score in range(len(SCORES))]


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


def compare_lossy(rival: Rival, photos: list[Image.Image], drawings: list[Image.Image],
                  server: Server) -> bool:
    with ThreadPoolExecutor(CORES) as pool:
        groups = [list(zip(*pool.map(partial(lossy_ratios, server, rival), images)))
                  for images in (photos, drawings)]
    passed = True
    for score, bar, of_photos, of_drawings in zip(SCORES, rival.bars, *groups):
        mean, worst, drawn = geometric_mean(of_photos), max(of_photos), geometric_mean(of_drawings)
        holds = mean <= bar and max(worst, drawn) <= rival.worst_bar
        print(f"  {'PASS' if holds else 'FAIL'}: {rival.query} at equal {score}: {mean:.3f}x "
              f"{rival.name}, bar {bar:g}x (worst photograph {worst:.3f}x, graphics {drawn:.3f}x)",
              flush=True)
        passed &= holds
    return passed


def shrunk(image: Image.Image, side: int) -> Image.Image:
    result = image.convert("RGB")
    result.thumbnail((side, side), Image.Resampling.LANCZOS)
    return result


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
    thumbnails = [shrunk(Image.open(path), side)
                  for path, side in zip(arguments.photos, cycle(LOSSY_SIDES))]
    drawings = [draw(seed).crop((0, 0, DRAWING_SIDE, DRAWING_SIDE // 2))
                for draw in (screenshot, flat_graphic) for seed in range(2)]
    print("Sizes", flush=True)
    passed = measure_each(["--backend", arguments.backend, *arguments.flags], {
        **{name: partial(compare_png, name, *group) for name, group in groups.items()},
        **{rival.query: partial(compare_lossy, rival, thumbnails, drawings) for rival in RIVALS},
    })
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
