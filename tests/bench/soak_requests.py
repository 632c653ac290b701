"""The requests of the soak, each with what an idle daemon on the CPU answers to it."""

import io
import itertools
import json
import random
import tarfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from urllib.parse import quote

from delivery import signature_of
from inputs import BROWSER_ACCEPT
from server import BenchmarkError, Server
from soak_files import File
from soak_replies import Reply, exchange
from soak_site import Site
from workloads import CORES

# These add to each operation's own example, with arguments that take other kernels.
MORE_OPERATIONS = [
    "blur:20", "box:9", "median:1", "median:3", "median:8", "close:20", "bilateral:2", "resize:300",
    "resize:224:224:cover", "resize:150:linear=true", "thumbnail:128", "rotate:90",
    "binarize:mean:15", "round:max", "text:Draft:tile=true:opacity=0.3",
]
OUTPUTS = {
    "jpeg": "format=jpeg",
    "jpeg 444": "format=jpeg&quality=100&subsampling=444",
    "jpeg optimised": "format=jpeg&optimize=true&effort=2",
    "jpeg progressive": "format=jpeg&progressive=true&metadata=keep",
    "jpeg of a preset": "preset=soft",
    "png": "format=png",
    "png with a palette": "format=png&colors=64&page=0",
    "webp": "format=webp",
    "webp lossless": "format=webp&lossless=true",
    "gif": "format=gif",
    "tiff": "format=tiff",
    "tiff of floats": "format=tiff&depth=float",
    "npy": "format=npy&dtype=float16&layout=chw",
    "avif": "op=thumbnail:200&format=avif",
    "jxl": "op=thumbnail:200&format=jxl",
}
# Only a few files get the rare outputs, since some are slow and others need a size that fits.
PHOTOGRAPHS = ["500x375.jpeg", "641x479.png", "alpha.png", "animated.gif"]
RARE_OUTPUTS = {
    "jpeg within max_bytes": "format=jpeg&max_bytes=6000",
    "webp within max_bytes": "format=webp&max_bytes=30000",
    "png interlaced": "format=png&progressive=true",
    "avif 444": "format=avif&subsampling=444&effort=2",
    "avif lossless": "op=thumbnail:96&format=avif&lossless=true",
    "jxl lossless": "format=jxl&lossless=true",
}
FLOAT_OPERATIONS = ["blur:2&op=laplace", "median:2", "tophat:5:shape=disc", "guided:4:0.01",
                    "deconvolve:1.5:5", "resize:150&op=rotate:17", "dog:1:3"]
FRAME_FORMATS = ["gif", "webp", "png", "tiff", "npy"]
# Some of these decide once for all the frames, and some make them transparent.
FRAME_OPERATIONS = ["thumbnail:120", "crop:90:90:gravity=smart", "equalize", "round:30", "blur:2",
                    "rotate:17:00000000", "watermark:logo"]
SECOND_IMAGE_OPERATIONS = ["combine:other:difference", "combine:other:flatfield",
                           "watermark:other:southeast:0.8:0.4"]
RENDITIONS = {"jpeg": "op=thumbnail:300", "webp": "op=thumbnail:160", "avif": "op=thumbnail:80",
              "png": "op=thumbnail:48:48:cover"}
MEASURES = "phash,sharpness,colors,blurhash,thumbhash,stats"
IMGPROXY_OPTIONS = ["rs:fit:200:200", "rs:fill:180:170/g:sm/q:70", "pr:card/f:png",
                    "w:150/bl:2/pd:8/bg:204080/f:jpg", "t:10/rot:90/h:120/wm:0.5:soea"]
IMAGINARY_CALLS = [
    "fit?width=200&height=200&type=jpeg", "smartcrop?width=90&height=60&type=png",
    "resize?width=120&colorspace=bw&type=jpeg", "info?", "thumbnail?width=100",
    "pipeline?operations=" + quote(json.dumps([
        {"operation": "autorotate"}, {"operation": "fit", "params": {"width": 99, "height": 99}},
        {"operation": "blur", "params": {"sigma": 2, "type": "jpeg"}}])),
]
PAGES = ["/", "/healthz", "/health", "/readyz", "/v1/ops", "/openapi.json"]
BAD_PIPELINES = ["op=blurr:2", "op=blur:-1", "op=median:51", "op=resize", "quality=0", "format=bmp",
                 "preset=absent", "op=watermark:absent", "pipeline=%7B", "op=convolve:1,2/3",
                 "op=combine:absent:add"]
LARGE_PIXELS = 1 << 20


