"""Workers and brokers that come and go."""

import json
import os
import shutil
import signal
import socket
import threading
from contextlib import ExitStack, closing, contextmanager

import pytest

import png_file
from broker import Broker, accepted, finish, outcome_of, state_of, submit, wait_until_connected
from harness import BACKEND, Daemon, Reply, run, wait_for
from images import noise
from metrics_page import scrape
from origin import Origin, held, need_network, page

IMAGES = [png_file.write(noise(8 + index, 8)) for index in range(7)]
JOB = {"source": "local:///0.png", "destination": "local:///a.png"}


class Fleet:
    def __init__(self, folder, stack):
        self.stack = stack
        self.sources, self.results = folder / "sources", folder / "results"
        self.sources.mkdir()
        self.results.mkdir()
        for index, image in enumerate(IMAGES):
            (self.sources / f"{index}.png").write_bytes(image)
        (self.sources / "bad.png").write_bytes(IMAGES[0][:100])
        self.broker = stack.enter_context(Broker(folder / "broker"))

    def node(self, *flags, connects=True, backend="cpu"):
        """A GPU's daemon is slow to start, and matters only where there is much to do."""
        daemon = self.stack.enter_context(Daemon(
            "--nats", self.broker.url, "--source-root", self.sources, "--nats-ack-wait", "1",
            "--destination-root", self.results, "--threads", "1", "--http-threads", "1", *flags,
            backend=backend))
        if connects:
            wait_until_connected(daemon)
        return daemon

    def api(self, action, body=b""):
        with self.broker.client() as client:
            return client.api(action, body)

    def queued(self):
        return self.api("STREAM.INFO.prismd-jobs")["state"]["messages"]


@pytest.fixture
def fleet(tmp_path):
    with ExitStack() as stack:
        yield Fleet(tmp_path, stack)


@pytest.fixture
def slow(fleet):
    """A job whose source arrives once `gate` is set."""
    origin = fleet.stack.enter_context(Origin())
    origin.gate = threading.Event()
    fleet.stack.callback(origin.gate.set)
    origin.job = JOB | {"source": origin.serve("/a.png", held(page(IMAGES[0]), origin.gate))}

    def node(*flags):
        daemon = fleet.node("--allow-source", origin.url, *flags)
        need_network(daemon)
        return daemon

    origin.node = node
    return origin


def kill(daemon):
    daemon.exit_status = -signal.SIGKILL
    daemon.child.kill()
    daemon.child.wait()


@contextmanager
def paused(daemons):
    for daemon in daemons:
        daemon.child.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        for daemon in daemons:
            daemon.child.send_signal(signal.SIGCONT)


def counts(daemon):
    return daemon.status()["jobs"]


@pytest.mark.parametrize("count", [pytest.param(5000, marks=pytest.mark.once),
                                   pytest.param(300, marks=pytest.mark.concurrency)])
