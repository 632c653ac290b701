"""Says what the soak has used, beside all that the build has. Only right replies count."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from server import PROGRAM, Server
from soak_replies import Reply, metric, scrape
from soak_requests import OUTPUTS, RARE_OUTPUTS, Menu, Request

FORMATS_OF_TYPES = {"application/x-npy": "npy", "image/apng": "png"}
WAYS = ["upload", "form", "chunks", "local source", "signed URL", "revalidation", "batch"]
JOB_ROUTES = ["/v1/jobs", "/v1/jobs/{id}"]


def with_frames(format: str, frames: int) -> str:
    return f"{format} with frames" if frames > 1 else format


@dataclass
class Coverage:
    """Each client has its own."""

    files: Counter[str] = field(default_factory=Counter)
    read: Counter[str] = field(default_factory=Counter)
    written: Counter[str] = field(default_factory=Counter)
    outputs: Counter[str] = field(default_factory=Counter)
    operations: Counter[str] = field(default_factory=Counter)
    ways: Counter[str] = field(default_factory=Counter)
    texts: int = 0

    def add(self, request: Request, reply: Reply, way: str) -> None:
        if reply.status != 200:
            return
        self.ways[way] += 1
        # Other routes may read no more than the header.
        if request.route != "/v1/process" or not request.file or not request.file.info:
            return
        self.files[request.file.name] += 1
        self.read[with_frames(request.file.info["format"], request.file.info["frames"])] += 1
        self.operations.update(re.findall(r"\bop=(\w+)", request.query))
        if request.output:
            self.outputs[request.output] += 1
        if frames := reply.headers["Image-Frames"]:
            kind = reply.headers.get_content_type()
            format = FORMATS_OF_TYPES.get(kind, kind.removeprefix("image/"))
            self.written[with_frames(format, int(frames))] += 1


def counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())


def codec_programs() -> list[str]:
    """They are where the daemon looks for them."""
    folders = (parent / "libexec/prismd" for parent in PROGRAM.resolve().parents)
    folder = next(filter(lambda each: each.is_dir(), folders), None)
    return [path.name.removeprefix("prismd-") for path in folder.glob("prismd-*")] if folder else []


def report_coverage(coverages: list[Coverage], menu: Menu, server: Server,
                    reference: Server) -> list[str]:
    """Returns what was never used. Asking the reference about the build adds to no count."""
    unused: list[str] = []

    def row(title: str, counts: Iterable[Counter[str]], required: Iterable[str] = ()) -> None:
        total = dict.fromkeys(required, 0) | sum(counts, Counter[str]())
        unused.extend(f"{title} {name}" for name, count in total.items() if not count)
        print(textwrap.fill(counted(dict(sorted(total.items()))) or "none", 100,
                            initial_indent=f"{title:<15}", subsequent_indent=15 * " "))

    page, status, build = scrape(server), server.status(), reference.get("/v1/ops")
    keywords = next(key["keywords"] for key in build["output"] if key["name"] == "format")
    of_frames = [with_frames(each["name"], 2) for each in build["formats"]
                 if each.get("result_of_frames") == each["name"]
                 and each["name"] in status["formats"]]
    routes = metric(page, "http_requests_total", "route", r'code="20\d"')
    programs = metric(page, "codec_processes_total", "format", 'outcome="answered"')
    # The metrics do not count the text's program, but only that can have drawn a new text.
    programs["text"] = sum(each.texts for each in coverages)
    left_out = ["none"] + ([] if status["jobs"] else JOB_ROUTES)
    ways = WAYS + ["http source"] * status["sources"]["network"] + ["job"] * bool(status["jobs"])

    row("file", (each.files for each in coverages), menu.files)
    row("read", (each.read for each in coverages), status["formats"] + of_frames)
    row("written", (each.written for each in coverages),
        [name for name in status["formats"] if name in keywords] + of_frames)
    row("output", (each.outputs for each in coverages),
        [*dict(menu.written(OUTPUTS | RARE_OUTPUTS)), "renditions", "auto"])
    row("operation", (each.operations for each in coverages), reference.operation_names())
    row("way", (each.ways for each in coverages), ways)
    row("route", [routes], set(routes) - set(left_out))
    row("codec program", [programs], codec_programs() + status["sandbox"]["formats"])
    row("interrupted", [metric(page, "codec_processes_total", "format", 'outcome="interrupted"')])
    row("on the GPU", [metric(page, "stage_duration_seconds_count", "stage", 'place="gpu"')])
    row("fallback", [metric(page, "fallbacks_total", "reason")])
    if not status["jobs"]:
        print("NOTE: durable jobs were left out, for want of a nats-server.")
    return unused
