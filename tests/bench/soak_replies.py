"""Takes the soak's replies apart, and says whether a result is as good as the reference's."""

import email
import http.client
import io
import json
import re
import tarfile
import zipfile
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass

import numpy as np
from PIL import Image

from check import distance, on_white
from server import BenchmarkError, Server

# Two encoders differ by up to 8 levels in fine detail, but by little in the means of small squares.
LOSSY_LEVELS, SQUARE_SIDE = 5, 4
FACTS = ("Image-Width", "Image-Height", "Image-Frames", "Image-Dropped")
PNG_HEADER_BYTES = 26  # as far as the type of colour


@dataclass(frozen=True)
class Reply:
    status: int
    headers: http.client.HTTPMessage
    parts: list[bytes]  # the files in it, or an error's code
    opening: bytes  # of its body, for messages

    def facts(self) -> list[str | None]:
        return [self.headers[name] for name in FACTS]

    def require(self, what: str, *statuses: int) -> "Reply":
        if self.status not in statuses:
            raise BenchmarkError(f"{what} gave {self.status}: {self.opening!r}")
        return self


def parts_of(status: int, headers: http.client.HTTPMessage, body: bytes) -> list[bytes]:
    """It leaves out what differs each time: a request's id, a boundary, a member's date."""
    kind = headers.get_content_type()
    if status >= 400:
        return [json.loads(body)["code"].encode()] if kind == "application/problem+json" else []
    if kind == "multipart/form-data":
        head = f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode()
        payloads = (part.get_payload(decode=True)
                    for part in email.message_from_bytes(head + body).walk())
        return [each for each in payloads if isinstance(each, bytes)]
    if kind == "application/x-tar":
        with tarfile.open(fileobj=io.BytesIO(body)) as tar:
            return [file.read() for member in tar if (file := tar.extractfile(member))]
    if kind == "application/zip":
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            return [archive.read(member) for member in archive.infolist()]
    return [body]


def ask(connection: http.client.HTTPConnection, target: str,
        body: bytes | Iterable[bytes] | None = None,
        headers: dict[str, str] | None = None) -> Reply:
    connection.request("GET" if body is None else "POST", target, body, headers or {})
    reply = connection.getresponse()
    content = reply.read()
    return Reply(reply.status, reply.headers, parts_of(reply.status, reply.headers, content),
                 content[:300 if reply.status >= 400 else 16])


def exchange(server: Server, target: str, body: bytes | None = None,
             headers: dict[str, str] | None = None) -> Reply:
    """On a connection of its own."""
    with closing(server.connect()) as connection:
        return ask(connection, target, body, headers)


def scrape(server: Server) -> str:
    page = exchange(server, "/metrics").require("/metrics", 200).parts[0].decode()
    if "jobs_total" not in page:
        raise BenchmarkError("/metrics is incomplete")
    return page


def metric(page: str, name: str, label: str, having: str = "") -> Counter[str]:
    """Its sums by one label, over the samples whose labels match a pattern. Zeros are kept."""
    sums: Counter[str] = Counter()
    for labels, value in re.findall(rf"^prismd_{name}\{{(.*)\}} (\S+)$", page, re.M):
        key = dict(re.findall(r'(\w+)="([^"]*)"', labels))[label]
        sums[key] += int(float(value)) if re.search(having, labels) else 0
    return sums


def own_encoding(file: bytes) -> str | None:
    """The file's format, if each back end has its own encoder for it."""
    if file.startswith(b"\x89PNG"):
        return "png"
    if file[8:12] == b"WEBP" and b"VP8 " in file:
        return "webp"
    # A lossless AVIF names the identity as its matrix.
    if file[4:12] == b"ftypavif" and file.partition(b"nclx")[2][4:6] != bytes(2):
        return "avif"
    return None


def coarse(frame: np.ndarray) -> Image.Image:
    return on_white(Image.fromarray(frame)).reduce(SQUARE_SIDE)


@dataclass(frozen=True)
class Judge:
    """The reference daemon decodes for it, since Pillow may not read AVIF."""

    reference: Server
    on_gpu: bool

    def decoded(self, file: bytes, keys: str = "") -> np.ndarray:
        return np.asarray(np.load(io.BytesIO(self.reference.process(f"format=npy{keys}", file)[0])))

    def frames(self, file: bytes) -> np.ndarray:
        pixels = self.decoded(file, "&channels=rgba")
        return pixels.reshape(-1, *pixels.shape[-3:])

    def look_alike(self, result: bytes, expected: bytes) -> bool:
        ones, others = self.frames(result), self.frames(expected)
        # Lossy files keep alpha exactly.
        return np.array_equal(ones[..., 3], others[..., 3]) and all(
            distance(coarse(one), coarse(other)) < LOSSY_LEVELS for one, other in zip(ones, others))

    def accepts(self, result: bytes, expected: bytes, negotiated: bool) -> bool:
        if result == expected or not self.on_gpu:
            return result == expected
        formats = own_encoding(result), own_encoding(expected)
        if formats == ("png", "png"):
            return (result[:PNG_HEADER_BYTES] == expected[:PNG_HEADER_BYTES]
                    and np.array_equal(self.decoded(result), self.decoded(expected)))
        # With format=auto, a GPU prefers AVIF for photographs.
        if (formats in (("webp", "webp"), ("avif", "avif"))
                or negotiated and formats == ("avif", "webp")):
            return self.look_alike(result, expected)
        return False
