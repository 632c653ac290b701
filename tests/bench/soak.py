#!/usr/bin/python3
"""Sends prismd good, damaged and abandoned requests for a long time. No reply may be wrong, and
nothing may be left over at the end."""

import argparse
import os
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from PIL import Image

from inputs import Case, centre_cut, make_inputs
from operations import Blur, Median, Operation
from options import common_parser, positive_count
from periods import POOLS, print_period, watch_periods
from server import BenchmarkError, Server, serve
from soak_client import Client
from soak_requests import make_requests, write_site
from traffic import Load, send_load
from workloads import CORES, FULL_HD

SCRAPE_SECONDS, RELOADS, SETTLE_SECONDS = 1, 5, 60
BUSY_WORK: list[Operation] = [Blur(3), Median(3), Median(15)]


def parse_arguments() -> argparse.Namespace:
    parser = common_parser(__doc__, backend="cuda")
    parser.set_defaults(seconds=180)
    parser.add_argument("--clients", type=positive_count, default=8, help="default: %(default)s")
    parser.add_argument("--file", type=Path, action="append", default=[], dest="files",
                        help="one more input, such as a HEIC, which cannot be made here")
    parser.add_argument("--load", action=argparse.BooleanOptionalAction,
                        help="add the load generator (default: unless the back end is cpu)")
    arguments = parser.parse_args()
    if arguments.load is None:
        arguments.load = arguments.backend != "cpu"
    return arguments


def scrape(server: Server) -> None:
    with closing(server.connect()) as connection:
        connection.request("GET", "/metrics")
        reply = connection.getresponse()
        if reply.status != 200 or b"jobs_total" not in reply.read():
            raise BenchmarkError(f"/metrics is wrong, with status {reply.status}")


def operate(server: Server, seconds: float, stop: threading.Event) -> Counter[str]:
    """Scrapes and reloads."""
    done: Counter[str] = Counter()
    start = time.monotonic()
    while not stop.wait(SCRAPE_SECONDS):
        scrape(server)
        done["scrape"] += 1
        if time.monotonic() - start > (done["reload"] + 0.5) * seconds / RELOADS:
            os.kill(server.pid, signal.SIGHUP)
            done["reload"] += 1
    return done


def keep_busy(server: Server, expected: dict[Case, bytes], seconds: float) -> Counter[str]:
    load = Load(8 * CORES, max(CORES // 8, 1), warm_up=0, seconds=seconds)
    counts, _, samples = send_load(server, list(expected), load, watch_periods)
    for sample in samples:
        if sample.body != expected[sample.case]:
            raise BenchmarkError(f"wrong reply to {sample.case.path} with {sample.case.query()}")
    return Counter({"generator's": counts.replies, "of which compared": len(samples)})


def count_idle_descriptors(server: Server) -> int:
    """After a first scrape, since that may open the GPU's sensors."""
    scrape(server)
    time.sleep(0.1)
    return server.count("fd")


def soak(server: Server, clients: list[Client], busy: dict[Case, bytes], seconds: float) -> bool:
    stop, idle_descriptors = threading.Event(), count_idle_descriptors(server)
    done: Counter[str] = Counter()
    with ThreadPoolExecutor(len(clients) + 1) as pool:
        operator = pool.submit(operate, server, seconds, stop)
        running = [pool.submit(client.run, stop) for client in clients]
        try:
            if busy:
                done = keep_busy(server, busy, seconds)
            else:
                watch_periods(server, seconds)
        finally:
            stop.set()
    for each in running:
        each.result()
    left = leftovers(server, idle_descriptors)
    print_period(server, "after", 0)

    done = sum((client.done for client in clients), Counter[str]()) + operator.result() + done
    faults = Counter(fault for client in clients for fault in client.faults)
    print("\n" + ", ".join(f"{name} {count:,}" for name, count in done.items()))
    print(", ".join(f"{name} {count:,}" for name, count in server.counters().items()))
    print(f"{faults.total()} wrong replies; left over: {', '.join(left) or 'nothing'}")
    for fault, count in faults.most_common(10):
        print(f"{count:>6} x {fault}")
    return not faults and not left


def leftovers(server: Server, idle_descriptors: int) -> list[str]:
    """Abandoned jobs take a moment to end."""
    deadline = time.monotonic() + SETTLE_SECONDS
    while True:
        held = {"descriptors": max(server.count("fd") - idle_descriptors, 0)}
        status = server.status()
        held |= {name: status["memory"][name]["used"] for name in (*POOLS, "device")}
        held |= {name: status["queue"][name] for name in ("waiting", "running")}
        left = [f"{name} {count:,}" for name, count in held.items() if count]
        if not left or time.monotonic() > deadline:
            return left
        time.sleep(0.1)


def main() -> int:
    arguments = parse_arguments()
    photo = Image.open(arguments.photos[0]).convert("RGB")
    cases = [Case(arguments.photos[0], FULL_HD, each) for each in BUSY_WORK if arguments.load]
    make_inputs(cases)
    with tempfile.TemporaryDirectory() as folder:
        site = f"--config={write_site(Path(folder))}"
        with serve([site, "--backend=cpu"]) as reference:
            good, bad = make_requests(photo, reference, arguments.files)
            for request in good:
                (Path(folder) / request.name).write_bytes(request.file)
            busy = {case: reference.process(case.query(), case.path.read_bytes())[0]
                    for case in cases}
        with serve([site, "--backend", arguments.backend, *arguments.flags]) as server:
            print(f"{server.device_name()}; {len(good)} good and {len(bad)} bad requests")
            clients = [Client(server, seed, good, bad, centre_cut(photo, 320, 240))
                       for seed in range(arguments.clients)]
            return 0 if soak(server, clients, busy, arguments.seconds) else 1


if __name__ == "__main__":
    sys.exit(main())
