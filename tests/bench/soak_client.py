"""One client of the soak, which behaves well or badly by lot and checks what it reads."""

import functools
import io
import itertools
import json
import random
import socket
import struct
import threading
import time
import uuid
from collections import Counter, deque
from collections.abc import Callable, Iterable
from contextlib import closing
from urllib.parse import quote

import numpy as np
from PIL import Image

from cards import title_of
from delivery import signature_of
from server import POLL_SECONDS, BenchmarkError, Server
from soak_coverage import Coverage
from soak_files import File, format_of, saved
from soak_replies import Judge, Reply, ask
from soak_requests import Menu, Request, tar_of

TIMEOUT_SECONDS = 90
UNREAD_REPLIES = 2  # that one client leaves waiting at a time
LARGE_REPLY = "op=resize:1600:1200:fill&format=npy"  # more than the sockets' buffers hold
BOUNDARY = "soak-boundary-4f1c9a7e"
KIND_WEIGHTS = {"plain": 30, "frames": 4, "second image": 2, "renditions": 3, "auto": 3, "info": 4,
                "imgproxy": 5, "imaginary": 5, "other route": 2, "bad": 14}
# These ask for /v1/process with no header, so every way in gives the same results for them.
PIPELINES = ("plain", "frames", "second image", "renditions")


class Decks:
    """Deals each kind of request in turn to all clients, so that none is left out by chance."""

    def __init__(self, kinds: dict[str, list[Request]]) -> None:
        self.random = random.Random(1)
        self.cycles = {kind: itertools.cycle(self.random.sample(requests, len(requests)))
                       for kind, requests in kinds.items()}
        self.kinds = kinds

    def deal(self, kind: str) -> Request:
        return next(self.cycles[kind])

    def pick(self, *kinds: str) -> Request:
        """For the other ways in. It takes no turn from a deck."""
        kind, = self.random.choices(kinds, [KIND_WEIGHTS[each] for each in kinds])
        return self.random.choice(self.kinds[kind])


def form_of(files: dict[str, bytes]) -> bytes:
    head = '--{0}\r\nContent-Disposition: form-data; name="{1}"; filename="{1}"\r\n\r\n'
    parts = (head.format(BOUNDARY, name).encode() + file + b"\r\n" for name, file in files.items())
    return b"".join(parts) + f"--{BOUNDARY}--\r\n".encode()


def file_of(request: Request) -> File:
    assert request.file
    return request.file


