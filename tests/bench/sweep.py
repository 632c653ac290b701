#!/usr/bin/python3
"""Measures every operation, pair of formats and way in beside the best peer, worst ratios first.

The table goes to standard output, also after SIGTERM or SIGINT, and progress to standard error.
"""

import argparse
import re
import signal
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from check import TOLERATED_PEER_ERROR, disagreement
from delivery import SIGNING_FLAGS
from inputs import CACHE, Case, try_making_inputs
from options import common_parser, positive_count
from peers import PEER_MODULES, work
from queue_cost import run_broker
from results import describe_cpu
from server import FALLBACKS, MANUAL_SETTINGS, BenchmarkError, Server, serve
from sweep_cases import Trial, all_trials, uncovered
from sweep_report import Row, line_of, print_report
from sweep_ways import MEASURES, Reply, Setup, Skipped
from workloads import CORES, FULL_HD, Cut

STARTED = time.monotonic()


def read_size(text: str) -> Cut:
    width, _, height = text.partition("x")
    return Cut(positive_count(width), positive_count(height))


def parse_arguments() -> argparse.Namespace:
    parser = common_parser(__doc__, backend="auto")
    parser.set_defaults(seconds=0.2)
    parser.add_argument("filters", nargs="*", metavar="PATTERN",
                        help="run only cases whose names match one, as ^op, blur or 'to avif'")
    parser.add_argument("--size", type=read_size, action="append", metavar="WIDTHxHEIGHT",
                        help="of the inputs; may be repeated (default: 1920x1080 and 512x384)")
    parser.add_argument("--disk", default="/dev/shm",
                        help="where prismctl and jobs write (default: %(default)s)")
    parser.add_argument("--list", action="store_true", help="only print the cases' names")
    return parser.parse_args()


def progress(text: str) -> None:
    print(f"{time.monotonic() - STARTED:4.0f} s {text}", file=sys.stderr, flush=True)


def stop(*_: object) -> None:
    """`timeout` signals the process and then its group, which must not cut the table short."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise KeyboardInterrupt


def start(stack: ExitStack, trials: list[Trial], arguments: argparse.Namespace) -> Setup:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=arguments.disk)))
    flags = [f"--backend={arguments.backend}", f"--config={MANUAL_SETTINGS}",
             f"--source-root={CACHE}", *SIGNING_FLAGS]
    no_broker = None
    if any(trial.way == "job" for trial in trials):
        try:
            store = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            broker = stack.enter_context(run_broker(store))
            flags += [f"--nats=127.0.0.1:{broker.port}", f"--destination-root={folder}"]
        except BenchmarkError as error:
            no_broker = str(error)
    server = stack.enter_context(serve(flags + arguments.flags))
    return Setup(server, arguments.seconds, folder, no_broker)


def make_files(rows: list[Row]) -> None:
    unmade = try_making_inputs([row.trial.case for row in rows])
    for row in rows:
        row.skipped = unmade.get(row.trial.case.path, "")


def ask_once(server: Server, row: Row) -> None:
    """The reply is what peers and later replies are compared with. It also warms the daemon up."""
    case = row.trial.case
    if missing := {case.cut.format, case.output.format} - set(server.status()["formats"]):
        row.skipped = f"prismd was built without {', '.join(sorted(missing))}"
        return
    try:
        row.reply = Reply(*server.process(case.query(), case.body()))
    except (BenchmarkError, OSError) as error:
        row.failure = str(error)


def judge_peer(reply: bytes, case: Case, result: bytes) -> float:
    """Each library has its own idea of where a smart crop belongs."""
    return disagreement(reply, result, by_pixels="smart" not in case.query())


def measure_peers(rows: list[Row], seconds: float) -> None:
    """Each core times a different case. All are busy, as they would be with a single case."""
    replies = {row.trial.case: row.reply.body for row in rows if row.reply}
    pool = ProcessPoolExecutor(CORES, get_context("fork"), signal.signal,
                               (signal.SIGTERM, signal.SIG_DFL))
    try:
        futures = {(case, name): pool.submit(work, module, [case], seconds / 4, seconds,
                                             partial(judge_peer, reply))
                   for case, reply in replies.items() for name, module in PEER_MODULES.items()}
        for row in (row for row in rows if row.reply):
            for name in PEER_MODULES:
                future = futures[row.trial.case, name]
                if error := future.exception():
                    row.absent_peers[name] = str(error)
                elif (share := future.result()).error > TOLERATED_PEER_ERROR:
                    row.notes.append(f"{name} DISAGREES by {share.error:.0f} levels")
                else:
                    row.peers[name] = CORES * share.images / share.seconds
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def measure_daemon(setup: Setup, row: Row) -> None:
    assert row.reply
    try:
        before = setup.server.counters()
        row.rate = MEASURES[row.trial.way](setup, row.trial.case, row.reply)
        after = setup.server.counters()
        row.notes += [f"{after[name] - before[name]} {name}" for name in FALLBACKS
                      if after[name] > before[name]]
    except Skipped as reason:
        row.skipped = str(reason)
    except Exception as error:
        row.rate, row.failure = None, " ".join(str(error).split()) or repr(error)


def sweep(setup: Setup, rows: list[Row]) -> None:
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(partial(ask_once, setup.server), [row for row in rows if row.is_open]))
    progress("timing the peers")
    measure_peers(rows, setup.seconds)
    for row in rows:
        if row.is_open:
            measure_daemon(setup, row)
        progress(line_of(row))


def main() -> int:
    arguments = parse_arguments()
    every = all_trials(arguments.photos[0], arguments.size or [FULL_HD, Cut(512, 384)])
    trials = [trial for trial in every if not arguments.filters
              or any(re.search(pattern, trial.name) for pattern in arguments.filters)]
    if arguments.list or not trials:
        print(*(trial.name for trial in trials) if trials else ["no case matches"], sep="\n")
        return 0 if trials else 2
    signal.signal(signal.SIGTERM, stop)
    rows = [Row(trial) for trial in trials]
    progress(f"making the inputs of {len(rows)} cases from {arguments.photos[0].name}")
    make_files(rows)
    with ExitStack() as stack:
        setup = start(stack, trials, arguments)
        print(f"{describe_cpu()}; {setup.server.device_name()}", flush=True)
        missed = uncovered(setup.server, every)
        try:
            sweep(setup, rows)
        except KeyboardInterrupt:
            progress("stopped")
        finally:
            print_report(rows, missed)
    return 1 if missed or any(row.failure or row.is_open for row in rows) else 0


if __name__ == "__main__":
    sys.exit(main())
