"""Makes the input files from photographs, and keeps them for the next run."""

import functools
import hashlib
import io
import math
import os
import zlib
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFilter, ImageOps

from display_p3 import display_p3_profile
from operations import Call, Operation, Output
from peer_libvips import Peer
from server import BenchmarkError
from workloads import CORES, FRAMES, Cut, Workload

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "prismd-bench"
PHOTO_SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp"}
SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "jpeg": {"quality": 90, "subsampling": "4:2:0"},
    "png": {},
    "webp": {"quality": 80},
    "gif": {},
    "bmp": {},
    "ico": {},
    "tiff": {"compression": "tiff_lzw"},
}
BROWSER_ACCEPT = "image/avif,image/webp,image/apng,image/svg+xml,image/*,*/*;q=0.8"
LIBVIPS_QUALITIES = {"avif": 60, "jxl": 85}
ORIENTATION_TAG, TURN_CLOCKWISE = 0x0112, 6


@functools.cache
def digest_of(photo: Path) -> str:
    """Inputs are named by content, so that a cache can be filled on another machine."""
    return hashlib.sha256(photo.read_bytes()).hexdigest()


@dataclass(frozen=True)
class Case:
    """One request of a workload."""

    photo: Path
    cut: Cut
    operation: Operation | Call
    output: Output = Output()
    route: str = "/v1/process"

    def body(self) -> bytes:
        return self.path.read_bytes()

    def query(self) -> str:
        return f"{self.operation.query()}&{self.output.query()}"

    def request(self) -> bytes:
        body = self.body()
        accept = f"Accept: {BROWSER_ACCEPT}\r\n" if self.output.auto_quality else ""
        return (f"POST {self.route}?{self.query()} HTTP/1.1\r\n{accept}"
                f"Host: localhost\r\nContent-Length: {len(body)}\r\n\r\n").encode() + body

    @property
    def path(self) -> Path:
        recipe = repr((digest_of(self.photo), self.cut))
        return CACHE / f"{hashlib.sha256(recipe.encode()).hexdigest()[:24]}.{self.cut.format}"


def find_photos(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if path.suffix.lower() in PHOTO_SUFFIXES)


def cases_of(workload: Workload, photos: list[Path]) -> list[Case]:
    variants, photos = workload.variants, photos[:workload.most_photos]
    return [
        Case(photos[index % len(photos)], *variants[index % len(variants)], workload.output)
        for index in range(max(len(photos), len(variants)))
    ]


def centre_cut(photo: Image.Image, width: int, height: int) -> Image.Image:
    """Mirror-tiles a photograph that is too small, since enlarging would make it easier to code."""
    left, top = (width - photo.width + 1) // 2, (height - photo.height + 1) // 2
    rows, columns = max(math.ceil(top / photo.height), 0), max(math.ceil(left / photo.width), 0)
    cut = Image.new("RGB", (width, height))
    for row in range(-rows, rows + 1):
        upright = ImageOps.flip(photo) if row % 2 else photo
        tiles = [upright, ImageOps.mirror(upright)] if columns else [upright]
        for column in range(-columns, columns + 1):
            cut.paste(tiles[column % 2], (left + column * photo.width, top + row * photo.height))
    return cut