def test_no_job_is_lost_with_a_worker_and_the_broker(fleet, count):
    desk = fleet.node("--nats-work", "false")
    sources = {f"job-{index}": "bad" if index % 50 == 7 else index % len(IMAGES)
               for index in range(count)}
    with closing(desk.connect()) as connection:
        for job_id, source in sources.items():
            connection.request("POST", "/v1/jobs", json.dumps({
                "id": job_id, "source": f"local:///{source}.png", "pipeline": "op=invert",
                "destination": f"local:///{job_id[-1]}/{job_id}.*"}).encode())
            accepted(Reply.read(connection.getresponse()))
    assert fleet.queued() == count

    # They start without the broker, so that none has a lead.
    fleet.broker.stop()
    workers = [fleet.node("--nats-max-jobs", str(count // 100), connects=False, backend=backend)
               for backend in (BACKEND, BACKEND, "cpu")]
    fleet.broker.start()
    lost = wait_for(lambda: next((each for each in workers
                                  if (seen := counts(each))["done"] and seen["held"]), None))
    workers.remove(lost)
    # The others could empty the queue in the time that a process takes to end.
    with paused(workers):
        kill(lost)
    wait_for(lambda: fleet.queued() < count * 0.8)
    # The short run keeps its workers busy while the broker stops, so they may finish by then.
    is_long = count >= 5000
    with paused(workers if is_long else []):
        fleet.broker.stop()
    if is_long:
        assert len(list(fleet.results.glob("*/job-*"))) < count * 0.97, "the restart came too late"
    fleet.broker.start()
    wait_for(lambda: fleet.queued() == 0)

    with fleet.broker.client() as client:
        records = client.records(list(sources))
    expected = [desk.process(image, "op=invert").content() for image in IMAGES]
    assert {path.name: path.read_bytes() for path in fleet.results.glob("*/*")} == {
        f"{job_id}.png": expected[source] for job_id, source in sources.items() if source != "bad"}
    assert {job_id: (each["state"], each.get("code")) for job_id, each in records.items()} == {
        job_id: ("failed", "damaged_image") if source == "bad" else ("done", None)
        for job_id, source in sources.items()}
    wait_until_connected(desk)
    assert state_of(desk, "job-7")["status"] == 422


def test_a_node_serves_while_the_broker_is_away(fleet):
    fleet.broker.stop()
    daemon = fleet.node(connects=False)
    for _ in range(2):
        wait_until_connected(daemon, False)
        submit(daemon, **JOB).assert_problem(503, "broker_unavailable")
        daemon.request("GET", "/v1/jobs/a").assert_problem(503, "broker_unavailable")
        assert daemon.request("GET", "/readyz").status == daemon.process(IMAGES[0]).status == 200
        assert counts(daemon)["error"] and scrape(daemon)("broker_connected") == 0
        fleet.broker.start()
        wait_until_connected(daemon)
        assert finish(daemon, **JOB)["state"] == "done"
        assert scrape(daemon)("broker_connected") == 1
        fleet.broker.stop()


@pytest.mark.concurrency
def test_a_silent_broker_holds_up_no_other_request(fleet):
    daemon = fleet.node()
    fleet.broker.child.send_signal(signal.SIGSTOP)
    os.waitpid(fleet.broker.child.pid, os.WUNTRACED)  # until all its threads have stopped
    with closing(daemon.connect()) as waiting:
        waiting.request("POST", "/v1/jobs", json.dumps(JOB).encode())
        assert daemon.process(IMAGES[0]).status == 200
        fleet.broker.child.kill()
        Reply.read(waiting.getresponse()).assert_problem(503, "broker_unavailable")


@pytest.mark.once
def test_a_new_job_hides_the_old_outcome_until_it_is_done(fleet):
    desk, worker = fleet.node("--nats-work", "false"), fleet.node()
    assert finish(desk, id="a", **JOB | {"source": "local:///bad.png"})["state"] == "failed"
    worker.child.terminate()
    worker.child.wait()
    for _ in range(2):
        accepted(submit(desk, id="a", **JOB))
        assert state_of(desk, "a") == {"id": "a", "state": "queued"}
    fleet.node()
    assert outcome_of(desk, "a")["state"] == "done"
    assert counts(desk)["done"] == 0 and counts(desk)["submitted"] == 3


def test_streams_that_vanish_are_made_again(fleet):
    daemon = fleet.node()
    assert finish(daemon, id="a", **JOB | {"source": "local:///bad.png"})["state"] == "failed"
    fleet.api("STREAM.DELETE.prismd-jobs")
    wait_for(lambda: submit(daemon, id="a", **JOB).status == 202)
    wait_for((fleet.results / "a.png").exists)
    assert outcome_of(daemon, "a")["state"] == "done"


@pytest.mark.concurrency
def test_a_job_from_before_a_loss_of_data_does_not_remove_a_new_one(fleet, slow):
    """Both have the sequence 1."""
    daemon = slow.node("--nats-ack-wait", "600")
    old_id = accepted(submit(daemon, **slow.job))
    wait_for(lambda: slow.visits)
    fleet.broker.stop()
    shutil.rmtree(fleet.broker.folder / "jetstream")
    wait_until_connected(daemon, False)
    fleet.broker.start()
    wait_until_connected(daemon)
    gate = threading.Event()
    fleet.stack.callback(gate.set)
    source = slow.serve("/b.png", held(page(IMAGES[1]), gate))
    new_id = accepted(submit(daemon, source=source, destination="local:///b.png"))
    wait_for(lambda: fleet.api("CONSUMER.INFO.prismd-jobs.workers")["num_ack_pending"])
    slow.gate.set()
    wait_for(lambda: counts(daemon)["done"])
    assert state_of(daemon, old_id)["state"] == "done"
    assert state_of(daemon, new_id).get("state") == "running" and fleet.queued() == 1
    gate.set()
    assert outcome_of(daemon, new_id)["state"] == "done"
    wait_for(lambda: fleet.queued() == 0)


@pytest.mark.once
def test_an_operators_own_stream_and_consumer_are_left_alone(fleet, slow):
    stream = fleet.api("STREAM.CREATE.own-jobs", {
        "name": "own-jobs", "subjects": ["own.jobs.>"], "retention": "workqueue",
        "storage": "memory", "max_msgs": 1, "discard": "new"})["config"]
    consumer = fleet.api("CONSUMER.DURABLE.CREATE.own-jobs.workers", {
        "stream_name": "own-jobs",
        "config": {"durable_name": "workers", "ack_policy": "explicit", "max_batch": 1}})["config"]
    daemon = slow.node("--nats-name", "own", "--nats-keep", "5min")
    job_id = accepted(submit(daemon, **slow.job))
    submit(daemon, **JOB).assert_problem(503, "broker_unavailable", "maximum messages")
    slow.gate.set()
    assert outcome_of(daemon, job_id)["state"] == "done"
    assert fleet.api("STREAM.INFO.own-jobs")["config"] == stream
    assert fleet.api("CONSUMER.INFO.own-jobs.workers")["config"] == consumer
    assert fleet.api("STREAM.INFO.own-results")["config"]["max_age"] == 300e9


def test_a_worker_leaves_room_for_requests(fleet, slow):
    daemon = slow.node("--max-queue", "2")
    ids = [accepted(submit(daemon, **slow.job)) for _ in range(4)]
    wait_for(lambda: slow.visits)
    assert [state_of(daemon, each)["state"] for each in ids] == ["running"] + ["queued"] * 3
    assert daemon.process(IMAGES[0]).status == 200
    slow.gate.set()
    assert [outcome_of(daemon, each)["attempt"] for each in ids] == [1] * 4


def test_stalled_origins_do_not_hold_up_the_queue(slow):
    daemon = slow.node()
    stalled = [accepted(submit(daemon, **slow.job)) for _ in range(5)]
    assert finish(daemon, **JOB)["state"] == "done"
    assert {state_of(daemon, each)["state"] for each in stalled} == {"running"}
    slow.gate.set()


def test_a_job_waits_until_its_record_can_be_written(fleet):
    config = {"name": "prismd-results", "subjects": ["prismd.results.>"], "max_msg_size": 10}
    fleet.api("STREAM.CREATE.prismd-results", config)
    daemon = fleet.node()
    job_id = accepted(submit(daemon, **JOB))
    wait_for(lambda: f"warning: job {job_id} waits" in daemon.log())
    assert fleet.queued() == 1
    fleet.api("STREAM.UPDATE.prismd-results", config | {"max_msg_size": -1})
    assert outcome_of(daemon, job_id)["state"] == "done"


@pytest.mark.concurrency
@pytest.mark.parametrize("is_patient", [True, False])
def test_a_stopping_worker_finishes_or_hands_back(fleet, slow, is_patient):
    desk, worker = slow.node("--nats-work", "false"), slow.node("--nats-ack-wait", "600")
    held_id = accepted(submit(desk, **slow.job))
    wait_for(lambda: slow.visits)
    worker.child.terminate()
    wait_for(lambda: "stopping" in worker.log())
    if is_patient:
        slow.gate.set()
    else:
        worker.child.terminate()
    worker.child.wait()
    assert state_of(desk, held_id)["state"] == ("done" if is_patient else "queued")
    slow.gate.set()
    later_id = accepted(submit(desk, **JOB))
    slow.node()
    assert outcome_of(desk, held_id)["state"] == outcome_of(desk, later_id)["state"] == "done"


@pytest.mark.once
def test_another_worker_finishes_the_job_of_a_killed_one(fleet, slow):
    worker = slow.node()
    job_id = accepted(submit(worker, **slow.job))
    wait_for(lambda: slow.visits)
    kill(worker)
    slow.gate.set()
    heir = slow.node()
    assert outcome_of(heir, job_id)["state"] == "done"
    assert len(slow.visits) > 1
    assert (fleet.results / "a.png").read_bytes() == heir.process(IMAGES[0]).content()


@pytest.mark.once
def test_a_job_whose_workers_keep_dying_fails(fleet, slow):
    flags = ("--nats-tries", "2", "--nats-ack-wait", "0.5")
    job_id = accepted(submit(slow.node("--nats-work", "false"), **slow.job))
    for tries in (1, 2):
        worker = slow.node(*flags)
        wait_for(lambda: len(slow.visits) == tries)
        kill(worker)
    outcome = outcome_of(slow.node(*flags), job_id)
    assert (outcome["state"], outcome["code"]) == ("failed", "job_abandoned")
    # An old nats-server may count from 1 again after a delivery to a dead worker: see
    # https://github.com/nats-io/nats-server/pull/5305
    assert len(slow.visits) in (2, 3)


def test_a_reload_changes_where_results_may_go(fleet, site):
    site.write("prismd.conf", "allow-destination = local:///public\n")
    daemon = fleet.node("--config", site.folder / "prismd.conf")
    submit(daemon, **JOB).assert_problem(403, "destination_not_allowed")
    site.write("prismd.conf", "")
    daemon.reload()
    assert finish(daemon, **JOB)["state"] == "done"


@pytest.mark.once
def test_check_tells_of_the_broker(fleet):
    flags = ("--check", "--backend", "cpu", "--nats")
    assert "is connected; prismd-jobs will be created" in run(*flags, fleet.broker.url).stdout
    accepted(submit(fleet.node("--nats-work", "false"), **JOB))
    assert "jobs in prismd-jobs: 1" in run(*flags, fleet.broker.url).stdout
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        away = f"127.0.0.1:{deaf.getsockname()[1]}"
        result = run(*flags, away)
        assert result.returncode == 0 and f"{away} is unavailable" in result.stdout
        assert "is connected" in run(*flags, f"{away}, {fleet.broker.url.upper()}/").stdout
