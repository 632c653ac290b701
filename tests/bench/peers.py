"""Measures CPU libraries at their best: no HTTP, and one single-threaded process for each core."""

import importlib
import itertools
import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

from check import result_error
from inputs import Case

PEER_MODULES = {"libvips": "peer_libvips", "OpenCV": "peer_opencv"}


@dataclass
class PeerResult:
    version: str
    rate: float
    cpu_ms_per_image: float
    error: float


@dataclass
class Share:
    """What one process did."""

    version: str
    images: int
    seconds: float
    cpu_seconds: float
    error: float


def reference_error(case: Case, file: bytes) -> float:
    """At their defaults the peers convert no profile, which spares them work."""
    return result_error(case, file, in_srgb=False)


def work(module: str, cases: list[Case], warm_up: float, seconds: float,
         judge: Callable[[Case, bytes], float] = reference_error) -> Share:
    """Times whole images, so that a peer that needs seconds for one is not rounded down."""
    peer = importlib.import_module(module).Peer()
    jobs = [(case.path.read_bytes(), case.cut.upright_size, case.operation, case.output)
            for case in cases]
    results = (peer.process(*job) for job in itertools.cycle(jobs))

    start, cpu_start = time.monotonic(), time.process_time()
    first_result, images = next(results), 1
    # An image that outlasts the whole measurement is its own warm-up.
    if time.monotonic() - start < seconds:
        while time.monotonic() - start < warm_up:
            next(results)
        start, cpu_start, images = time.monotonic(), time.process_time(), 0
        while time.monotonic() - start < seconds:
            next(results)
            images += 1
    elapsed, cpu_elapsed = time.monotonic() - start, time.process_time() - cpu_start
    return Share(peer.version, images, elapsed, cpu_elapsed, judge(cases[0], first_result))


def measure_peer(name: str, cases: list[Case], processes: int, warm_up: float,
                 seconds: float) -> PeerResult:
    """Raises ImportError or OSError if the peer is not installed."""
    return measure_module(PEER_MODULES[name], cases, processes, warm_up, seconds, reference_error)


def measure_module(module: str, cases: list[Case], processes: int, warm_up: float, seconds: float,
                   judge: Callable[[Case, bytes], float]) -> PeerResult:
    starts = [index * len(cases) // processes for index in range(processes)]
    with ProcessPoolExecutor(processes, multiprocessing.get_context("fork")) as pool:
        futures = [
            pool.submit(work, module, cases[start:] + cases[:start], warm_up, seconds, judge)
            for start in starts
        ]
        shares = [future.result() for future in futures]
    cpu_seconds = sum(share.cpu_seconds for share in shares)
    return PeerResult(
        version=shares[0].version,
        rate=sum(share.images / share.seconds for share in shares),
        cpu_ms_per_image=1000 * cpu_seconds / sum(share.images for share in shares),
        error=max(share.error for share in shares),
    )
