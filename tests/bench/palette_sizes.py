#!/usr/bin/python3
"""Compares the sizes of animations with libvips's, and of palette PNGs with pngquant's."""

import io
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import fmean, geometric_mean

from PIL import Image

from check import on_white
from drawings import screenshot
from inputs import Case, cut_out, make_inputs
from operations import Thumbnail
from options import common_parser
from scores import Point, size_ratio, ssim
from server import Server, measure_each
from sizes import shrunk, stored_png
from workloads import ANIMATIONS, CORES, FRAMES

BAR = 1.1
SHRINK = Thumbnail(320)
BITS = [5, 6, 7, 8]
QUALITIES = [55, 75, 90]
SCORED_FRAMES = range(0, FRAMES, 7)
STILL_SIDES = [300, 600, 1000]


def frames_of(file: bytes, numbers: range) -> list[Image.Image]:
    image, frames = Image.open(io.BytesIO(file)), []
    for number in numbers:
        image.seek(number)
        frames.append(on_white(image.convert("RGBA")))
    return frames


def curve(exact: bytes, files: list[bytes], numbers: range) -> list[Point]:
    originals = frames_of(exact, numbers)
    errors = [1 - fmean(map(ssim, originals, frames_of(file, numbers))) for file in files]
    return [Point(len(file), (error, error)) for file, error in zip(files, errors)]


def by_libvips(source: Path, name: str, options: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, f"result.{name}")
        subprocess.run(["vips", "thumbnail", f"{source}[n=-1]", f"{result}[strip,{options}]",
                        str(SHRINK.side)], check=True)
        return result.read_bytes()


def animation_ratio(name: str, server: Server, case: Case) -> float:
    """Each is scored against its own resampling."""
    def ours(keys: str) -> bytes:
        return server.process(f"{SHRINK.query()}&{keys}", case.body())[0]

    settings = ([(f"colors={1 << bits}", f"bitdepth={bits}") for bits in BITS] if name == "gif"
                else [(f"quality={quality}", f"Q={quality}") for quality in QUALITIES])
    return size_ratio(
        curve(ours("format=png"), [ours(f"format={name}&{keys}") for keys, _ in settings],
              SCORED_FRAMES),
        curve(by_libvips(case.path, "webp", "lossless,effort=0"),
              [by_libvips(case.path, name, options) for _, options in settings], SCORED_FRAMES), 0)


def palette_ratio(server: Server, image: Image.Image) -> float:
    source, counts = stored_png(image), [1 << bits for bits in BITS]
    ours = [server.process(f"colors={count}", source)[0] for count in counts]
    theirs = [subprocess.run(["pngquant", "--strip", str(count), "-"], input=source, check=True,
                             capture_output=True).stdout for count in counts]
    return size_ratio(curve(source, ours, range(1)), curve(source, theirs, range(1)), 0)


def compare(subject: str, ratio_of: Callable[..., float], items: list[Case] | list[Image.Image],
            server: Server) -> bool:
    with ThreadPoolExecutor(CORES) as pool:
        ratios = list(pool.map(partial(ratio_of, server), items))
    mean = geometric_mean(ratios)
    print(f"  {'PASS' if mean <= BAR else 'FAIL'}: {subject} at equal SSIM: {mean:.3f}x, bar "
          f"{BAR:g}x (from {min(ratios):.3f}x to {max(ratios):.3f}x)", flush=True)
    return mean <= BAR


def main() -> int:
    arguments = common_parser(__doc__, backend="auto").parse_args()
    films = {cut.motion: [Case(photo, cut, SHRINK) for photo in arguments.photos]
             for cut in ANIMATIONS}
    make_inputs([case for cases in films.values() for case in cases])
    photos = [shrunk(Image.open(path), side)
              for path, side in zip(arguments.photos, cycle(STILL_SIDES))]
    stills = {"photographs": photos, "cutouts": [cut_out(photo.copy()) for photo in photos],
              "screenshots": [shrunk(screenshot(seed), 1200) for seed in range(2)]}
    trials = {f"palette PNG of {kind} against pngquant": (palette_ratio, images)
              for kind, images in stills.items()}
    measures: dict[str, Callable[[Server], bool]] = {
        subject: partial(compare, subject, *trial) for subject, trial in trials.items()}
    for name in ("gif", "webp"):
        for motion, cases in films.items():
            subject = f"{name} of the {motion} films against libvips"
            measures[subject] = partial(compare, subject, partial(animation_ratio, name), cases)
    print("Sizes", flush=True)
    return 0 if measure_each(["--backend", arguments.backend, *arguments.flags], measures) else 1


if __name__ == "__main__":
    sys.exit(main())