class Client:
    def __init__(self, server: Server, seed: int, menu: Menu, decks: Decks, judge: Judge,
                 picture: Image.Image) -> None:
        self.server, self.menu, self.decks, self.judge = server, menu, decks, judge
        self.picture = picture
        self.picture_file = File("a picture", saved(picture, "png", compress_level=1))
        self.random = random.Random(seed)
        self.connection = server.connect()
        self.connection.timeout = TIMEOUT_SECONDS
        self.unread: deque[socket.socket] = deque()
        self.done: Counter[str] = Counter()
        self.coverage = Coverage()
        self.faults: list[str] = []

    def check_parts(self, request: Request, parts: list[bytes]) -> None:
        """The first results must be as good as the reference's, and later ones equal to them."""
        assert request.reference
        expected, negotiated = request.reference.parts, "Accept" in request.headers
        if request.first is None and len(parts) == len(expected) and all(
                self.judge.accepts(*pair, negotiated) for pair in zip(parts, expected)):
            request.first = parts
        if parts != request.first:
            other = "the reference's" if request.first is None else "an earlier one"
            raise BenchmarkError(f"the result of {request} differs from {other}")

    def check(self, request: Request, reply: Reply, way: str) -> None:
        assert request.reference
        if request.any_on_gpu and self.judge.on_gpu:
            reply.require(str(request), *request.statuses)
            return
        reply.require(f"{request} by {way}", request.reference.status)
        if reply.facts() != request.reference.facts():
            raise BenchmarkError(f"{request} gave {reply.facts()}, not {request.reference.facts()}")
        self.check_parts(request, reply.parts)
        self.coverage.add(request, reply, way)

    def post(self, request: Request) -> tuple[Reply, str]:
        """As a plain body, a form or chunks. It also returns which."""
        content, target, headers = file_of(request).content, request.target(), request.headers
        body: bytes | Iterable[bytes] = content
        way = self.random.choice(["form", "chunks", "upload", "upload"])
        if way == "form" and request.route not in ("/v1/batch", "/v1/pipeline"):
            second = {"other": request.second.content} if request.second else {}
            body, target = form_of({"file": content} | second), f"{request.route}?{request.query}"
            headers = headers | {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}
        elif way == "chunks":
            step = self.random.randrange(4000, 100_000)
            body = (content[start:start + step] for start in range(0, len(content), step))
        else:
            way = "upload"
        return ask(self.connection, target, body, headers), way

    def send(self, kind: str) -> None:
        request = self.decks.deal(kind)
        if request.file:
            self.check(request, *self.post(request))
        else:
            reply = ask(self.connection, request.target(), None, request.headers)
            self.check(request, reply, "GET")

    def send_by_source(self) -> None:
        """Some URLs are signed, and some are asked for again as a cache would."""
        request = self.decks.pick(*PIPELINES, "auto", "info")
        source = self.random.choice(self.menu.sources(file_of(request).name))
        target = f"{request.route}?source={quote(source)}&{request.keys()}".rstrip("&")
        way = f"{source.partition(':')[0]} source"
        if self.random.randrange(3) == 0:
            target += "&expires=4000000000"
            target, way = f"{target}&signature={signature_of(target)}", "signed URL"
        reply = ask(self.connection, target, None, request.headers)
        self.check(request, reply, way)
        if self.random.randrange(4) == 0:
            headers = request.headers | {"If-None-Match": reply.headers["ETag"]}
            ask(self.connection, target, None, headers).require(f"revalidating {target}", 304)
            self.coverage.ways["revalidation"] += 1

    def send_new_size(self) -> None:
        """These fill the cache of resampling weights, and then turn it over."""
        long, short = self.random.randrange(1, 3000), self.random.randrange(1, 60)
        size = self.random.choice([(long, short), (short, long)])
        query = f"op=resize:{size[0]}:{size[1]}:fill&format=npy"
        reply = self.post(Request("/v1/process", query, self.picture_file))[0].require(query, 200)
        expected = np.asarray(self.picture.resize(size, Image.Resampling.LANCZOS), np.int16)
        if np.abs(np.load(io.BytesIO(reply.parts[0])) - expected).max() > 1:
            raise BenchmarkError(f"the result of {query} differs from Pillow's")

    def send_new_text(self) -> None:
        """A text that has been drawn before comes from a cache, and needs no process."""
        query = f"op=text:{quote(title_of(self.random.getrandbits(32)))}:size=30&format=jpeg"
        reply = self.post(Request("/v1/process", query, self.picture_file))[0].require(query, 200)
        if reply.parts[0] != self.judge.reference.process(query, self.picture_file.content)[0]:
            raise BenchmarkError(f"the result of {query} differs from the reference's")
        self.coverage.texts += 1

    def send_batch(self) -> None:
        request = self.decks.pick(*PIPELINES)
        file = file_of(request)
        members = {f"first.{format_of(file.name)}": file.content, "bad.jpg": b"no picture",
                   f"second.{format_of(file.name)}": file.content}
        kind = self.random.choice(["application/x-tar", "application/zip"])
        # An array is processed only if its extension is named.
        reply = ask(self.connection, f"/v1/batch?{request.keys()}&include=*&include=*.npy",
                    tar_of(members), {"Accept": kind})
        *results, manifest = reply.require(f"a batch of {request}", 200).parts
        statuses = [item["status"] for item in json.loads(manifest)["items"]]
        if statuses != [200, 415, 200]:
            raise BenchmarkError(f"a batch of {request} gave {statuses}")
        self.check_parts(request, results[:len(results) // 2])
        self.check_parts(request, results[len(results) // 2:])
        self.coverage.ways["batch"] += 1

    def send_job(self) -> None:
        request, name = self.decks.pick(*PIPELINES), uuid.uuid4().hex
        job = {"id": name, "source": self.random.choice(self.menu.sources(file_of(request).name)),
               "pipeline": request.keys(), "destination": f"local:///{name}.*"}
        reply = ask(self.connection, "/v1/jobs", json.dumps(job).encode())
        state = json.loads(reply.require(f"a job of {request}", 202).parts[0])
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while state["state"] in ("queued", "running") and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
            state = json.loads(ask(self.connection, f"/v1/jobs/{name}").require(name, 200).parts[0])
        if state["state"] != "done":
            raise BenchmarkError(f"a job of {request} ended as {state}")
        paths = [self.menu.site.results / output["destination"].removeprefix("local:///")
                 for output in state["outputs"]]
        self.check_parts(request, [path.read_bytes() for path in paths])
        for path in paths:
            path.unlink()
        self.coverage.ways["job"] += 1

    def upload(self, target: str, file: bytes, share: float = 1) -> socket.socket:
        head = f"POST {target} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(file)}\r\n\r\n"
        message = head.encode() + file
        line = socket.create_connection(("127.0.0.1", self.server.port), TIMEOUT_SECONDS)
        line.sendall(message[:int(len(message) * share)])
        return line

    def leave_batch(self) -> None:
        tar = tar_of({f"{number}.png": self.picture_file.content for number in range(4)})
        with self.upload(f"/v1/batch?{LARGE_REPLY}", tar) as line:
            line.recv(1)

    def cut_upload(self) -> None:
        request = self.decks.pick("plain", "info")
        self.upload(request.target(), file_of(request).content, self.random.random()).close()

    def reset_while_waiting(self) -> None:
        """The longer waits end in the middle of a sandboxed codec's work, or of an animation."""
        request = self.decks.pick(*PIPELINES, "info")
        with self.upload(request.target(), file_of(request).content) as line:
            time.sleep(self.random.uniform(0, self.random.choice([0.003, 0.03])))
            line.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    def never_read(self) -> None:
        self.unread.append(self.upload(f"/v1/process?{LARGE_REPLY}", self.picture_file.content))
        if len(self.unread) > UNREAD_REPLIES:
            self.unread.popleft().close()

    def run(self, stop: threading.Event) -> None:
        actions: dict[str, tuple[Callable[[], None], int]] = {
            kind: (functools.partial(self.send, kind), weight)
            for kind, weight in KIND_WEIGHTS.items()}
        actions |= {"by source": (self.send_by_source, 12), "new size": (self.send_new_size, 8),
                    "new text": (self.send_new_text, 3 if self.menu.draws_text else 0),
                    "batch": (self.send_batch, 3),
                    "job": (self.send_job, 3 if self.menu.site.broker else 0),
                    "left batch": (self.leave_batch, 1), "cut upload": (self.cut_upload, 4),
                    "reset": (self.reset_while_waiting, 5), "never read": (self.never_read, 1)}
        names, weights = list(actions), [weight for _, weight in actions.values()]
        with closing(self.connection):
            while not stop.is_set():
                name, = self.random.choices(names, weights)
                try:
                    actions[name][0]()
                except Exception as error:
                    self.faults.append(f"{name}: {error!r}")
                    self.connection.close()
                self.done[name] += 1
        for line in self.unread:
            line.close()
