#!/usr/bin/python3
"""Shows that an animation's time grows in step with its frames, and that its memory does not."""

import io
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

from inputs import Case, make_inputs
from operations import Thumbnail
from options import common_parser
from server import Server, measure_each
from workloads import ANIMATIONS

QUERY = "op=thumbnail:320&format=webp"
FEW, MANY = 200, 2000
TIME_BAR, MEMORY_SLACK = 1.2, 16 << 20


def lengthened(film: bytes, frames: int) -> bytes:
    """Its first two frames, in turn."""
    image = Image.open(io.BytesIO(film))
    pair, file = [image.convert("RGB")], io.BytesIO()
    image.seek(1)
    pair.append(image.convert("RGB"))
    pair[0].save(file, "GIF", save_all=True, append_images=pair[1:], duration=40, loop=0)
    opening, control, rest = file.getvalue()[:-1].partition(b"!\xf9\4")
    return opening + (control + rest) * (frames // 2) + b";"


def measure(film: bytes, root: Path, server: Server) -> bool:
    """By source, since an upload's buffer grows in steps and leaves the smaller ones behind."""
    server.process(QUERY, lengthened(film, FEW))
    seconds, peaks = [], []
    for frames in (FEW, MANY):
        size, start = (root / "film").write_bytes(lengthened(film, frames)), time.monotonic()
        result = server.process(f"{QUERY}&source=local:///film", b"")[0]
        seconds.append(time.monotonic() - start)
        peaks.append(server.host_bytes() - size - len(result))
        print(f"  {frames} frames: {seconds[-1]:.2f} s, and {peaks[-1] >> 20} MiB beside the file "
              "and its result", flush=True)
    passed = (seconds[1] / seconds[0] <= TIME_BAR * MANY / FEW
              and peaks[1] - peaks[0] <= MEMORY_SLACK)
    print(f"  {'PASS' if passed else 'FAIL'}: {seconds[1] / seconds[0]:.1f} times as long")
    return passed


def main() -> int:
    arguments = common_parser(__doc__, backend="auto").parse_args()
    case = Case(arguments.photos[0], ANIMATIONS[1], Thumbnail(320))
    make_inputs([case])
    with tempfile.TemporaryDirectory() as root:
        passed = measure_each(
            ["--backend", arguments.backend, f"--source-root={root}", "--max-source=256M",
             *arguments.flags], {"frames": lambda server: measure(case.body(), Path(root), server)})
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
