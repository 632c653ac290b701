"""What surrounds the soak's daemons: their settings, their sources' origin and a broker."""

import functools
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from PIL import Image

from delivery import SIGNING_FLAGS
from queue_cost import run_broker
from server import BenchmarkError

SETTINGS = """source-root = .
destination-root = results
imgproxy-auto-formats = webp,avif
[watermarks]
logo = logo.png
imgproxy = logo.png
[presets]
soft = op=blur:1&format=jpeg
[imgproxy-presets]
card = rs:fill:240:160/sh:0.5
"""


@dataclass
class Site:
    folder: Path  # holds the sources, which the origin serves too
    origin: str
    broker: str | None

    @property
    def results(self) -> Path:
        return self.folder / "results"

    def flags(self) -> list[str]:
        return [f"--config={self.folder / 'prismd.conf'}", f"--allow-source={self.origin}",
                *SIGNING_FLAGS]


class Visit(SimpleHTTPRequestHandler):
    """It closes each connection, so that the daemon has no reason to keep a descriptor."""

    def handle(self) -> None:
        try:
            super().handle()
        except ConnectionError:
            pass  # The daemon drops the fetch of a request that was abandoned.

    def log_message(self, format: str, *arguments: object) -> None:
        pass


class Origin(ThreadingHTTPServer):
    request_queue_size = 1024


@contextmanager
def run_origin(folder: Path) -> Iterator[str]:
    with Origin(("127.0.0.1", 0), functools.partial(Visit, directory=str(folder))) as origin:
        threading.Thread(target=origin.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{origin.server_port}"
        finally:
            origin.shutdown()


@contextmanager
def open_site() -> Iterator[Site]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        site = Site(folder, stack.enter_context(run_origin(folder)), None)
        site.results.mkdir()
        Image.new("RGBA", (12, 8), "#ff800080").save(folder / "logo.png")
        (folder / "prismd.conf").write_text(SETTINGS)
        try:
            site.broker = f"127.0.0.1:{stack.enter_context(run_broker(folder / 'broker')).port}"
        except BenchmarkError as error:
            print(f"NOTE: durable jobs are left out, because {error}.")
        yield site
