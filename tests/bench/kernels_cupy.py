#!/usr/bin/env python3
"""Times CuPy on the filters for measuring that the kernel benchmark times, and in the same way."""

from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import cupy
from cupyx.scipy import ndimage

SHAPE, ROTATION, REPEATS = (3, 2160, 3840), 8, 40


def microseconds(function: Callable[..., Any], dtype: str) -> float:
    sources = [cupy.random.uniform(0, 255, SHAPE).astype(dtype) for _ in range(ROTATION)]
    run = partial(function, output=cupy.empty(SHAPE, dtype), mode="nearest")
    run(sources[0])
    marks = [cupy.cuda.Event() for _ in range(REPEATS + 1)]
    for index, mark in enumerate(marks):
        run(sources[index % ROTATION])
        mark.record()
    marks[-1].synchronize()
    return 1000 * float(median(map(cupy.cuda.get_elapsed_time, marks, marks[1:])))


def disc(radius: int) -> Any:
    squares = cupy.arange(-radius, radius + 1) ** 2
    return (squares + squares[:, None] <= radius ** 2)[None]


def main() -> None:
    rows: list[tuple[str, Callable[..., Any], str]] = []
    for taps in (7, 19, 61):
        sigma = taps // 2 / 3
        rows.append((f"Gaussian {taps}", partial(ndimage.gaussian_filter, sigma=(0, sigma, sigma),
                                                 truncate=3), "float32"))
    for side in (3, 5, 7, 9, 15, 31):
        weights = cupy.random.random((1, side, side), "float32")
        rows.append((f"convolution {side}", partial(ndimage.correlate, weights=weights), "float32"))
    for name, function, radii in [("median", ndimage.median_filter, (1, 2, 3)),
                                  ("dilate", ndimage.maximum_filter, (1, 7))]:
        rows += [(f"{name}:{radius}", partial(function, size=(1, 2 * radius + 1, 2 * radius + 1)),
                  "float32") for radius in radii]
    rows += [(f"dilate:{radius}:shape=disc",
              partial(ndimage.maximum_filter, footprint=disc(radius)),
              "uint8") for radius in (3, 15)]
    for name, function, dtype in rows:
        print(f"{name:24} {dtype:8} {microseconds(function, dtype):9.1f} us", flush=True)


if __name__ == "__main__":
    main()
