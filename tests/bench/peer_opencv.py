"""OpenCV as a peer."""

import functools
import io

import cv2
import numpy as np

from operations import (QUALITY, Blur, Call, Convolve, Cover, Median, OpenCvFilter, Operation,
                        Output, Size, Thumbnail)
from peer_opencv_calls import perform

TIFF_DEFLATE = 8
AVIF_QUALITY_KEY = 512  # IMWRITE_AVIF_QUALITY, which older versions do not name
REDUCED_DECODES = {
    8: cv2.IMREAD_REDUCED_COLOR_8,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    2: cv2.IMREAD_REDUCED_COLOR_2,
}


@functools.cache
def kernel_of(operation: Convolve) -> np.ndarray:
    return operation.kernel().astype(np.float32)


def decode(file: bytes, spare_scale: float = 1) -> np.ndarray:
    """Shrinks on load by as much of `spare_scale` as JPEG can."""
    modes = (mode for factor, mode in REDUCED_DECODES.items() if factor <= spare_scale)
    is_jpeg = file.startswith(b"\xff\xd8")
    mode = next(modes, cv2.IMREAD_COLOR) if is_jpeg else cv2.IMREAD_UNCHANGED
    image = cv2.imdecode(np.frombuffer(file, np.uint8), mode)
    if image is None:
        raise NotImplementedError("it does not read this format")
    return image


@functools.cache
def kept_part(size: Size, operation: Cover) -> tuple[slice, slice]:
    """The whole pixels nearest to what the operation keeps, so that no more than that is scaled."""
    edges = []
    for side, scaled in zip(size, operation.scaled_size(size)):
        start = (scaled - operation.side) // 2
        edges += [round(edge * side / scaled) for edge in (start, start + operation.side)]
    left, right, top, bottom = edges
    return slice(top, bottom), slice(left, right)


def apply(file: bytes, size: Size, operation: Operation | Call) -> np.ndarray:
    border = cv2.BORDER_REPLICATE
    match operation:
        case Call():
            return perform(decode(file), operation)
        case Blur(sigma):
            taps = 2 * operation.radius + 1
            return cv2.GaussianBlur(decode(file), (taps, taps), sigma, borderType=border)
        case Convolve():
            return cv2.filter2D(decode(file), -1, kernel_of(operation), borderType=border)
        case Median():
            return cv2.medianBlur(decode(file), operation.side)
        case OpenCvFilter():
            return operation.apply(decode(file))
        case Thumbnail(side):
            image = decode(file, max(size) / side)
        case Cover(side):
            image = decode(file, min(size) / side)
            image = image[kept_part((image.shape[1], image.shape[0]), operation)]
    # OpenCV's Lanczos does not antialias. Area averaging does, and is cheaper than prismd's work;
    # it differs from the reference by a few levels on fine detail.
    return cv2.resize(image, operation.result_size(size), interpolation=cv2.INTER_AREA)


def on_white(image: np.ndarray) -> np.ndarray:
    ink = (255 - image[:, :, :3]) * image[:, :, 3:].astype(np.uint16) // 255
    flat: np.ndarray = 255 - ink.astype(np.uint8)
    return flat


class Peer:
    def __init__(self) -> None:
        cv2.setNumThreads(0)
        cv2.ocl.setUseOpenCL(False)
        self.version: str = cv2.__version__

    def process(self, file: bytes, size: Size, operation: Operation | Call,
                output: Output) -> bytes:
        if file.startswith(b"GIF") or output.format in ("gif", "jxl"):
            raise NotImplementedError("it does not take this format")
        if output.format == "npy":
            array = io.BytesIO()
            np.save(array, cv2.cvtColor(apply(file, size, operation), cv2.COLOR_BGR2RGB))
            return array.getvalue()
        quality = output.quality or QUALITY
        if not cv2.haveImageWriter(f".{output.format}"):
            raise NotImplementedError("it does not write this format")
        # OpenCV's defaults for PNG and AVIF are nearly its fastest.
        settings = {
            "jpeg": [cv2.IMWRITE_JPEG_QUALITY, quality,
                     cv2.IMWRITE_JPEG_PROGRESSIVE, int(output.progressive)],
            "png": [],
            "webp": [cv2.IMWRITE_WEBP_QUALITY, quality],
            "tiff": [cv2.IMWRITE_TIFF_COMPRESSION, TIFF_DEFLATE],
            "avif": [AVIF_QUALITY_KEY, quality],
        }[output.format]
        image = apply(file, size, operation)
        if output.format == "jpeg" and image.shape[2:] == (4,):
            image = on_white(image)
        return cv2.imencode(f".{output.format}", image, settings)[1].tobytes()
