#!/usr/bin/python3
"""Rewrites docs/operations.md and its pictures. Usage: make_manual.py PRISMD"""

import json
import re
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from operations_page import after_path, before_path, example_query, page
from scenes import SCENES

GENERATOR = Path(__file__).resolve().parent
DOCS = GENERATOR.parent


def fetch(url: str, body: bytes | None = None) -> bytes:
    with build_opener(ProxyHandler({})).open(url, body) as reply:
        return reply.read()


def write_manual(server: str) -> None:
    listing = json.loads(fetch(f"{server}/v1/ops"))
    for operation in listing["ops"]:
        before = (DOCS / before_path(operation["name"])).read_bytes()
        after = fetch(f"{server}/v1/process?{example_query(operation)}&effort=9", before)
        (DOCS / after_path(operation["name"])).write_bytes(after)
    (DOCS / "operations.md").write_text(page(listing))


def main(program: str) -> None:
    for draw in SCENES:
        draw().save(DOCS / f"pictures/before/{draw.__name__}.png", optimize=True)
    command = [program, "--backend=cpu", "--listen=127.0.0.1:0",
               f"--config={GENERATOR}/prismd.conf"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as daemon:
        try:
            for line in daemon.stderr or []:
                if found := re.search(r"listening on (\S+)", line):
                    return write_manual(found[1])
                print(line, end="", file=sys.stderr)
            sys.exit("prismd did not start")
        finally:
            daemon.terminate()


if __name__ == "__main__":
    main(sys.argv[1])
