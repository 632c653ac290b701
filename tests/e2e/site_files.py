"""A settings file, with watermarks and filters beside it."""

import functools
import re
from pathlib import Path

import pytest

from harness import BACKEND, Daemon, run

EXAMPLES = Path(__file__).parents[2] / "conf/filters.d"


def filter_file(body, *declarations, radius=0):
    """The body starts on line 4, plus one for each declaration."""
    lines = ["summary A test", f"radius {radius}", *declarations]
    return ("".join(f"// @{line}\n" for line in lines)
            + f"Pixel filter(Window window, Arguments arguments) {{\n{body}\n}}\n")


class SiteFiles:
    def __init__(self, folder):
        self.folder = folder
        self.config = self.write("prismd.conf", "")

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def add_filters(self, **files):
        for name, content in files.items():
            self.write(f"filters.d/{name}.cu", content)

    def daemon(self, *flags, **options):
        return Daemon("--config", self.config, *flags, **options)

    def run(self, *flags):
        return run("--backend", BACKEND, "--config", self.config, *flags)


def filter_states(daemon):
    return {state.pop("name"): state for state in daemon.status()["filters"]}


def listed(daemon):
    return {op["name"]: op for op in daemon.request("GET", "/v1/ops").json()["ops"]}


@functools.cache
def check_report():
    return run("--check", "--backend=cpu").stdout


def need_compiler():
    """Returns its major version."""
    if BACKEND != "cuda" and "NVRTC, for site filters" not in check_report():
        pytest.skip("needs a build with CUDA, and NVRTC")
    return int(re.search(r"runtime +CUDA (\d+)", check_report())[1])
