"""The requests of the soak, each with what an idle daemon on the CPU answers to it."""

import io
import itertools
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from display_p3 import display_p3_profile
from inputs import centre_cut
from server import BenchmarkError, Server
from workloads import CORES

GOOD_REQUESTS = 160
SIZES = [(33, 17), (200, 300), (500, 375), (641, 479), (1024, 768)]
OPERATIONS = [
    "blur:2", "blur:20", "box:9", "sharpen", "convolve:1,2,1/0,0,0/-1,-2,-1", "edges", "emboss",
    "grayscale", "motion:15:30", "median:1", "median:3", "median:8", "erode:2", "close:20",
    "bilateral:2", "resize:300", "resize:224:224:cover", "resize:150:linear=true", "thumbnail:128",
    "crop:16:16:gravity=smart", "pad:12", "rotate:90", "rotate:17", "flip", "trim", "pixelate:8",
    "adjust:1.1:1.2:0.8:20", "invert", "equalize", "autocontrast", "clahe", "threshold:otsu",
    "flatten", "watermark:logo",
]
OUTPUTS = [
    "format=jpeg", "format=jpeg&quality=100&subsampling=444", "format=jpeg&optimize=true",
    "format=jpeg&progressive=true&metadata=keep", "format=png", "format=webp",
    "format=webp&lossless=true", "format=tiff", "format=npy&dtype=float16&layout=chw",
    "op=thumbnail:96&format=avif", "preset=soft",
]
BAD_PIPELINES = ["op=blurr:2", "op=blur:-1", "op=median:51", "op=resize", "quality=0", "format=bmp",
                 "preset=absent", "op=watermark:absent", "pipeline=%7B", "op=convolve:1,2/3"]
SETTINGS = ("source-root = .\n[watermarks]\nlogo = logo.png\n"
            "[presets]\nsoft = op=blur:1&format=jpeg\n")


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes


@dataclass
class Request:
    name: str  # of the file
    file: bytes
    query: str
    statuses: tuple[int, ...]  # one of which the CPU must give
    reference: Reply | None = None
    first: bytes | None = None  # the first good reply of the soak, once it has been checked


def saved(image: Image.Image, format: str, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def write_site(folder: Path) -> Path:
    (folder / "logo.png").write_bytes(saved(Image.new("RGBA", (12, 8), "#ff800080"), "png"))
    (folder / "prismd.conf").write_text(SETTINGS)
    return folder / "prismd.conf"


def make_files(photo: Image.Image, reference: Server) -> dict[str, bytes]:
    files = {}
    formats = reference.status()["formats"]
    for size in SIZES:
        image, name = centre_cut(photo, *size), f"{size[0]}x{size[1]}"
        files[f"{name}.jpeg"] = saved(image, "jpeg", quality=90)
        files[f"{name}.png"] = png = saved(image, "png", compress_level=1)
        if size in SIZES[1:3]:
            for format in sorted({"webp", "tiff", "avif"}.intersection(formats)):
                files[f"{name}.{format}"] = reference.process(f"format={format}", png)[0]
    image = centre_cut(photo, 400, 300)
    translucent = image.copy()
    translucent.putalpha(Image.linear_gradient("L").resize(image.size))
    return files | {
        "progressive.jpeg": saved(image, "jpeg", progressive=True),
        "grey.jpeg": saved(image.convert("L"), "jpeg"),
        "cmyk.jpeg": saved(image.convert("CMYK"), "jpeg"),
        "p3.jpeg": saved(image, "jpeg", icc_profile=display_p3_profile()),
        "alpha.png": saved(translucent, "png", compress_level=1),
        "deep.png": saved(Image.fromarray(np.asarray(image, np.uint16)[..., 1] * 257), "png"),
        "palette.gif": saved(image.quantize(method=Image.Quantize.FASTOCTREE), "gif"),
    }


def good_requests(files: dict[str, bytes], outputs: list[str],
                  generator: random.Random) -> list[Request]:
    """Every file, operation and output is used, in ever different company."""
    rounds = zip(itertools.cycle(files), itertools.cycle(OPERATIONS), itertools.cycle(outputs))
    requests = []
    for name, operation, output in itertools.islice(rounds, GOOD_REQUESTS):
        chain = generator.sample(OPERATIONS, generator.randrange(2))
        query = "".join(f"op={each}&" for each in [operation, *chain]) + output
        requests.append(Request(name, files[name], query, (200,)))
    return requests


def bad_requests(files: dict[str, bytes], generator: random.Random) -> list[Request]:
    small = next(iter(files.values()))
    requests = [Request("a picture", small, query, (400,)) for query in BAD_PIPELINES]
    requests += [Request("text", b"no picture" * 99, "op=flip", (415,)),
                 Request("a picture", small, "op=resize:60000:60000:fill", (413,))]
    for name, file in files.items():
        half = len(file) // 2
        requests.append(Request(f"half of {name}", file[:half], "op=blur:1", (422,)))
        # Without a checksum, this may be just another picture.
        scratched = file[:half] + generator.randbytes(16) + file[half + 16:]
        requests.append(Request(f"scratched {name}", scratched, "format=jpeg", (200, 422)))
    return requests


def consult(reference: Server, request: Request) -> None:
    with closing(reference.connect()) as connection:
        connection.request("POST", f"/v1/process?{request.query}", request.file)
        reply = connection.getresponse()
        request.reference = Reply(reply.status, reply.read())
    if reply.status not in request.statuses:
        raise BenchmarkError(f"{request.name} with {request.query} gave {reply.status} on the "
                             f"CPU: {request.reference.body[:300]!r}")


def make_requests(photo: Image.Image, reference: Server,
                  extra_files: list[Path]) -> tuple[list[Request], list[Request]]:
    """The good and the bad."""
    generator, formats = random.Random(1), reference.status()["formats"]
    files = make_files(photo, reference) | {path.name: path.read_bytes() for path in extra_files}
    files = {name: file for name, file in files.items()
             if "gif" in formats or not name.endswith(".gif")}
    absent = sorted({"webp", "tiff", "avif", "gif"}.difference(formats))
    if absent:
        print(f"Not in this build, and left out: {', '.join(absent)}")
    outputs = [each for each in OUTPUTS if not any(format in each for format in absent)]
    good, bad = good_requests(files, outputs, generator), bad_requests(files, generator)
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(lambda request: consult(reference, request), good + bad))
    return good, bad