@dataclass
class Request:
    """It is a POST of its file, or a GET if it has none."""

    route: str
    query: str = ""
    file: File | None = None
    second: File | None = None  # which the query calls "other"
    headers: dict[str, str] = field(default_factory=dict)
    output: str | None = None  # its name in the report
    statuses: tuple[int, ...] = (200,)  # one of which the CPU must give
    any_on_gpu: bool = False  # of those statuses, with any picture
    reference: Reply | None = None
    first: list[bytes] | None = None  # the parts of the soak's first reply, once they are checked

    def __str__(self) -> str:
        return self.target() + (f" with {self.file.name}" if self.file else "")

    def keys(self) -> str:
        return self.query + (f"&with.other=local:///{self.second.name}" if self.second else "")

    def target(self) -> str:
        return f"{self.route}?{self.keys()}" if self.query else self.route


def tar_of(members: dict[str, bytes]) -> bytes:
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


def process(file: File, query: str, output: str | None = None) -> Request:
    """Adds what the file needs to suit any operation and result, and to be quick."""
    if file.info["depth"] == 32:
        query = f"op=autocontrast&{query}"
    if file.info["width"] * file.info["height"] > LARGE_PIXELS:
        query = f"op=thumbnail:640&{query}"
    if (file.info["format"] in ("tiff", "npy") and file.info["frames"] > 1
            and not any(key in query for key in ("format=tiff", "format=npy", "page="))):
        query += "&page=1"
    return Request("/v1/process", query, file, output=output)


def can_draw_text(reference: Server, file: File) -> bool:
    try:
        reference.process("op=text:A", file.content)
    except BenchmarkError as error:
        print(f"NOTE: text is left out, because the reference answers {error}.")
        return False
    return True


