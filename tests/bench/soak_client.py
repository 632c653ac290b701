"""One client of the soak, which behaves well or badly by lot and checks what it reads."""

import io
import json
import random
import socket
import struct
import tarfile
import threading
import time
from collections import Counter, deque
from contextlib import closing
from urllib.parse import quote

import numpy as np
from PIL import Image

from check import distance, on_white
from server import BenchmarkError, Server
from soak_requests import Reply, Request, saved

TIMEOUT_SECONDS = 90
LOSSY_LEVELS = 8  # between two encoders, on average
UNREAD_REPLIES = 2  # that one client leaves waiting at a time
LARGE_REPLY = "op=resize:1600:1200:fill&format=npy"  # more than the sockets' buffers hold
BOUNDARY = "soak-boundary-4f1c9a7e"


def same_picture(first: bytes, second: bytes) -> bool:
    """Each back end compresses PNG and lossy WebP in its own way."""
    if first == second or not first.startswith((b"\x89PNG", b"RIFF")):
        return first == second
    one, other = (Image.open(io.BytesIO(file)) for file in (first, second))
    if (one.mode, one.size) != (other.mode, other.size):
        return False
    if one.format == "PNG" or first[12:16] == b"VP8L":
        return bool(one.tobytes() == other.tobytes())
    return distance(on_white(one), on_white(other)) < LOSSY_LEVELS


def is_right(request: Request, reply: Reply) -> bool:
    assert request.reference
    if reply.status != request.reference.status:
        return False
    if reply.status != 200:
        return bool(json.loads(reply.body)["code"] == json.loads(request.reference.body)["code"])
    if request.first is None and same_picture(reply.body, request.reference.body):
        request.first = reply.body
    return reply.body == request.first


def tar_of(members: dict[str, bytes]) -> bytes:
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


def contents_of(tar: bytes) -> list[bytes]:
    with tarfile.open(fileobj=io.BytesIO(tar)) as archive:
        return [file.read() for member in archive if (file := archive.extractfile(member))]


class Client:
    def __init__(self, server: Server, seed: int, good: list[Request], bad: list[Request],
                 picture: Image.Image) -> None:
        self.server, self.good, self.bad = server, good, bad
        self.picture, self.picture_file = picture, saved(picture, "png", compress_level=1)
        self.random = random.Random(seed)
        self.connection = server.connect()
        self.connection.timeout = TIMEOUT_SECONDS
        self.unread: deque[socket.socket] = deque()
        self.done: Counter[str] = Counter()
        self.faults: list[str] = []

    def post(self, query: str, file: bytes) -> Reply:
        """As a plain body, a form or chunks."""
        target, manner = f"/v1/process?{query}", self.random.randrange(4)
        if manner == 0:
            head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="image"; filename="a"'
            form = f"{head}\r\n\r\n".encode() + file + f"\r\n--{BOUNDARY}--\r\n".encode()
            self.connection.request("POST", target, form,
                                    {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"})
        elif manner == 1:
            step = self.random.randrange(4000, 100_000)
            chunks = (file[start:start + step] for start in range(0, len(file), step))
            self.connection.request("POST", target, chunks)
        else:
            self.connection.request("POST", target, file)
        reply = self.connection.getresponse()
        return Reply(reply.status, reply.read())

    def send_one_of(self, requests: list[Request]) -> None:
        request = self.random.choice(requests)
        reply = self.post(request.query, request.file)
        if not is_right(request, reply):
            raise BenchmarkError(f"wrong reply to {request.name} with {request.query}: "
                                 f"{reply.status} {reply.body[:160]!r}")

    def send_good(self) -> None:
        self.send_one_of(self.good)

    def send_bad(self) -> None:
        self.send_one_of(self.bad)

    def send_by_reference(self) -> None:
        request = self.random.choice(self.good)
        source = quote(f"local:///{request.name}")
        self.connection.request("GET", f"/v1/process?source={source}&{request.query}")
        reply = self.connection.getresponse()
        if not is_right(request, Reply(reply.status, reply.read())):
            raise BenchmarkError(f"wrong reply to {source} with {request.query}: {reply.status}")

    def send_new_size(self) -> None:
        """These fill the cache of resampling weights, and then turn it over."""
        long, short = self.random.randrange(1, 3000), self.random.randrange(1, 60)
        size = self.random.choice([(long, short), (short, long)])
        query = f"op=resize:{size[0]}:{size[1]}:fill&format=npy"
        reply = self.post(query, self.picture_file)
        expected = np.asarray(self.picture.resize(size, Image.Resampling.LANCZOS), np.int16)
        if reply.status != 200 or np.abs(np.load(io.BytesIO(reply.body)) - expected).max() > 1:
            raise BenchmarkError(f"wrong reply to {query}: {reply.status} {reply.body[:160]!r}")

    def send_batch(self) -> None:
        request = self.random.choice(self.good)
        members = {"first": request.file, "bad.jpg": b"no picture", "second": request.file}
        self.connection.request("POST", f"/v1/batch?{request.query}", tar_of(members))
        *results, manifest = contents_of(self.connection.getresponse().read())
        statuses = [item["status"] for item in json.loads(manifest)["items"]]
        rightness = [is_right(request, Reply(200, result)) for result in results]
        if (statuses, rightness) != ([200, 415, 200], [True, True]):
            raise BenchmarkError(f"wrong batch of {request.name} with {request.query}: {statuses}")

    def leave_batch(self) -> None:
        tar = tar_of({f"{number}.png": self.picture_file for number in range(4)})
        with self.upload(LARGE_REPLY, tar, route="batch") as line:
            line.recv(1)

    def upload(self, query: str, file: bytes, share: float = 1,
               route: str = "process") -> socket.socket:
        head = (f"POST /v1/{route}?{query} HTTP/1.1\r\n"
                f"Host: localhost\r\nContent-Length: {len(file)}\r\n\r\n")
        message = head.encode() + file
        line = socket.create_connection(("127.0.0.1", self.server.port), TIMEOUT_SECONDS)
        line.sendall(message[:int(len(message) * share)])
        return line

    def cut_upload(self) -> None:
        request = self.random.choice(self.good)
        self.upload(request.query, request.file, self.random.random()).close()

    def reset_while_waiting(self) -> None:
        request = self.random.choice(self.good)
        with self.upload(request.query, request.file) as line:
            time.sleep(self.random.uniform(0, 0.003))
            line.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    def never_read(self) -> None:
        self.unread.append(self.upload(LARGE_REPLY, self.picture_file))
        if len(self.unread) > UNREAD_REPLIES:
            self.unread.popleft().close()

    def run(self, stop: threading.Event) -> None:
        weights = {self.send_good: 40, self.send_by_reference: 10, self.send_new_size: 15,
                   self.send_bad: 18, self.send_batch: 4, self.leave_batch: 1,
                   self.cut_upload: 5, self.reset_while_waiting: 5, self.never_read: 2}
        with closing(self.connection):
            while not stop.is_set():
                action = self.random.choices(list(weights), list(weights.values()))[0]
                try:
                    action()
                except Exception as error:
                    self.faults.append(f"{action.__name__}: {error!r}")
                    self.connection.close()
                self.done[action.__name__.removeprefix("send_").replace("_", " ")] += 1
        for line in self.unread:
            line.close()
