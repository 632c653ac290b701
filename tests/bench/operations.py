"""What a benchmark request asks for: its query, and the pixels that should come back."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

QUALITY = 85

Size = tuple[int, int]
Box = tuple[int, int, int, int]


@dataclass(frozen=True)
class Output:
    """The file that is asked for. Whatever is not stated is prismd's default."""

    format: str = "jpeg"
    quality: int | None = None
    progressive: bool = False
    effort: int | None = None
    # If given, prismd chooses the format for a browser, at this quality on JPEG's scale.
    auto_quality: int | None = None

    def query(self) -> str:
        if self.auto_quality:
            return f"format=auto&quality={self.auto_quality}"
        return (f"format={self.format}" + (f"&quality={self.quality}" if self.quality else "")
                + ("&progressive=true" if self.progressive else "")
                + (f"&effort={self.effort}" if self.effort else ""))


def patch_with_halo(source: Image.Image, box: Box, halo: int) -> NDArray[np.uint8]:
    """With the nearest-pixel border."""
    left, top, right, bottom = box
    rows = np.arange(top - halo, bottom + halo).clip(0, source.height - 1)
    columns = np.arange(left - halo, right + halo).clip(0, source.width - 1)
    return np.asarray(source)[np.ix_(rows, columns)]


def filter_patch(source: Image.Image, box: Box, kernel: NDArray[np.float64]) -> Image.Image:
    halo = len(kernel) // 2
    patch = patch_with_halo(source, box, halo).astype(np.float64)
    exact = ndimage.correlate(patch, kernel[:, :, None])[halo:-halo, halo:-halo]
    return Image.fromarray(exact.round().clip(0, 255).astype(np.uint8))


