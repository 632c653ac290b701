"""nvJPEG as a peer. It only decodes, so it is a ceiling for any server that is built on it."""

import json
import subprocess
from dataclasses import dataclass

from inputs import Case
from server import PROGRAM

DECODER = PROGRAM.parent / "tests/bench/nvjpeg"
ROUTE_SECONDS = 0.5
PATIENCE_SECONDS = 30


@dataclass
class Route:
    """One way to drive the library. One that failed has an error, and a rate of 0."""

    name: str
    batch: int = 0
    threads: int = 0
    rate: float = 0
    error: str = ""


def measure_nvjpeg(cases: list[Case]) -> list[Route]:
    if not DECODER.is_file():
        return [Route("all routes", error=f"{DECODER} is not built; configure --with-npp")]
    command = [str(DECODER), str(ROUTE_SECONDS), *(str(case.path) for case in cases)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            report = process.communicate(timeout=PATIENCE_SECONDS)[0]
        except subprocess.TimeoutExpired:
            process.kill()
            report = process.communicate()[0]
    routes = [Route(**json.loads(line)) for line in report.splitlines()]
    if process.returncode != 0:
        routes.append(Route("other routes" if routes else "all routes",
                            error=f"{DECODER} ended with status {process.returncode}"))
    return routes
