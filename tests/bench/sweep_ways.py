"""Takes a quick measure of prismd's rate, through each way in."""

import io
import json
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from batches import Shard, check_reply, join_chunks
from check import TOLERATED_ERROR, disagreement, result_error
from client import CLIENT, Tree, clear_outputs, flags_of, make_tree, run_client
from delivery import BySource, ByUrl
from inputs import Case
from operations import QUALITY, Thumbnail
from queue_cost import FOLDERS, PATIENCE_SECONDS, Submitter, keep_busy
from server import POLL_SECONDS, BenchmarkError, Server
from traffic import Load, Sample, Usage, cpu_stages_of, generate, require_success
from workloads import CORES

# The cores need few requests in flight, and more would only lengthen a short measurement's queue.
CPU_CONNECTIONS, GPU_CONNECTIONS = 3 * CORES, 16 * CORES
NOTABLE_CPU_MS = 1
# A measurement that answers the requests in flight too few times over is made again for longer.
FEWEST_ROUNDS, AIMED_ROUNDS = 2, 2.5
LONGEST_SECONDS = 8
DISTINCT_URLS = 40_000
BATCH_BYTES = 12_000_000
MOST_FILES = 20_000
BACKLOG = 128 * CORES


class Skipped(BenchmarkError):
    """A tool is missing."""


@dataclass
class Setup:
    server: Server
    seconds: float
    folder: Path  # where jobs and prismctl write
    no_broker: str | None  # the reason


@dataclass
class Reply:
    """To a lone upload."""

    body: bytes
    timing: str


@dataclass
class Rate:
    per_second: float
    cpu_shares: dict[str, float]  # of the sampled replies, by the stage that ran on the CPU


@dataclass(frozen=True)
class AsNextcloud(Case):
    def request(self) -> bytes:
        assert isinstance(self.operation, Thumbnail)
        side = self.operation.side
        operations = [{"operation": "autorotate"}, {"operation": "fit", "params": {
            "width": side, "height": side, "stripmeta": "true", "type": "jpeg",
            "norotation": "true", "quality": str(QUALITY)}}]
        body = self.body()
        return (f"POST /imaginary/pipeline?operations={quote(json.dumps(operations))}&key= HTTP/1.1"
                f"\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n").encode() + body


def cpu_ms(case: Case, reply: Reply) -> float:
    """Without a decoding that the GPU takes over under load."""
    return sum(milliseconds for stage, milliseconds in cpu_stages_of(reply.timing).items()
               if stage != "decode" or not case.cut.decodes_on_either)


def connections_for(case: Case, reply: Reply) -> int:
    on_cpu = cpu_ms(case, reply) > NOTABLE_CPU_MS or "desc=gpu" not in reply.timing
    return CPU_CONNECTIONS if on_cpu else GPU_CONNECTIONS


