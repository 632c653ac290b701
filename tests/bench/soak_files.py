"""The soak's input files. Pillow writes most of them, and the reference daemon the rest."""

import base64
import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from PIL import Image

from display_p3 import display_p3_profile
from drawings import flat_graphic
from inputs import centre_cut, cut_out, encode, film
from server import Server
from soak_replies import exchange
from workloads import FRAMES, Cut

SIZES = [(33, 17), (200, 300), (500, 375), (641, 479), (1024, 768)]
SIZE, FILM_SIZE, FILM_FRAMES = (400, 300), (200, 168), 5

# Each is the name of a new file, the file that it is made from, and the query that makes it.
CONVERSIONS = [
    ("200x300.webp", "200x300.png", "format=webp"),
    ("641x479.webp", "641x479.png", "format=webp"),
    ("alpha.webp", "alpha.png", "format=webp"),
    ("lossless.webp", "flat.png", "format=webp&lossless=true"),
    ("animated.webp", "animated.png", "format=webp"),
    ("opaque.avif", "500x375.png", "format=avif"),
    ("alpha.avif", "alpha.png", "format=avif"),
    ("lossy.jxl", "200x300.png", "format=jxl"),
    ("lossless.jxl", "alpha.png", "format=jxl&lossless=true"),
    ("deflated.tiff", "500x375.png", "format=tiff"),
    ("fax.tiff", "grey.jpeg", "format=tiff&depth=1"),
]
DRAWING = """<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"
     width="320" height="240">
  <linearGradient id="sky"><stop stop-color="#2a6fdb"/><stop offset="1" stop-color="#fabe28"/>
  </linearGradient>
  <filter id="soft"><feGaussianBlur stdDeviation="3"/></filter>
  <rect x="10" y="10" width="300" height="220" rx="30" fill="url(#sky)"/>
  <circle cx="230" cy="80" r="45" fill="#e6553c" filter="url(#soft)"/>
  <image x="30" y="30" width="132" height="68" xlink:href="data:image/png;base64,{picture}"/>
  <text x="30" y="190" font-size="40">A soak</text>
</svg>
"""


@dataclass(frozen=True)
class File:
    name: str
    content: bytes
    info: Any = None  # what /v1/info says of it


def saved(image: Image.Image, format: str, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def npy_of(array: np.ndarray) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def stills(photo: Image.Image) -> dict[str, bytes]:
    files = {}
    for size in SIZES:
        image, name = centre_cut(photo, *size), f"{size[0]}x{size[1]}"
        files[f"{name}.jpeg"] = saved(image, "jpeg", quality=90)
        files[f"{name}.png"] = saved(image, "png", compress_level=1)
    image = centre_cut(photo, *SIZE)
    pixels, indexed = np.asarray(image), image.quantize(method=Image.Quantize.FASTOCTREE)
    translucent = cut_out(image.copy())
    return files | {
        "progressive.jpeg": saved(image, "jpeg", progressive=True),
        "grey.jpeg": saved(image.convert("L"), "jpeg"),
        "cmyk.jpeg": saved(image.convert("CMYK"), "jpeg"),
        "phone.jpeg": encode(image, Cut(*SIZE, from_phone=True)),
        "alpha.png": saved(translucent, "png", compress_level=1),
        "deep.png": saved(Image.fromarray(pixels[..., 1].astype(np.uint16) * 257), "png"),
        "p3.png": saved(image, "png", compress_level=1, icc_profile=display_p3_profile()),
        "palette.png": saved(indexed, "png"),
        "flat.png": saved(flat_graphic(0).resize(SIZE, Image.Resampling.NEAREST), "png"),
        "still.gif": saved(indexed, "gif"),
        "float.tiff": saved(Image.fromarray(pixels[..., 1].astype(np.float32) * 3 - 99), "tiff"),
        "plain.bmp": saved(image, "bmp"),
        "png.ico": saved(translucent, "ico", sizes=[(32, 32), (256, 256)]),
        "bitmap.ico": saved(translucent, "ico", sizes=[(64, 64)], bitmap_format="bmp"),
        "drawing.svg": DRAWING.format(
            picture=base64.b64encode(files["33x17.png"]).decode()).encode(),
        "bytes.npy": npy_of(pixels),
        "stack.npy": npy_of(np.stack([pixels[:120, left:left + 160] for left in (0, 99, 200)])),
        "float.npy": npy_of(pixels.astype(np.float32) / 255),
    }


def films(photo: Image.Image) -> dict[str, bytes]:
    """Every pixel changes in a pan, while an actor leaves small patches to encode."""
    def joined(motion: Literal["pan", "actor"], format: str, **options: Any) -> bytes:
        frames = film(centre_cut(photo, 1024, 768), Cut(*FILM_SIZE, motion=motion))
        first, *others = frames[::FRAMES // FILM_FRAMES]
        return saved(first, format, save_all=True, append_images=others, **options)

    return {"animated.gif": joined("actor", "gif", duration=40, loop=0),
            "animated.png": joined("pan", "png", duration=40),
            "pages.tiff": joined("pan", "tiff")}


def format_of(name: str) -> str:
    return name.rpartition(".")[2]


def make_files(photo: Image.Image, reference: Server, extra: list[Path]) -> dict[str, File]:
    """Formats that the build lacks are left out, unless an extra file has one."""
    formats = reference.status()["formats"]
    contents = stills(photo) | films(photo)
    contents |= {name: reference.process(query, contents[origin])[0]
                 for name, origin, query in CONVERSIONS if format_of(name) in formats}
    contents = {name: each for name, each in contents.items() if format_of(name) in formats}
    # A plain name needs no escaping in any kind of URL.
    contents |= {f"extra{number}{path.suffix.lower()}": path.read_bytes()
                 for number, path in enumerate(extra, 1)}
    return {name: File(name, content, json.loads(
                exchange(reference, "/v1/info", content).require(name, 200).parts[0]))
            for name, content in contents.items()}
