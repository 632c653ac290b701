"""Compares the sizes of lossy files at equal quality, by two scores so as to favour neither."""

import math
import subprocess
import tempfile
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import gaussian_filter

from check import open_image

SCORES = ("SSIM", "Butteraugli")
PLANE_WEIGHTS = (6, 1, 1)
TO_YCBCR = np.array([[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5],
                     [0.5, -0.418688, -0.081312]], np.float32)


class Point(NamedTuple):
    """A file's size, and its error by each of SCORES."""

    size: int
    errors: tuple[float, float]


def ycbcr(image: Image.Image) -> NDArray[np.float32]:
    planes = np.einsum("pc,yxc->pyx", TO_YCBCR, np.asarray(image.convert("RGB"), np.float32))
    planes[1:] += 128
    return np.asarray(planes, np.float32)


def ssim(original: Image.Image, decoded: Image.Image) -> float:
    """Wang's, with a Gaussian window of sigma 1.5, over Y, Cb and Cr."""
    def mean(planes: NDArray[np.float32]) -> NDArray[np.float32]:
        return np.asarray(gaussian_filter(planes, (0, 1.5, 1.5), truncate=3.5))

    # In terms of the difference, which single precision holds well enough.
    one, other = ycbcr(original), ycbcr(decoded)
    first, second = mean(one), mean(other)
    shift = (first - second) ** 2
    energy = first ** 2 + second ** 2
    noise = mean((one - other) ** 2) - shift
    contrast = mean(one ** 2 + other ** 2) - energy
    similarity = (1 - shift / (energy + 2.55 ** 2)) * (1 - noise / (contrast + 7.65 ** 2))
    return float(np.average(similarity.mean(axis=(1, 2), dtype=float), weights=PLANE_WEIGHTS))


def butteraugli(original: Image.Image, decoded: Image.Image) -> float:
    """The 3-norm, from `butteraugli_main` of libjxl's tools."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("original.ppm", "decoded.ppm")]
        for image, path in zip((original, decoded), paths):
            image.convert("RGB").save(path)
        report = subprocess.run(["butteraugli_main", *paths, "--pnorm", "3"], check=True,
                                capture_output=True, text=True)
    return float(report.stdout.split()[-1])


def measure(original: Image.Image, file: bytes) -> Point:
    decoded = open_image(file)
    return Point(len(file), (1 - ssim(original, decoded), butteraugli(original, decoded)))


def size_at(curve: Iterable[Point], score: int, error: float) -> float | None:
    """Interpolates between logarithms. None outside the curve.

    A larger file is not always better, and then the smaller one stands for it.
    """
    errors, sizes = zip(*sorted((point.errors[score], point.size) for point in curve))
    sizes = tuple(accumulate(sizes, min))
    if not 0 < errors[0] <= error <= errors[-1]:
        return None
    return math.exp(np.interp(math.log(error), np.log(errors), np.log(sizes)))


def size_ratio(ours: list[Point], theirs: list[Point], score: int) -> float:
    """The geometric mean over those points of each curve that lie within the other."""
    ratios = [(point.size / size) ** power
              for points, curve, power in ((ours, theirs, 1), (theirs, ours, -1))
              for point in points if (size := size_at(curve, score, point.errors[score]))]
    if not ratios:
        raise ValueError(f"the two curves have no {SCORES[score]} in common")
    return math.exp(np.mean(np.log(ratios)))
