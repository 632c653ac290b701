#!/usr/bin/python3
"""Prints a Markdown table of prismd's thumbnails a second, by input and by output format."""

import io
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from statistics import fmean

import numpy as np
from PIL import Image

from inputs import SAVE_OPTIONS, Case, make_inputs, store
from operations import Output, Thumbnail
from options import common_parser
from server import BenchmarkError, Refusal, Server, measure_each
from traffic import Load, Sample, places_of, send_load, stages_of
from workloads import CORES, FULL_HD

INPUT_FORMATS = ["jpeg", "png", "webp", "gif", "tiff", "avif"]
OUTPUT_FORMATS = ["jpeg", "png", "webp", "avif", "tiff", "npy"]
ROWS = list(dict.fromkeys([(name, "jpeg") for name in INPUT_FORMATS]
                          + [("jpeg", name) for name in OUTPUT_FORMATS]))

# At the 12 megapixels of `thumb`, the slow decoders would finish too few images in a second.
CUT, OPERATION = FULL_HD, Thumbnail(512)
WARM_UP = 0.25
CHECKED_REPLIES = 3

# A codec so slow that a core finishes fewer images than this is measured for twice as long.
FEWEST_ROUNDS = 6

# In levels. It admits two lossy codecs in a row, but no wrong picture.
TOLERATED_ERROR = 15


def as_jpeg(case: Case) -> Case:
    return replace(case, cut=CUT)


def make_with_daemon(server: Server, case: Case) -> None:
    if not case.path.exists():
        jpeg = as_jpeg(case).path.read_bytes()
        store(case.path, server.process(f"format={case.cut.format}", jpeg)[0])


def pixels_of(server: Server, sample: Sample) -> np.ndarray:
    file, wanted = sample.body, sample.case.output.format
    if wanted == "npy":
        return np.asarray(np.load(io.BytesIO(file)))
    if f"image/{wanted}" not in sample.head:
        raise BenchmarkError(f"the reply is not {wanted}")
    if f".{wanted}" not in Image.registered_extensions():
        file = server.process("format=png", file)[0]
    return np.asarray(Image.open(io.BytesIO(file)).convert("RGB"))


def check(server: Server, sample: Sample) -> None:
    case = sample.case if sample.case.cut.format in SAVE_OPTIONS else as_jpeg(sample.case)
    source = Image.open(case.path).convert("RGB")
    reference = source.resize(OPERATION.result_size(source.size), Image.Resampling.LANCZOS)
    expected, pixels = np.asarray(reference, int), pixels_of(server, sample)
    if pixels.shape != expected.shape or np.abs(pixels - expected).mean() > TOLERATED_ERROR:
        raise BenchmarkError(f"the reply for {sample.case.path} is wrong")


def measure(server: Server, cases: list[Case], seconds: float) -> str:
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(partial(make_with_daemon, server), cases))
        # A lone request tells a refusal of the format from one that the load causes.
        timing = server.process(cases[0].query(), cases[0].path.read_bytes())[1]
        cpu_seconds = sum(ms for stage, ms in stages_of(timing).items() if "cpu" in stage) / 1000
        connections = (2 if cpu_seconds else 12) * CORES
        if cpu_seconds * FEWEST_ROUNDS > seconds:
            seconds *= 2
        load = Load(connections, max(CORES // 4, 1), WARM_UP, seconds)
        counts, _, samples = send_load(server, cases, load)
        distinct = list({sample.case: sample for sample in samples}.values())
        list(pool.map(partial(check, server), distinct[:CHECKED_REPLIES]))
    seen = [places_of(sample.head) for sample in samples]
    decode, encode = (" and ".join(sorted({each.get(stage, "-").upper() for each in seen}))
                      for stage in ("decode", "encode"))
    return (f"{counts.replies / seconds:,.0f} | {decode} | {encode} | "
            f"{fmean(case.path.stat().st_size for case in cases) / 1000:,.0f}")


def print_heading(server: Server) -> bool:
    print(f"`{OPERATION.query()}` of {CUT.width}x{CUT.height}, {server.device_name()}\n\n"
          "| Input | Output | Images/s | Decode | Encode | Input, KB |\n" + "|---" * 6 + "|")
    return True


def print_row(cases: list[Case], seconds: float, server: Server) -> bool:
    try:
        cells = measure(server, cases, seconds)
    except Refusal as refusal:
        cells = f"refused: {refusal} | | |"
    print(f"| {cases[0].cut.format} | {cases[0].output.format} | {cells} |", flush=True)
    return True


def main() -> int:
    parser = common_parser(__doc__, backend="auto")
    parser.set_defaults(seconds=1)
    arguments = parser.parse_args()
    rows = {f"{source} to {result}": [
        Case(photo, replace(CUT, format=source), OPERATION, Output(result))
        for photo in arguments.photos
    ] for source, result in ROWS}
    make_inputs([case for cases in rows.values() for case in cases
                 if case.cut.format in SAVE_OPTIONS])
    passed = measure_each(["--backend", arguments.backend, *arguments.flags], {
        "the table": print_heading,
        **{name: partial(print_row, cases, arguments.seconds) for name, cases in rows.items()},
    })
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
