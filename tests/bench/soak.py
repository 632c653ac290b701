#!/usr/bin/python3
"""Sends prismd good, damaged and abandoned requests for a long time. No reply may be wrong, nothing
may be left over at the end, and every format, operation, route and codec program must be used."""

import argparse
import os
import signal
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from inputs import Case, centre_cut, make_inputs, open_photo
from operations import Blur, Median, Operation
from options import common_parser, positive_count
from periods import print_period, watch_periods
from server import BenchmarkError, Server, serve
from soak_client import Client, Decks
from soak_coverage import counted, report_coverage
from soak_files import make_files
from soak_leftovers import count_idle_descriptors, leftovers
from soak_replies import Judge, scrape
from soak_requests import Menu, make_requests
from soak_site import open_site
from sweep_ways import wait_for_jobs
from traffic import Load, send_load
from workloads import CORES, FULL_HD

SCRAPE_SECONDS, RELOADS = 1, 5
BUSY_WORK: list[Operation] = [Blur(3), Median(3), Median(15)]


def parse_arguments() -> argparse.Namespace:
    parser = common_parser(__doc__, backend="cuda")
    parser.set_defaults(seconds=180)
    parser.add_argument("--clients", type=positive_count, default=8, help="default: %(default)s")
    parser.add_argument("--file", type=Path, action="append", default=[], dest="files",
                        help="one more input; give a HEIC, which cannot be made here")
    parser.add_argument("--load", action=argparse.BooleanOptionalAction,
                        help="add the load generator (default: unless the back end is cpu)")
    arguments = parser.parse_args()
    if arguments.load is None:
        arguments.load = arguments.backend != "cpu"
    return arguments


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


def run_clients(server: Server, clients: list[Client], busy: dict[Case, bytes],
                seconds: float) -> Counter[str]:
    stop = threading.Event()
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
    return sum((client.done for client in clients), Counter[str]()) + operator.result() + done


def soak(server: Server, reference: Server, menu: Menu, clients: list[Client],
         busy: dict[Case, bytes], seconds: float) -> bool:
    idle = count_idle_descriptors(server)
    done = run_clients(server, clients, busy, seconds)
    left = leftovers(server, idle)
    print_period(server, "after", 0)

    counters = server.counters() | {"codec crashes": server.status()["sandbox"]["crashes"]}
    print(f"\n{counted(done)}\n{counted(counters)}\n")
    unused = report_coverage([client.coverage for client in clients], menu, server, reference)
    faults = Counter(fault for client in clients for fault in client.faults)
    print(f"\n{faults.total()} wrong replies; left over: {', '.join(left) or 'nothing'}; "
          f"never used: {', '.join(unused) or 'nothing'}")
    for fault, count in faults.most_common(10):
        print(f"{count:>6} x {fault}")
    return not faults and not left and not unused


def main() -> int:
    arguments, start = parse_arguments(), time.monotonic()
    photo = open_photo(arguments.photos[0])
    cases = [Case(arguments.photos[0], FULL_HD, each) for each in BUSY_WORK if arguments.load]
    make_inputs(cases)
    # The reference stays, to decode the results of a GPU's encoders and to draw new texts.
    with open_site() as site, serve([*site.flags(), "--backend=cpu"]) as reference:
        files = make_files(photo, reference, arguments.files)
        for name, file in files.items():
            (site.folder / name).write_bytes(file.content)
        if absent := set(reference.status()["formats"]) - {
                file.info["format"] for file in files.values()}:
            print(f"NOTE: the soak will fail without a --file in {', '.join(sorted(absent))}.")
        menu = Menu(files, reference, site)
        kinds = make_requests(menu, reference)
        busy = {case: reference.process(case.query(), case.body())[0] for case in cases}
        broker = [f"--nats={site.broker}"] if site.broker else []
        with serve([*site.flags(), *broker, "--backend", arguments.backend,
                    *arguments.flags]) as server:
            if broker:
                wait_for_jobs(server, "connected", True)
            print(f"{server.device_name()}; set up in {time.monotonic() - start:.0f} s, with "
                  f"{len(files)} files and these requests:\n"
                  + counted({kind: len(requests) for kind, requests in kinds.items()}))
            decks, judge = Decks(kinds), Judge(reference, server.status()["backend"] != "cpu")
            clients = [Client(server, seed, menu, decks, judge, centre_cut(photo, 320, 240))
                       for seed in range(arguments.clients)]
            return 0 if soak(server, reference, menu, clients, busy, arguments.seconds) else 1


if __name__ == "__main__":
    sys.exit(main())
