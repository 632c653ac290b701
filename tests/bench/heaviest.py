#!/usr/bin/python3
"""Checks that each operation and encoder keeps to the launch budget at its costliest."""

import argparse
import sys
from pathlib import Path

import cv2
import numpy as np

from server import MANUAL_SETTINGS, BenchmarkError, Server, serve
from traffic import stages_of

FILTERS = Path(__file__).parents[2] / "conf/filters.d"

# Small files, enlarged by prismd, keep the time in the kernels rather than in libpng.
FILE_SIDE = 1024
DENSE_KERNEL = "/".join(",".join(map(str, row))
                        for row in np.random.default_rng(0).integers(1, 10, (127, 127)))
HEAVIEST = [
    "blur:300", "box:500", "sharpen:300:100", f"convolve:{DENSE_KERNEL}:sum", "edges", "emboss",
    "motion:127:45", "median:3", "median:7", "median:20", "median:50", "erode:500", "dilate:500",
    "open:500", "close:500", "bilateral:16:1", "bilateral:16:255", "resize:1:1:fill",
    "resize:65500:1000:fill:linear=true", "thumbnail:1", "crop:100:100:gravity=smart", "pad:2000",
    "trim", "rotate:45", "flip", "pixelate:2", "pixelate:1000", "grayscale",
    "&op=".join(["adjust:1.1:1.2:1.3:20:1.2"] * 31), "matrix:1,2,-2,9/2,-2,1,9/-2,1,2,9", "invert",
    "equalize", "autocontrast", "clahe:1", "clahe:32", "threshold:otsu", "flatten",
    "watermark:logo:scale=1", "watermark:logo:tile=true", "dog:100:200", "laplace:200",
    "canny:0:900:0", "canny:1:2:300", "erode:100:shape=disc", "dilate:500:shape=cross",
    "tophat:100:shape=disc", "blackhat:500", "gradient:500", "binarize:sauvola:500",
    "binarize:gaussian:500", "denoise:255:12", "guided:500", "deconvolve:50:2", "deconvolve:3:9",
    f"deconvolve:iterations=1:kernel={DENSE_KERNEL}", "levels:9:99", "autocontrast:1", "deskew",
    "centercrop:1:1",
    "perspective:0,0,9,0,9,9,0,9:4000:4000", "perspective:4095,0,4095,4095,0,4095,0,0",
    "combine:flat:flatfield", "round:max", "text:Hg:size=2000:tile=true:background=0008",
]
ON_FLOATS = ["blur:300", f"convolve:{DENSE_KERNEL}:sum", "median:2", "median:16", "erode:500",
             "resize:1:1:fill", "rotate:45", "autocontrast:1"]
