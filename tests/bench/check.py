"""Compares a JPEG result with the reference, on patches so that it is quick."""

import io

import numpy as np
from PIL import Image

from inputs import Case
from operations import QUALITY, Box, Size

PATCH_SIDE = 128
MCU_SIDE = 16

# A pixel that is rounded the other way can tip a quantised coefficient, so equality is too strict.
TOLERATED_ERROR = 1.5


def patches(size: Size) -> list[Box]:
    """Two corners and the centre. They start on the JPEG grid, so they quantise like the whole."""
    width, height = size
    boxes = []
    for position in (0, 0.5, 1):
        left = int(max(width - PATCH_SIDE, 0) * position) // MCU_SIDE * MCU_SIDE
        top = int(max(height - PATCH_SIDE, 0) * position) // MCU_SIDE * MCU_SIDE
        reach = PATCH_SIDE + MCU_SIDE
        boxes.append((left, top, min(left + reach, width), min(top + reach, height)))
    return boxes


def through_jpeg(image: Image.Image) -> Image.Image:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=QUALITY, subsampling="4:2:0")
    return Image.open(file)


def result_error(case: Case, jpeg: bytes) -> float:
    """The mean error in levels on the worst patch; infinite if the size is wrong."""
    source, result = Image.open(case.path), Image.open(io.BytesIO(jpeg))
    if result.size != case.operation.result_size(source.size):
        return float("inf")
    errors, boxes = [], patches(result.size)
    for box, reference in zip(boxes, case.operation.references(source, boxes)):
        expected = np.asarray(through_jpeg(reference), dtype=int)
        errors.append(float(np.abs(np.asarray(result.crop(box)) - expected).mean()))
    return max(errors)