def scaled_by(size: Size, numerator: int, denominator: int) -> Size:
    """Halves round up."""
    width, height = ((2 * side * numerator + denominator) // (2 * denominator) for side in size)
    return width, height


def shrink_on_load(source: Image.Image, size: Size) -> Image.Image:
    """Decodes at the smallest size that is still twice the result's."""
    reduced = source.draft(None, (2 * size[0], 2 * size[1]))
    return source.resize(size, Image.Resampling.LANCZOS, reduced[1] if reduced else None)


@dataclass(frozen=True)
class Blur:
    sigma: float

    @property
    def radius(self) -> int:
        return math.ceil(3 * self.sigma)

    def query(self) -> str:
        return f"op=blur:{self.sigma:g}"

    def result_size(self, source: Size) -> Size:
        return source

    def references(self, source: Image.Image, boxes: list[Box]) -> list[Image.Image]:
        taps = np.exp(-0.5 * (np.arange(-self.radius, self.radius + 1) / self.sigma) ** 2)
        return [filter_patch(source, box, np.outer(taps, taps) / taps.sum() ** 2) for box in boxes]


@dataclass(frozen=True)
class Convolve:
    """A seeded, dense, full-rank kernel of real weights that sum to 1."""

    side: int

    def kernel(self) -> NDArray[np.float64]:
        weights = np.random.default_rng(self.side).uniform(-0.5, 1, (self.side, self.side))
        return np.round(weights / weights.sum(), 8)

    def query(self) -> str:
        rows = (",".join(f"{weight:.8f}" for weight in row) for row in self.kernel())
        return "op=convolve:" + "/".join(rows)

    def result_size(self, source: Size) -> Size:
        return source

    def references(self, source: Image.Image, boxes: list[Box]) -> list[Image.Image]:
        return [filter_patch(source, box, self.kernel()) for box in boxes]


@dataclass(frozen=True)
class Median:
    radius: int

    @property
    def side(self) -> int:
        return 2 * self.radius + 1

    def query(self) -> str:
        return f"op=median:{self.radius}"

    def result_size(self, source: Size) -> Size:
        return source

    def references(self, source: Image.Image, boxes: list[Box]) -> list[Image.Image]:
        inner = slice(self.radius, -self.radius)
        patches = (patch_with_halo(source, box, self.radius) for box in boxes)
        medians = (ndimage.median_filter(patch, (self.side, self.side, 1)) for patch in patches)
        return [Image.fromarray(median[inner, inner]) for median in medians]


@dataclass(frozen=True)
class OpenCvFilter:
    """A filter whose reference is OpenCV's own result."""

    halo = 32

    def query(self) -> str:
        raise NotImplementedError

    def apply(self, image: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def result_size(self, source: Size) -> Size:
        return source

    def references(self, source: Image.Image, boxes: list[Box]) -> list[Image.Image]:
        left, top, right, bottom = np.transpose(boxes)
        areas = np.transpose([(left - self.halo).clip(0), (top - self.halo).clip(0),
                              (right + self.halo).clip(0, source.width),
                              (bottom + self.halo).clip(0, source.height)])
        return [Image.fromarray(self.apply(np.asarray(source.crop(tuple(area))))).convert("RGB")
                .crop(tuple(box - np.tile(area[:2], 2))) for box, area in zip(boxes, areas)]


@dataclass(frozen=True)
class Denoise(OpenCvFilter):
    strength: int

    def query(self) -> str:
        return f"op=denoise:{self.strength}:10"

    def apply(self, image: np.ndarray) -> np.ndarray:
        return cv2.fastNlMeansDenoising(image, None, self.strength, 7, 21)


@dataclass(frozen=True)
class Canny(OpenCvFilter):
    """A weak edge may hang on a strong one anywhere, so the reference needs the whole image."""

    halo = 1 << 16
    low: int
    high: int

    def query(self) -> str:
        return f"op=canny:{self.low}:{self.high}:0"

    def apply(self, image: np.ndarray) -> np.ndarray:
        return cv2.Canny(image, self.low, self.high, L2gradient=True)


@dataclass(frozen=True)
class Thumbnail:
    """Fits inside a square."""

    side: int

    def query(self) -> str:
        return f"op=thumbnail:{self.side}"

    def result_size(self, source: Size) -> Size:
        return scaled_by(source, self.side, max(source))

    def references(self, source: Image.Image, boxes: list[Box]) -> list[Image.Image]:
        result = shrink_on_load(source, self.result_size(source.size))
        return [result.crop(box) for box in boxes]


@dataclass(frozen=True)
class Cover:
    """Fills a square, and loses what is left over."""

    side: int

    def query(self) -> str:
        return f"op=resize:{self.side}:{self.side}:cover"

    def result_size(self, source: Size) -> Size:
        return self.side, self.side

    def scaled_size(self, source: Size) -> Size:
        """Of the whole picture, before the square is cut from it."""
        return scaled_by(source, self.side, min(source))

    def references(self, source: Image.Image, boxes: list[Box]) -> list[Image.Image]:
        width, height = self.scaled_size(source.size)
        left, top = (width - self.side) // 2, (height - self.side) // 2
        scaled = source.resize((width, height), Image.Resampling.LANCZOS)
        result = scaled.crop((left, top, left + self.side, top + self.side))
        return [result.crop(box) for box in boxes]


@dataclass(frozen=True)
class CoverThumbnail(Cover):
    """The same, from a JPEG that is shrunk as it is decoded."""

    def query(self) -> str:
        return f"op=thumbnail:{self.side}:{self.side}:cover"

    def references(self, source: Image.Image, boxes: list[Box]) -> list[Image.Image]:
        return super().references(shrink_on_load(source, self.scaled_size(source.size)), boxes)


@dataclass(frozen=True)
class Call:
    """Any operation, as a query writes it. It has no reference, so only peers can confirm it."""

    text: str

    def query(self) -> str:
        return f"op={self.text}"

    def words(self) -> list[str]:
        return self.text.split(":")


def weights_of(text: str) -> NDArray[np.float64]:
    return np.array([row.split(",") for row in text.split("/")], np.float64)


EMBOSS = weights_of("-2,-1,0/-1,1,1/0,1,2")

Operation = Blur | Convolve | Median | OpenCvFilter | Thumbnail | Cover