SITE_FILTERS = ["kuwahara:16", "vignette"]
BOUNDARY = b"between-the-two-files"
CHEAP_OUTPUT = "format=jpeg&quality=5"
HEAVIEST_OUTPUTS = ["format=webp&quality=100", "format=jpeg&quality=100&progressive=true&effort=2",
                    # At full contrast, noise would be handed back as a graphic.
                    "op=adjust:1:0.4&format=avif&quality=99&subsampling=444"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("budget", nargs="?", type=float, default=2,
                        help="max-launch-ms (default: 2)")
    parser.add_argument("--backend", default="cuda", help="default: %(default)s")
    parser.add_argument("--side", type=int, default=4096, help="in pixels (default: %(default)s)")
    return parser.parse_args()


def make_files() -> dict[str, bytes]:
    random = np.random.default_rng(0)
    images = {
        "8-bit noise": random.integers(0, 1 << 8, (FILE_SIDE, FILE_SIDE, 3), np.uint8),
        "8-bit flat": np.full((FILE_SIDE, FILE_SIDE, 3), 200, np.uint8),
        "16-bit RGBA noise": random.integers(0, 1 << 16, (FILE_SIDE, FILE_SIDE, 4), np.uint16),
        "16-bit RGBA flat": np.full((FILE_SIDE, FILE_SIDE, 4), 50_000, np.uint16),
    }
    stored = [cv2.IMWRITE_PNG_COMPRESSION, 0]
    return {name: cv2.imencode(".png", image, stored)[1].tobytes()
            for name, image in images.items()}


def spiral(side: int) -> np.ndarray:
    """One faint line that winds inwards from a bright end, so that all its edges hang on that."""
    image = np.zeros((side, side), np.uint8)
    for turn, edge in enumerate(range(4, side // 2 - 8, 8)):
        far = side - edge
        corners = [(edge - 8 * (turn > 0), edge), (far, edge), (far, far), (edge, far),
                   (edge, edge + 8)]
        cv2.polylines(image, [np.array(corners)], False, (40,), 3)
    image[:8, :100] = (image[:8, :100] * np.linspace(6, 1, 100)).round()
    return image


def follow_spiral(server: Server, side: int) -> None:
    image = spiral(side)
    reply = server.process("op=canny:50:600:0", cv2.imencode(".png", image)[1].tobytes())[0]
    expected = cv2.Canny(image, 50, 600, L2gradient=True)
    if np.count_nonzero(expected) < side * side / 8 or not np.array_equal(
            cv2.imdecode(np.frombuffer(reply, np.uint8), 0), expected):
        raise BenchmarkError("canny lost the spiral")
    print(f"canny on a spiral of {np.count_nonzero(expected):,} edge pixels",
          f"{server.status()['longest_launch_ms']:9.2f}", flush=True)


def name_of(call: str) -> str:
    return call.partition(":")[0]


def calls_for(server: Server) -> list[str]:
    calls = HEAVIEST + (SITE_FILTERS if server.status()["backend"] == "cuda" else [])
    if missing := server.operation_names() - set(map(name_of, HEAVIEST + SITE_FILTERS)):
        raise BenchmarkError(f"add {', '.join(sorted(missing))} to HEAVIEST")
    return calls


def as_form(file: bytes) -> bytes:
    """The file as the image and as its flat field."""
    return b"".join(b"--" + BOUNDARY + b"\r\nContent-Disposition: form-data; name=%s; filename=a"
                    b"\r\n\r\n%s\r\n" % (name, file)
                    for name in (b"image", b"flat")) + b"--" + BOUNDARY + b"--"


def stage_ms(server: Server, file: bytes, call: str, stage: str, side: int) -> float:
    connection = server.connect()
    target = (f"/v1/process?op=resize:{side}&op={call}&{CHEAP_OUTPUT}" if stage == "filter"
              else f"/v1/process?{call}")
    headers = {"Connection": "close"}
    if name_of(call) == "combine":
        # Nothing enlarges a second image.
        target, file = f"/v1/process?op={call}&{CHEAP_OUTPUT}", as_form(file)
        headers["Content-Type"] = f"multipart/form-data; boundary={BOUNDARY.decode()}"
    connection.request("POST", target, file, headers)
    reply = connection.getresponse()
    body = reply.read()
    if reply.status != 200:
        raise BenchmarkError(f"{call:.40} failed: {body.decode()}")
    stages = stages_of(reply.headers["Server-Timing"])
    return stages.get(f"{stage} gpu", 0) + stages.get(f"{stage} cpu", 0)


def longest_launch_ms(arguments: argparse.Namespace) -> float:
    files = make_files()
    with serve([f"--backend={arguments.backend}", f"--max-launch-ms={arguments.budget:g}",
                f"--config={MANUAL_SETTINGS}", f"--filters-dir={FILTERS}"]) as server:
        print(f"{server.device_name()}; milliseconds on {', '.join(files)}; "
              "and the longest launch so far")
        follow_spiral(server, arguments.side)
        for stage, call in ([("filter", call) for call in calls_for(server)]
                            + [("filter", f"laplace&op={call}&op=levels:0:9") for call in ON_FLOATS]
                            + [("encode", output) for output in HEAVIEST_OUTPUTS]):
            times = [stage_ms(server, file, call, stage, arguments.side) for file in files.values()]
            status = server.status()
            print(f"{call:34.32}", *(f"{time:9.2f}" for time in times),
                  f"{status['longest_launch_ms']:9.2f}", flush=True)
    if status["cpu_fallbacks"]:
        raise BenchmarkError("a job fell back to the CPU: lower --side")
    return float(status["longest_launch_ms"])


def main() -> int:
    arguments = parse_arguments()
    try:
        longest = longest_launch_ms(arguments)
    except (BenchmarkError, OSError) as error:
        print(f"FAILED: {error}")
        return 1
    passed = longest <= arguments.budget
    print(f"{'PASS' if passed else 'FAIL'}: longest launch {longest:.2f} ms, "
          f"budget {arguments.budget:g} ms")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
