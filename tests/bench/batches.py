#!/usr/bin/python3
"""Measures the small workload as tar batches beside the CPU libraries, or one huge batch's memory.
"""

import argparse
import io
import itertools
import json
import sys
import tarfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from inputs import Case, cases_of, make_inputs
from options import common_parser, positive_count
from peers import PEER_MODULES, measure_peer
from results import MIB, describe_cpu, listed, print_row
from server import FALLBACKS, BenchmarkError, Server, serve
from throughput import check_replies
from traffic import Load, Sample, send_load
from workloads import CORES, WORKLOADS

LEAST_RATIO = 10
LARGE_HOST_MEMORY = 512 * MIB
WARM_UP_SECONDS = 1


@dataclass(frozen=True)
class Shape:
    items: int
    connections: int


def read_shape(text: str) -> Shape:
    items, _, connections = text.partition("x")
    return Shape(positive_count(items), positive_count(connections))


def parse_arguments() -> argparse.Namespace:
    parser = common_parser(__doc__, backend="cuda")
    parser.add_argument("shapes", nargs="*", type=read_shape, metavar="ITEMSxCONNECTIONS",
                        default=[Shape(16 * CORES, CORES * 3 // 2), Shape(4 * CORES, CORES * 3),
                                 Shape(64 * CORES, max(CORES // 2, 1))],
                        help="the first is held to the bar (default: three that suit the machine)")
    parser.add_argument("--load-threads", type=positive_count, default=max(CORES // 4, 1))
    parser.add_argument("--plain-io", action="store_true", help="send by copying")
    parser.add_argument("--skip-peers", action="store_true")
    parser.add_argument("--large", type=positive_count, metavar="MEGABYTES",
                        help="instead, send one batch of this size with host-memory at 512M")
    return parser.parse_args()


def tar_pieces(cases: list[Case], count: int) -> Iterator[bytes]:
    files = [case.path.read_bytes() for case in cases]
    for index, file in zip(range(count), itertools.cycle(files)):
        entry = tarfile.TarInfo(f"{index:06}.jpg")
        entry.size = len(file)
        yield entry.tobuf() + file + bytes(-len(file) % tarfile.BLOCKSIZE)
    yield bytes(2 * tarfile.BLOCKSIZE)


@dataclass(frozen=True)
class Shard(Case):
    members: tuple[Case, ...] = ()
    count: int = 0

    def body(self) -> bytes:
        return b"".join(tar_pieces(list(self.members), self.count))


def join_chunks(chunks: bytes) -> bytes:
    stream, pieces = io.BytesIO(chunks), []
    while size := int(stream.readline(), 16):
        pieces.append(stream.read(size))
        stream.readline()
    return b"".join(pieces)


def check_reply(reply: IO[bytes], cases: list[Case], count: int) -> set[tuple[int, bytes]]:
    """Returns the distinct results, each with the number of its case."""
    results, names, manifest = set(), [], b""
    with tarfile.open(fileobj=reply, mode="r|") as archive:
        for index, entry in enumerate(archive):
            file = archive.extractfile(entry)
            assert file
            names.append(entry.name)
            if index < count:
                results.add((index % len(cases), file.read()))
            else:
                manifest = file.read()
    if (names != [f"{index:06}.jpg" for index in range(count)] + ["manifest.json"]
            or [item["status"] for item in json.loads(manifest)["items"]] != [200] * count):
        raise BenchmarkError("a reply lacks results, or has them out of order")
    return results


def check_results(results: set[tuple[int, bytes]], cases: list[Case]) -> str:
    if len(results) > len(cases):
        raise BenchmarkError("equal inputs had different results")
    errors = check_replies([Sample(cases[number], "", file) for number, file in results])
    return f"{len(errors)} distinct results, error {max(errors):.2f} levels"


def check_counters(server: Server) -> None:
    """These cover the replies that were not read."""
    connection = server.connect()
    connection.request("GET", "/metrics", headers={"Connection": "close"})
    if b'prismd_batch_items_total{outcome="failed"} 0\n' not in connection.getresponse().read():
        raise BenchmarkError("some items failed")
    if any(server.counters()[name] for name in FALLBACKS):
        raise BenchmarkError(f"work left the GPU: {server.counters()}")


def measure_shape(server: Server, cases: list[Case], shape: Shape,
                  arguments: argparse.Namespace) -> float:
    first = cases[0]
    shard = Shard(first.photo, first.cut, first.operation, first.output, "/v1/batch", tuple(cases),
                  shape.items)
    load = Load(shape.connections, arguments.load_threads, WARM_UP_SECONDS, arguments.seconds,
                arguments.plain_io, samples=8)
    overflows = server.status()["memory"]["pool"]["overflows"]
    counts, usage, samples = send_load(server, [shard], load)
    overflows = server.status()["memory"]["pool"]["overflows"] - overflows
    rate = counts.replies * shape.items / load.seconds
    results = {result for sample in samples
               for result in check_reply(io.BytesIO(join_chunks(sample.body)), cases, shape.items)}
    print(f"\n{shape.connections} batches of {shape.items} in flight")
    print_row("prismd", f"{rate:,.0f} items/s, p50 {counts.p50_ms:.1f} ms a batch, "
              f"peak {usage.peak_host_bytes / MIB:,.0f} MiB, {overflows} pool overflows")
    print_row("cores", f"{listed(usage.cores_by_thread)}, load generator {counts.cores:.2f}")
    print_row("checked", f"{len(samples)} replies, {check_results(results, cases)}")
    return rate


def measure_peers(cases: list[Case], seconds: float) -> dict[str, float]:
    rates = {}
    for name in PEER_MODULES:
        try:
            rates[name] = measure_peer(name, cases, CORES, WARM_UP_SECONDS, seconds).rate
            print_row(name, f"{rates[name]:,.0f}/s")
        except (ImportError, OSError) as error:
            print_row(name, f"MISSING: {error}")
    return rates


def compare_with_peers(cases: list[Case], arguments: argparse.Namespace) -> bool:
    with serve(["--backend", arguments.backend, *arguments.flags]) as server:
        device = server.device_name()
        print(f"{describe_cpu()}; {device}")
        rates = [measure_shape(server, cases, shape, arguments) for shape in arguments.shapes]
        check_counters(server)
    print()
    peers = {} if arguments.skip_peers else measure_peers(cases, arguments.seconds)
    if not peers:
        print_row("bar", "NOT JUDGED: needs a peer")
        return True
    rival = max(peers, key=peers.__getitem__)
    ratios = [rate / peers[rival] for rate in rates]
    met, on_gpu = ratios[0] >= LEAST_RATIO, device.startswith("cuda")
    verdict = ("PASS" if met else "FAIL") if on_gpu else "NOT JUDGED without a GPU"
    print_row("ratios", ", ".join(f"{ratio:.2f}x" for ratio in ratios))
    print_row("bar", f"{verdict}: {ratios[0]:.2f}x {rival}, at least {LEAST_RATIO}x")
    return met or not on_gpu


def measure_large(cases: list[Case], arguments: argparse.Namespace) -> bool:
    """A GPU's driver takes memory of its own, so what counts is the growth since the start."""
    mean_bytes = sum(case.path.stat().st_size for case in cases) / len(cases)
    count = round(arguments.large * 1e6 / mean_bytes)
    flags = ["--backend", arguments.backend, f"--host-memory={LARGE_HOST_MEMORY}", *arguments.flags]
    with serve(flags) as server:
        print(f"{count:,} items, {arguments.large:,} MB: {server.device_name()}")
        idle, start, connection = server.resident_bytes(), time.monotonic(), server.connect()
        connection.request("POST", f"/v1/batch?{cases[0].query()}", tar_pieces(cases, count))
        peak, uploaded = server.host_bytes(), time.monotonic()
        reply = connection.getresponse()
        if reply.status != 200:
            raise BenchmarkError(reply.read().decode())
        results = check_reply(reply, cases, count)
        print_row("time", f"{uploaded - start:.1f} s up, {time.monotonic() - uploaded:.1f} s down")
        peak = max(peak, server.host_bytes())
        check_counters(server)
    met = peak - idle <= LARGE_HOST_MEMORY
    print_row("checked", check_results(results, cases))
    print_row("memory", f"{'PASS' if met else 'FAIL'}: peak {peak / MIB:,.0f} MiB resident, "
              f"{idle / MIB:,.0f} MiB when idle")
    return met


def main() -> int:
    arguments = parse_arguments()
    cases = cases_of(WORKLOADS["small"], arguments.photos)
    make_inputs(cases)
    return 0 if (measure_large if arguments.large else compare_with_peers)(cases, arguments) else 1


if __name__ == "__main__":
    sys.exit(main())
