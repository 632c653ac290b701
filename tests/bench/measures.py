#!/usr/bin/python3
"""Measures phash and sharpness over tars of the small workload, beside OpenCV on all cores."""

import io
import json
import sys
import tarfile
from dataclasses import dataclass

import cv2
import numpy as np

from batches import WARM_UP_SECONDS, Shard, check_counters, join_chunks
from inputs import cases_of, make_inputs
from operations import Size
from options import common_parser
from peers import measure_module
from results import describe_cpu, print_row
from server import BenchmarkError, serve
from traffic import Load, send_load
from workloads import CORES, WORKLOADS

LEAST_RATIO, ITEMS = 10, 256

# OpenCV decodes only the luma, and averages areas where imagehash uses Lanczos.
TOLERATED_BITS, TOLERATED_SHARE = 8, 0.1


@dataclass(frozen=True)
class MeasuredShard(Shard):
    def query(self) -> str:
        return "measure=phash,sharpness&results=false"


class Peer:
    def __init__(self) -> None:
        cv2.setNumThreads(0)
        self.version: str = cv2.__version__

    def measure(self, file: bytes) -> tuple[int, float]:
        grey = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_GRAYSCALE)
        miniature = cv2.resize(grey, (32, 32), interpolation=cv2.INTER_AREA)
        terms = cv2.dct(miniature.astype(np.float32))[:8, :8]
        spread = cv2.meanStdDev(cv2.Laplacian(grey, cv2.CV_16S))[1].item()
        return int.from_bytes(np.packbits(terms > np.median(terms)).tobytes(), "big"), spread ** 2

    def process(self, file: bytes, _size: Size, *_request: object) -> bytes:
        return repr(self.measure(file)).encode()


def no_error(*_result: object) -> float:
    """The peer's figures are compared with prismd's instead."""
    return 0


def check_reply(reply: bytes, files: list[bytes]) -> None:
    with tarfile.open(fileobj=io.BytesIO(join_chunks(reply))) as archive:
        items = json.load(archive.extractfile("manifest.json") or io.BytesIO())["items"]
    if sum("phash" in item for item in items) != ITEMS:
        raise BenchmarkError("a manifest lacks measures")
    for item, (bits, sharpness) in zip(items, map(Peer().measure, files)):
        if ((int(item["phash"], 16) ^ bits).bit_count() > TOLERATED_BITS
                or abs(item["sharpness"] / sharpness - 1) > TOLERATED_SHARE):
            raise BenchmarkError(f"OpenCV has {bits:016x} and {sharpness:.1f} for {item}")


def main() -> int:
    arguments = common_parser(__doc__, backend="cuda").parse_args()
    cases = cases_of(WORKLOADS["small"], arguments.photos)
    make_inputs(cases)
    first = cases[0]
    shard = MeasuredShard(first.photo, first.cut, first.operation, first.output, "/v1/batch",
                          tuple(cases), ITEMS)
    load = Load(CORES * 3 // 2, max(CORES // 4, 1), WARM_UP_SECONDS, arguments.seconds, False,
                samples=4)
    with serve(["--backend", arguments.backend, *arguments.flags]) as server:
        device = server.device_name()
        counts, _, samples = send_load(server, [shard], load)
        check_counters(server)
    for sample in samples:
        check_reply(sample.body, [case.body() for case in cases])
    rate = counts.replies * ITEMS / load.seconds
    peer = measure_module("measures", cases, CORES, WARM_UP_SECONDS, arguments.seconds, no_error)
    met, on_gpu = rate >= LEAST_RATIO * peer.rate, device.startswith("cuda")
    verdict = ("PASS" if met else "FAIL") if on_gpu else "NOT JUDGED without a GPU"
    print(f"{describe_cpu()}; {device}")
    print_row("prismd", f"{rate:,.0f} items/s")
    print_row("OpenCV", f"{peer.rate:,.0f}/s")
    print_row("bar", f"{verdict}: {rate / peer.rate:.2f}x OpenCV, at least {LEAST_RATIO}x")
    return 0 if met or not on_gpu else 1


if __name__ == "__main__":
    sys.exit(main())