class Menu:
    """Makes the requests that the build can answer."""

    def __init__(self, files: dict[str, File], reference: Server, site: Site) -> None:
        self.files, self.site, self.random = files, site, random.Random(1)
        self.small = files["33x17.png"]
        self.draws_text = can_draw_text(reference, self.small)
        status = reference.status()
        self.formats = status["formats"]
        self.has_network: bool = status["sources"]["network"]
        examples = [each["example"] for each in reference.get("/v1/ops")["ops"]]
        # combine needs a second image of the same size, so it has requests of its own.
        calls = [each for each in examples + MORE_OPERATIONS if not each.startswith("combine")]
        self.operations = [each for each in calls if not each.startswith("text")]
        # A text is refused if the picture has no room for it.
        self.operations += [f"resize:240:160:cover&op={each}" for each in calls
                            if each.startswith("text") and self.draws_text]

    def written(self, outputs: dict[str, str]) -> list[tuple[str, str]]:
        return [each for each in outputs.items() if each[0].split()[0] in self.formats]

    def sources(self, name: str) -> list[str]:
        return [f"local:///{name}"] + [f"{self.site.origin}/{name}"] * self.has_network

    def source(self, name: str) -> str:
        return self.random.choice(self.sources(name))

    def pairs(self) -> Iterator[Request]:
        """Every file meets every output, and every operation is used in ever different company."""
        pairs = list(itertools.product(self.files.values(), self.written(OUTPUTS)))
        self.random.shuffle(pairs)
        for (file, (output, keys)), operation in zip(pairs, itertools.cycle(self.operations)):
            chain = [operation, *self.random.sample(self.operations, self.random.randrange(2))]
            yield process(file, "".join(f"op={each}&" for each in chain) + keys, output)

    def rarities(self) -> Iterator[Request]:
        for name, (output, keys) in itertools.product(PHOTOGRAPHS, self.written(RARE_OUTPUTS)):
            yield process(self.files[name], f"op=thumbnail:200&{keys}", output)
        floats = [file for file in self.files.values() if file.info["depth"] == 32]
        for file, operations in itertools.product(floats, FLOAT_OPERATIONS):
            yield Request("/v1/process", f"op={operations}", file)

    def frames(self) -> Iterator[Request]:
        """Few of the pairs keep their frames, which take the most paths through the engine."""
        films = [file for file in self.files.values() if file.info["frames"] > 1]
        formats = [each for each in FRAME_FORMATS if each in self.formats]
        for file, format in itertools.product(films, formats):
            for operation in self.random.sample(FRAME_OPERATIONS, 2):
                yield process(file, f"op={operation}&format={format}")

    def second_images(self) -> Iterator[Request]:
        for main, other in [("200x300.jpeg", "200x300.png"), ("alpha.png", "progressive.jpeg"),
                            ("641x479.png", "641x479.webp"), ("500x375.jpeg", "opaque.avif")]:
            for operation in SECOND_IMAGE_OPERATIONS if other in self.files else []:
                yield Request("/v1/process", f"op={operation}", self.files[main], self.files[other])
        yield Request("/v1/process", "op=watermark:other:scale=0.3", self.files["animated.gif"],
                      self.files["alpha.png"])

    def renditions(self) -> Iterator[Request]:
        queries = {name: f"{query}&format={name}" for name, query in self.written(RENDITIONS)}
        for file in self.files.values():
            yield process(file, "pipeline=" + quote(json.dumps({"renditions": queries})),
                          "renditions")

    def negotiated(self) -> Iterator[Request]:
        for file in self.files.values():
            request = process(file, "op=thumbnail:300&format=auto", "auto")
            request.headers["Accept"] = BROWSER_ACCEPT
            yield request

    def infos(self) -> Iterator[Request]:
        for file, query in itertools.product(self.files.values(), ["", f"measure={MEASURES}"]):
            yield Request("/v1/info", query, file)

    def pictures(self) -> list[File]:
        """Other servers' URLs cannot say what is black and white in floats."""
        return [file for file in self.files.values() if file.info["depth"] != 32]

    def imgproxy(self) -> Iterator[Request]:
        options = itertools.cycle(IMGPROXY_OPTIONS)
        for file, accept in itertools.product(self.pictures(), ["*/*", BROWSER_ACCEPT]):
            path = f"/{next(options)}/plain/{self.source(file.name)}"
            yield Request(f"/imgproxy/{signature_of(path)}{path}", headers={"Accept": accept})

    def imaginary(self) -> Iterator[Request]:
        marks = ["watermark?text=Soak&type=jpeg"] if self.draws_text else []
        calls = itertools.cycle(IMAGINARY_CALLS + marks)
        for file, uploads in itertools.product(self.pictures(), [True, False]):
            route, _, query = f"/imaginary/{next(calls)}".partition("?")
            yield (Request(route, query, file) if uploads else
                   Request(route, f"url={quote(self.source(file.name))}&{query}"))

    def others(self) -> Iterator[Request]:
        yield from map(Request, PAGES)
        yield Request("/v1/pipeline", "preset=soft", File("JSON", b'{"ops": ["flip"]}'))
        shard = tar_of({name: file.content for name, file in self.files.items()
                        if name.endswith(".jpeg")})
        yield Request("/v1/batch", f"measure={MEASURES}&results=false", File("a tar", shard))

    def bad(self) -> Iterator[Request]:
        def upload(query: str, name: str, content: bytes, *statuses: int) -> Request:
            return Request("/v1/process", query, File(name, content), statuses=statuses)

        for query in BAD_PIPELINES:
            yield upload(query, "a picture", self.small.content, 400)
        yield upload("op=flip", "text", b"no picture" * 99, 415)
        yield upload("op=resize:60000:60000:fill", "a picture", self.small.content, 413)
        for name, file in self.files.items():
            content, half = file.content, len(file.content) // 2
            yield upload("op=blur:1", f"half of {name}", content[:half], 422)
            # Without a checksum, this may be just another picture.
            scratched = content[:half] + self.random.randbytes(16) + content[half + 16:]
            request = upload("format=jpeg", f"scratched {name}", scratched, 200, 422)
            # The GPU's video decoders hide damage in their own way.
            request.any_on_gpu = file.info["format"] in ("webp", "heic")
            yield request
        for source in self.sources("absent.jpeg"):
            yield Request("/v1/process", f"source={quote(source)}", statuses=(404,))
        yield Request("/v1/process", "source=local:///33x17.png&signature=wrong", statuses=(403,))
        yield Request("/imgproxy/wrong/plain/local:///33x17.png", statuses=(403,))
        yield Request("/imaginary/fit", "width=9", self.small, statuses=(400,))
        yield Request("/nowhere", statuses=(404,))


def consult(reference: Server, request: Request) -> None:
    request.reference = exchange(reference, request.target(),
                                 request.file.content if request.file else None, request.headers)
    request.reference.require(f"on the CPU, {request}", *request.statuses)


def make_requests(menu: Menu, reference: Server) -> dict[str, list[Request]]:
    """By their kind."""
    kinds = {"plain": [*menu.pairs(), *menu.rarities()], "frames": [*menu.frames()],
             "second image": [*menu.second_images()], "renditions": [*menu.renditions()],
             "auto": [*menu.negotiated()], "info": [*menu.infos()], "imgproxy": [*menu.imgproxy()],
             "imaginary": [*menu.imaginary()], "other route": [*menu.others()],
             "bad": [*menu.bad()]}
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(lambda each: consult(reference, each), itertools.chain(*kinds.values())))
    return kinds