def lay_on_white(image: Image.Image) -> Image.Image:
    """Imitates a product photograph: an oval of detail on pure white."""
    width, height = image.size
    mask = Image.new("L", image.size)
    ImageDraw.Draw(mask).ellipse((width // 4, height // 8, width * 3 // 4, height * 7 // 8), 255)
    return Image.composite(image, Image.new("RGB", image.size, "white"), mask)


def cut_out(image: Image.Image) -> Image.Image:
    """An ellipse with a soft edge. What is wholly transparent is black, as editors save it."""
    width, height = image.size
    mask = Image.new("L", image.size)
    ImageDraw.Draw(mask).ellipse((width // 8, height // 16, width * 7 // 8, height * 15 // 16), 255)
    mask = mask.filter(ImageFilter.GaussianBlur(6))
    image.putalpha(mask)
    return Image.composite(image, Image.new("RGBA", image.size), mask.point([0] + 255 * [255]))


def lay_in_screenshot(image: Image.Image) -> Image.Image:
    from drawings import screenshot  # only this needs OpenCV

    photo = image.reduce(4)
    screen = screenshot(zlib.crc32(photo.tobytes())).crop((0, 0, *image.size))
    screen.paste(photo, (image.width * 2 // 3, image.height // 8))
    return screen


CONTENTS: dict[str, Callable[[Image.Image], Image.Image]] = {
    "photo": lambda image: image,
    "on white": lay_on_white,
    "cutout": cut_out,
    "screenshot": lay_in_screenshot,
}


def picture_of(photo: Image.Image, cut: Cut) -> Image.Image:
    return CONTENTS[cut.content](centre_cut(photo, cut.width, cut.height))


def trace(image: Image.Image) -> bytes:
    """An SVG in the picture's colours, with about as many shapes as an illustration has."""
    across, down = 32, 18
    colours = image.resize((across, down), Image.Resampling.BOX).tobytes()
    shapes = "".join(f'<path d="M{index % across - 0.2} {index // across - 0.2}h1.4q.3 .7 0 1.4'
                     f'h-1.4q-.3 -.7 0 -1.4" fill="#{colours[3 * index:3 * index + 3].hex()}"/>'
                     for index in range(across * down))
    return (f'<svg xmlns="http://www.w3.org/2000/svg" width="{image.width}" height="{image.height}"'
            f' viewBox="0 0 {across} {down}" preserveAspectRatio="none">{shapes}</svg>').encode()


def encode(image: Image.Image, cut: Cut) -> bytes:
    if cut.format == "svg":
        return trace(image)
    if cut.format == "heic":
        from heic import encode_heic  # only this needs the tests' modules

        return encode_heic(image, cut.from_phone)
    if cut.format in LIBVIPS_QUALITIES:
        tiff = io.BytesIO()
        image.save(tiff, "tiff")
        return Peer().convert(tiff.getvalue(), Output(cut.format, LIBVIPS_QUALITIES[cut.format]))
    options = SAVE_OPTIONS[cut.format]
    if cut.from_phone:
        exif = Image.Exif()
        exif[ORIENTATION_TAG] = TURN_CLOCKWISE
        options = options | {"exif": exif.tobytes(), "icc_profile": display_p3_profile()}
    if cut.progressive:
        options = options | {"progressive": True, "quality": 85}
    if cut.format == "gif":
        # Pillow's default, the median cut, takes seconds.
        image = image.quantize(method=Image.Quantize.FASTOCTREE)
    file = io.BytesIO()
    image.save(file, cut.format, **options)
    return file.getvalue()


def film(photo: Image.Image, cut: Cut) -> list[Image.Image]:
    """The camera pans, or it stands still while a figure crosses."""
    pace = 5
    wide = ImageOps.fit(photo, (cut.width + pace * FRAMES, cut.height))
    if cut.motion == "pan":
        return [wide.crop((left, 0, left + cut.width, cut.height))
                for left in range(0, pace * FRAMES, pace)]
    actor = cut_out(ImageOps.fit(ImageOps.flip(photo), (cut.width // 3, cut.height * 2 // 3)))
    frames = [wide.crop((0, 0, cut.width, cut.height)) for _ in range(FRAMES)]
    for number, frame in enumerate(frames):
        frame.paste(actor, (2 * pace * number, cut.height // 4), actor)
    return frames


def encode_film(frames: list[Image.Image]) -> bytes:
    """With one palette and error diffusion, as ffmpeg makes a GIF."""
    palette = frames[FRAMES // 2].quantize()
    first, *others = (frame.quantize(palette=palette) for frame in frames)
    file = io.BytesIO()
    first.save(file, "GIF", save_all=True, append_images=others, duration=40, loop=0)
    return file.getvalue()


def store(path: Path, content: bytes) -> None:
    unfinished = path.with_suffix(f".{os.getpid()}")
    unfinished.write_bytes(content)
    unfinished.replace(path)


@functools.lru_cache(1)
def open_photo(photo: Path) -> Image.Image:
    return Image.open(photo).convert("RGB")


def make_input(case: Case) -> None:
    photo, cut = open_photo(case.photo), case.cut
    store(case.path,
          encode_film(film(photo, cut)) if cut.motion else encode(picture_of(photo, cut), cut))


def try_making_inputs(cases: list[Case]) -> dict[Path, str]:
    """Returns why any could not be made, as when a format's writer is not installed."""
    CACHE.mkdir(parents=True, exist_ok=True)
    missing = {case.path: case for case in sorted(cases, key=lambda case: case.photo)
               if not case.path.exists()}
    with ProcessPoolExecutor(min(CORES, len(missing)) or 1) as pool:
        futures = {path: pool.submit(make_input, case) for path, case in missing.items()}
    return {path: f"the input cannot be made: {future.exception()}"
            for path, future in futures.items() if future.exception()}


def make_inputs(cases: list[Case]) -> None:
    for reason in try_making_inputs(cases).values():
        raise BenchmarkError(reason)