def saturate(setup: Setup, cases: list[Case], connections: int,
             expected_latency: float = 0) -> tuple[Rate, list[Sample]]:
    seconds = max(setup.seconds, AIMED_ROUNDS * expected_latency)
    while True:
        # The warm-up lasts about a round, so that the queue is steady by its end.
        load = Load(connections, max(CORES // 4, 1), seconds / FEWEST_ROUNDS, seconds, samples=16)
        counts, _, samples = generate(setup.server, cases, load, lambda *_: Usage())
        setup.server.wait_until_idle()
        rounds = counts.replies / connections
        if rounds >= FEWEST_ROUNDS or counts.refused or counts.broken or seconds >= LONGEST_SECONDS:
            break
        seconds = min(seconds * AIMED_ROUNDS / max(rounds, 0.5), LONGEST_SECONDS)
    require_success(counts, samples)
    stages = [stage for sample in samples for stage in cpu_stages_of(sample.head)]
    shares = {stage: stages.count(stage) / len(samples) for stage in stages}
    return Rate(counts.replies / seconds, shares), samples


def require_equal(results: list[bytes], reply: Reply) -> None:
    """In pixels, since the two back ends' encoders need not write the same bytes."""
    if not results or any(disagreement(file, reply.body) for file in set(results) - {reply.body}):
        raise BenchmarkError("a result differs from the reply to a lone upload")


def by_upload(setup: Setup, case: Case, reply: Reply) -> Rate:
    connections = connections_for(case, reply)
    latency = cpu_ms(case, reply) / 1000 * connections / CORES
    rate, samples = saturate(setup, [case], connections, latency)
    require_equal([sample.body for sample in samples], reply)
    return rate


def by_url(setup: Setup, kind: type[ByUrl], case: Case,
           reply: Reply) -> tuple[Rate, list[Sample]]:
    name, shared = case.path.name, setup.server.status()["sources"]["shared"]
    urls: list[Case] = [kind(**vars(case), file_name=name, serial=serial)
                        for serial in range(DISTINCT_URLS)]
    rate, samples = saturate(setup, urls, connections_for(case, reply))
    # Threads that rotate through the same URLs meet now and then. Such a reply costs nothing.
    shared = setup.server.status()["sources"]["shared"] - shared
    if shared > 0.02 * rate.per_second * setup.seconds:
        raise BenchmarkError(f"{shared} requests shared a job")
    return rate, samples


def by_source(setup: Setup, case: Case, reply: Reply) -> Rate:
    rate, samples = by_url(setup, BySource, case, reply)
    require_equal([sample.body for sample in samples], reply)
    return rate


def require_near(case: Case, samples: list[Sample]) -> None:
    """Another server's request becomes a pipeline of its own, so the reference is the measure."""
    if (error := result_error(case, samples[0].body)) > TOLERATED_ERROR:
        raise BenchmarkError(f"a reply is wrong by {error:.2f} levels")


def by_imgproxy(setup: Setup, case: Case, reply: Reply) -> Rate:
    rate, samples = by_url(setup, ByUrl, case, reply)
    require_near(case, samples)
    return rate


def by_imaginary(setup: Setup, case: Case, reply: Reply) -> Rate:
    rate, samples = saturate(setup, [AsNextcloud(**vars(case))], connections_for(case, reply))
    require_near(case, samples)
    return rate


def by_batch(setup: Setup, case: Case, reply: Reply) -> Rate:
    items = max(min(BATCH_BYTES // len(case.body()), connections_for(case, reply)), 1)
    shard = Shard(**vars(replace(case, route="/v1/batch")), members=(case,), count=items)
    rate, samples = saturate(setup, [shard], CORES * 3 // 2)
    results = check_reply(io.BytesIO(join_chunks(samples[0].body)), [case], items)
    require_equal([file for _, file in results], reply)
    return replace(rate, per_second=rate.per_second * items)


def time_prismctl(setup: Setup, case: Case, reply: Reply, files: int) -> float:
    with tempfile.TemporaryDirectory(dir=setup.folder) as root:
        tree = Tree(Path(root), files, 1, [case.body()], [reply.body])
        make_tree(tree, links=True)
        seconds = run_client(setup.server, "process", f"{root}/in", f"{root}/out",
                             *flags_of(case.query()))
        clear_outputs(tree)
    return seconds


def by_prismctl(setup: Setup, case: Case, reply: Reply) -> Rate:
    """The runs grow until one is so long that starting up counts for little."""
    if not CLIENT.is_file():
        raise Skipped(f"{CLIENT} is missing")
    files, least_seconds = 8 * connections_for(case, reply), 3 * setup.seconds
    while ((seconds := time_prismctl(setup, case, reply, files)) < least_seconds
           and files < MOST_FILES):
        files = min(round(files * 2 * least_seconds / seconds), MOST_FILES)
    return Rate(files / seconds, {})


def wait_for_jobs(server: Server, key: str, least: int) -> None:
    end = time.monotonic() + PATIENCE_SECONDS
    while (jobs := server.status()["jobs"])[key] < least:
        if time.monotonic() > end:
            raise BenchmarkError(f"the queue is stuck: {jobs}")
        time.sleep(POLL_SECONDS)


def by_job(setup: Setup, case: Case, reply: Reply) -> Rate:
    if setup.no_broker:
        raise Skipped(setup.no_broker)
    server = setup.server
    wait_for_jobs(server, "connected", True)
    with ExitStack() as stack:
        submitter = Submitter(server, [case], stack)
        submitter.submit(BACKLOG)
        first, _ = keep_busy(server, submitter, setup.seconds / 2, BACKLOG)
        start = time.monotonic()
        last, _ = keep_busy(server, submitter, 2 * setup.seconds, BACKLOG)
        rate = (last - first) / (time.monotonic() - start)
    wait_for_jobs(server, "done", submitter.count)
    serial = submitter.count - 1
    files = setup.folder.glob(f"{serial % FOLDERS}/{serial}.*")
    require_equal([path.read_bytes() for path in files], reply)
    return Rate(rate, {})


MEASURES: dict[str, Callable[[Setup, Case, Reply], Rate]] = {
    "upload": by_upload, "source": by_source, "imgproxy": by_imgproxy, "imaginary": by_imaginary,
    "batch": by_batch, "prismctl": by_prismctl, "job": by_job,
}
