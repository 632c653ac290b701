"""Finds what the daemon still holds once the soak's clients have gone."""

import os
import re
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from periods import POOLS
from server import Server
from soak_replies import scrape

SETTLE_SECONDS = 60


@dataclass(frozen=True)
class Descriptors:
    files: Counter[str]  # by what they are
    sockets: int
    zygotes: int

    def excess_over(self, idle: "Descriptors") -> dict[str, int]:
        """Idle zygotes stay. Each has a socket, and a second one if its next child is ready."""
        allowed = idle.sockets - idle.zygotes + 2 * self.zygotes
        return dict(self.files - idle.files, sockets=self.sockets - allowed)


def count_descriptors(server: Server) -> Descriptors:
    links, children = [], 0
    for path in Path(f"/proc/{server.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            links.append(os.readlink(path))
    # Not every kernel lists a thread's children.
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            parent = Path(f"/proc/{name}/stat").read_bytes().rpartition(b")")[2].split()[1]
            children += int(parent) == server.pid
    sockets = sum(link.startswith("socket:") for link in links)
    # The driver opens its devices for each video decoder, and those are kept.
    files = Counter(re.sub(r"\d+", "N", link) for link in links
                    if not link.startswith(("socket:", "/dev/nvidia")))
    return Descriptors(files, sockets, children)


def count_idle_descriptors(server: Server) -> Descriptors:
    """After a first scrape, since that may open the GPU's sensors."""
    scrape(server)
    time.sleep(0.1)
    return count_descriptors(server)


def held_by(server: Server, idle: Descriptors) -> dict[str, int]:
    held = count_descriptors(server).excess_over(idle)
    # One of the connections is the scrape's own.
    connections, = re.findall(r"^prismd_http_connections (\d+)", scrape(server), re.M)
    status = server.status()
    held |= {name: status["memory"][name]["used"] for name in (*POOLS, "device")}
    held |= {name: status["queue"][name] for name in ("waiting", "running")}
    return held | {"connections": int(connections) - 1, "fetches": status["sources"]["running"],
                   "batches": status["batches"]["running"], "spool": status["batches"]["spooled"],
                   "durable jobs": status["jobs"]["held"] if status["jobs"] else 0}


def leftovers(server: Server, idle: Descriptors) -> list[str]:
    """Abandoned jobs take a moment to end."""
    deadline = time.monotonic() + SETTLE_SECONDS
    while True:
        left = [f"{name} {count:,}" for name, count in held_by(server, idle).items() if count > 0]
        if not left or time.monotonic() > deadline:
            return left
        time.sleep(0.1)
