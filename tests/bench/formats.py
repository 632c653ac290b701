#!/usr/bin/python3
"""Runs every benchmark of formats and metadata, within a minute on 16 cores."""

import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

from options import common_parser

# Each has the share of the time limit by which it must end, so that a hang spares the later ones.
PARTS = [
    (["throughput.py", "thumb", "phone", "png", "webp", "--alone=thumb", "--warm-up=0.4"], 0.58),
    (["sizes.py"], 0.72),
    (["by_format.py"], 1),
]


def run(script: str, options: list[str], deadline: float) -> bool:
    command = [sys.executable, "-u", str(Path(__file__).with_name(script)), *options]
    with subprocess.Popen(command, start_new_session=True) as process:
        try:
            return process.wait(deadline - time.monotonic()) == 0
        except subprocess.TimeoutExpired:
            print(f"\n{script}: FAILED: out of time", flush=True)
            return False
        finally:
            # The group includes the script's daemon and load generator.
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)


def main() -> int:
    parser = common_parser(__doc__, backend="auto")
    parser.add_argument("--limit", type=float, default=58, metavar="SECONDS",
                        help="of the whole run (default: %(default)s)")
    parser.set_defaults(seconds=1)
    arguments = parser.parse_args()
    shared = [f"--photos={arguments.photos[0].parent}", f"--backend={arguments.backend}",
              f"--flags={shlex.join(arguments.flags)}", f"--seconds={arguments.seconds}"]
    start, passed = time.monotonic(), []
    for (script, *options), share in PARTS:
        passed.append(run(script, options + shared, start + share * arguments.limit))
        print(f"\n{time.monotonic() - start:.0f} s so far\n", flush=True)
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
