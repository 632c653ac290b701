"""Jobs and their destinations, with one worker and a real broker."""

import fcntl
import hashlib
import json
import os
import re
import threading
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

import png_file
from broker import Broker, accepted, finish, outcome_of, state_of, submit, wait_until_connected
from harness import Daemon, wait_for
from images import noise
from metrics_page import scrape
from origin import Origin, held, in_turn, need_network, page
from test_openapi import Description

IMAGE = png_file.write(noise(24, 16))
SOURCE = "local:///a.png"


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    """Sources and destinations share a folder, which is when they can collide."""
    root = tmp_path_factory.mktemp("root")
    (root / "a.png").write_bytes(IMAGE)
    with Broker(tmp_path_factory.mktemp("broker")) as broker, Origin() as origin, Daemon(
            "--nats", broker.url, "--source-root", root, "--destination-root", root,
            "--allow-source", f"{origin.url}/in", "--nats-tries", "3", "--nats-retry-wait", "20ms",
            "--allow-destination", f"{origin.url}/out", "--nats-ack-wait", "0.6",
            "--log-level", "debug") as daemon, broker.client() as client:
        wait_until_connected(daemon)
        yield SimpleNamespace(root=root, broker=broker, origin=origin, daemon=daemon, client=client)


@pytest.fixture
def web(rig):
    need_network(rig.daemon)
    rig.origin.visits.clear()
    return rig.origin


@contextmanager
def stalled(origin, path):
    gate = threading.Event()
    try:
        yield origin.serve(path, held(page(IMAGE), gate))
    finally:
        gate.set()


def assert_failed(outcome, status, code, cause, attempt=1):
    assert outcome["state"] == "failed", outcome
    assert (outcome["status"], outcome["code"], outcome["attempt"]) == (status, code, attempt)
    assert cause in outcome["error"]


def test_without_a_broker_the_routes_name_the_setting(daemon):
    submit(daemon, source=SOURCE).assert_problem(501, "not_implemented", "nats")
    daemon.request("GET", "/v1/jobs/a").assert_problem(501, "not_implemented", "nats")
    assert daemon.status()["jobs"] is None


@pytest.mark.parametrize("pipeline", [
    "op=invert", "?op=invert", {"ops": ["invert"]},
    {"ops": ["invert"], "progressive": True, "png.progressive": False},
])
def test_a_job_gives_the_bytes_of_a_request(rig, pipeline):
    reply = submit(rig.daemon, source=SOURCE, pipeline=pipeline, destination="local:///x/y z/é.*")
    job_id = accepted(reply)
    assert json.loads(reply.body) == {"id": job_id, "state": "queued"}
    assert reply.headers["Location"] == f"/v1/jobs/{job_id}"
    expected = rig.daemon.process(IMAGE, "op=invert").content()
    assert outcome_of(rig.daemon, job_id) == {
        "id": job_id, "state": "done", "attempt": 1,
        "outputs": [{"rendition": None, "destination": "local:///x/y z/é.png", "format": "png",
                     "width": 24, "height": 16, "frames": 1, "dropped": [],
                     "bytes": len(expected)}]}
    assert {path.name: path.read_bytes() for path in (rig.root / "x/y z").iterdir()} == {
        "é.png": expected}
    wait_for(lambda: rig.client.queued() == 0)


def test_version_1_is_taken_straight_from_the_broker(rig):
    """The fixture never changes: jobs like it may wait in a queue while prismd is upgraded."""
    fixture = Path(__file__).with_name("job_version_1.json").read_bytes()
    receipt = rig.client.ask("prismd.jobs.fixture-1", fixture)
    outputs = outcome_of(rig.daemon, "fixture-1")["outputs"]
    assert [(each["rendition"], each["destination"], each["width"]) for each in outputs] == [
        ("full", "local:///fixture/a.full.png", 24), ("small", "local:///fixture/a.small.jpg", 12)]
    assert (rig.root / "fixture/a.small.jpg").read_bytes() == rig.daemon.process(
        IMAGE, "op=invert&op=resize:12&format=jpeg").content()
    record = rig.client.records(["fixture-1"])["fixture-1"]
    assert record.pop("submitted") > 1e12
    assert record == {"version": 1, "id": "fixture-1", "state": "done", "attempt": 1,
                      "sequence": receipt["seq"], "outputs": outputs}


def job(**changes):
    whole = {"source": SOURCE, "destination": "local:///refused.png"} | changes
    return json.dumps({key: value for key, value in whole.items() if value is not None}).encode()


@pytest.mark.parametrize("text, status, code, cause", [
    (b"", 400, "bad_job", "empty"),
    (b'{"source": ', 400, "bad_job", "line 1"),
    (b"[]", 400, "bad_job", "one JSON object"),
    (job().decode().encode("utf-16"), 400, "bad_job", "UTF-16"),
    (job(version=2, later=1), 400, "bad_job", "version"),
    (job(pipline=""), 400, "bad_job", 'did you mean "pipeline"'),
    (job(source=None), 400, "bad_job", "no source"),
    (job(destination=7), 400, "bad_job", "destination must be a string"),
    (job(id="a.>"), 400, "bad_job", "an id is"),
    (job(id="a\r\nPUB b"), 400, "bad_job", "an id is"),
    (job(pipeline=["blur"]), 400, "bad_job", "pipeline must be"),
    (job(pipeline="op=blurr"), 400, "bad_pipeline", "blurr"),
    (job(pipeline=" " * 300000), 413, "body_too_large", "at most"),
    (job(source="a.png"), 400, "bad_source", "source: "),
    (job(source="local:///../a.png"), 403, "source_not_allowed", "dots"),
    (job(destination="b.png"), 400, "bad_destination", "destination: "),
    (job(source="http://127.0.0.1;a.png"), 400, "bad_source", "no valid host"),
    (job(destination="http://127.0.0.1;b.png"), 400, "bad_destination", "no valid host"),
    (job(destination="local:///folder/"), 400, "bad_destination", "folder"),
    (job(destination="local:///.prismd-draft-1"), 400, "bad_destination", "reserved"),
    (job(destination="local:///../b.png"), 403, "destination_not_allowed", "dots"),
    (job(destination=SOURCE), 400, "bad_destination", "own source"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_job_is_refused_by_the_route_and_by_the_worker(rig, text, status, code, cause):
    rig.daemon.request("POST", "/v1/jobs", text).assert_problem(status, code, cause)
    rig.client.ask("prismd.jobs.direct", text)
    assert_failed(outcome_of(rig.daemon, "direct"), status, code, cause)
    assert not (rig.root / "refused.png").exists()


def test_a_job_as_editors_save_it(rig):
    text = json.dumps({"source": SOURCE, "destination": "local:///saved.*"}, indent=2)
    reply = rig.daemon.request("POST", "/v1/jobs", text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert outcome_of(rig.daemon, accepted(reply))["state"] == "done"


def test_ids_that_name_no_job(rig):
    for job_id in ("never", "", "*", "%3E", "a%22b", "a/b"):
        rig.daemon.request("GET", f"/v1/jobs/{job_id}").assert_problem(404, "not_found")
    rig.client.ask("prismd.jobs.one", job(id="other"))
    assert_failed(outcome_of(rig.daemon, "one"), 400, "bad_job", "subject")
    rig.client.ask("prismd.jobs.a+b", job())
    wait_for(lambda: rig.client.queued() == 0)
    assert "no valid id" in rig.daemon.log()


@pytest.mark.parametrize("content, status, code, cause", [
    (IMAGE[:200], 422, "damaged_image", ""), (b"", 415, "unknown_format", "empty"),
    (None, 404, "source_not_found", "bad.png")], ids=["cut", "empty", "missing"])
def test_a_bad_image_fails_once(rig, content, status, code, cause):
    (rig.root / "bad.png").unlink(missing_ok=True)
    if content is not None:
        (rig.root / "bad.png").write_bytes(content)
    outcome = finish(rig.daemon, source="local:///bad.png", destination="local:///never/a.png")
    assert_failed(outcome, status, code, cause)
    assert not (rig.root / "never").exists()


def test_a_source_is_never_overwritten(rig):
    (rig.root / "alias").symlink_to(".")
    (rig.root / "link.png").symlink_to("a.png")
    for source, destination in [(SOURCE, "local:///a.*"), (SOURCE, "local:///alias/a.png"),
                                ("local:///link.png", SOURCE), (SOURCE, "local:///./a.png")]:
        outcome = finish(rig.daemon, source=source, pipeline="op=invert", destination=destination)
        assert_failed(outcome, 400, "bad_destination", "own source")
    assert (rig.root / "a.png").read_bytes() == IMAGE


def test_files_stay_beneath_the_root(rig, tmp_path):
    (rig.root / "away").symlink_to(tmp_path)
    (rig.root / "climb").symlink_to(os.path.relpath(tmp_path, rig.root))
    for path in ("away/a.png", "climb/new/a.png"):
        outcome = finish(rig.daemon, source=SOURCE, destination=f"local:///{path}")
        assert_failed(outcome, 403, "destination_not_allowed", "destination-root")
    (tmp_path / "kept").write_text("kept")
    (rig.root / "pointer.png").symlink_to(tmp_path / "kept")
    assert finish(rig.daemon, source=SOURCE, destination="local:///pointer.png")["state"] == "done"
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"kept": "kept"}
    (rig.root / "folder").mkdir()
    for path, cause in [("a.png/b.png", "Not a directory"), ("folder", "not a regular file"),
                        ("n" * 300, "too long")]:
        outcome = finish(rig.daemon, source=SOURCE, destination=f"local:///{path}")
        assert_failed(outcome, 400, "bad_destination", cause)


def test_a_draft_in_use_is_awaited_and_a_dead_one_replaced(rig):
    (folder := rig.root / "drafts").mkdir()
    draft = folder / f".prismd-draft-{hashlib.sha256(b'b.png').hexdigest()[:32]}"
    with draft.open("wb", buffering=0) as other_writer:
        fcntl.flock(other_writer, fcntl.LOCK_EX)
        other_writer.write(b"x" * 100000)
        processed = rig.daemon.status()["queue"]["succeeded"]
        job_id = accepted(submit(rig.daemon, source=SOURCE, destination="local:///drafts/b.png"))
        wait_for(lambda: rig.daemon.status()["queue"]["succeeded"] > processed)
        assert not threading.Event().wait(0.1)
        assert state_of(rig.daemon, job_id)["state"] == "running"
        assert list(folder.iterdir()) == [draft] and draft.stat().st_size == 100000
    assert outcome_of(rig.daemon, job_id)["state"] == "done"
    assert [path.read_bytes() for path in folder.iterdir()] == [rig.daemon.process(IMAGE).content()]


def test_results_are_put_over_http(rig, web):
    bodies = []
    web.serve("/out/a.s.png", lambda visit: (bodies.append(visit.body), page(b"ok", 201)(visit)))
    secret_url = web.url.replace("//", "//me:sesame@") + "/out/a.*?signature=sesame"
    outcome = finish(rig.daemon, source=SOURCE, pipeline={"renditions": {"s": "op=flip"}},
                     destination=secret_url)
    assert outcome["outputs"][0]["destination"] == f"{web.url}/out/a.s.png"
    assert bodies == [rig.daemon.process(IMAGE, "op=flip").content()]
    [(path, headers, _)] = web.visits
    assert (path, headers["Content-Type"]) == ("/out/a.s.png?signature=sesame", "image/png")
    assert headers["Authorization"] == "Basic bWU6c2VzYW1l"
    assert "sesame" not in rig.daemon.log()


def test_puts_have_the_guards_of_sources(rig, web):
    for destination in (f"{web.url}/in/a.png", f"{web.url}/out/..%2Fa.png", "s3://bucket/a.png"):
        submit(rig.daemon, source=SOURCE, destination=destination).assert_problem(
            403, "destination_not_allowed", "allow-destination")
    submit(rig.daemon, source=f"{web.url}/out/a.png", destination="local:///b.png").assert_problem(
        403, "source_not_allowed")
    moved = web.serve("/out/moved.png", page(b"", 307, Location=f"{web.url}/out/there.png"))
    assert_failed(finish(rig.daemon, source=SOURCE, destination=moved), 502, "destination_failed",
                  "307")
    assert len(web.visits) == 1

    by_name = f"http://localhost:{web.server_port}"
    with Daemon("--nats", rig.broker.url, "--nats-name", "guarded", "--source-root", rig.root,
                "--allow-source", web.url, "--allow-destination", by_name) as daemon:
        wait_until_connected(daemon)
        assert_failed(finish(daemon, source=SOURCE, destination=f"{by_name}/out/a.png"), 403,
                      "destination_not_allowed", "not public")
        submit(daemon, source=SOURCE, destination="local:///b.png").assert_problem(
            403, "destination_not_allowed", "destination-root")
    assert len(web.visits) == 1


def test_passing_faults_are_tried_again(rig, web):
    source = web.serve("/in/flaky.png", in_turn(page(b"", 503), page(IMAGE), page(IMAGE)))
    destination = web.serve("/out/flaky.png", in_turn(page(b"", 429), page(b"")))
    outcome = finish(rig.daemon, id="flaky", source=source, destination=destination)
    assert (outcome["state"], outcome["attempt"]) == ("done", 3)
    for pause in ("0.02", "0.04"):
        assert f"job flaky will be tried again in {pause} s" in rig.daemon.log()


@pytest.mark.parametrize("status, tries", [(500, 3), (403, 1)])
def test_tries_run_out(rig, web, status, tries):
    destination = web.serve("/out/down.png", page(b"", status))
    assert_failed(finish(rig.daemon, source=SOURCE, destination=destination), 502,
                  "destination_failed", str(status), tries)
    assert len(web.visits) == tries


def test_a_long_job_keeps_its_deadline_away(rig, web):
    def deliveries():
        return rig.client.api("CONSUMER.INFO.prismd-jobs.workers")["delivered"]["consumer_seq"]

    with stalled(web, "/in/slow.png") as source:
        job_id = accepted(submit(rig.daemon, source=source, destination="local:///slow.png"))
        wait_for(lambda: web.visits)
        before = deliveries()
        assert not threading.Event().wait(1)
        assert state_of(rig.daemon, job_id)["state"] == "running"
        assert deliveries() == before
    assert outcome_of(rig.daemon, job_id)["attempt"] == 1


def test_an_earlier_job_never_answers_for_a_later_one(rig, web):
    skipped = rig.daemon.status()["jobs"]["skipped"]
    with stalled(web, "/in/old.png") as source:
        accepted(submit(rig.daemon, id="again", source=source, destination="local:///old.png"))
        wait_for(lambda: web.visits)
        new = finish(rig.daemon, id="again", source=SOURCE, destination="local:///new.png")
        assert new["outputs"][0]["destination"] == "local:///new.png"
    wait_for(lambda: rig.daemon.status()["jobs"]["skipped"] == skipped + 1)
    assert state_of(rig.daemon, "again") == new


@pytest.mark.once
def test_replies_are_as_described(rig):
    description = Description(rig.daemon.request("GET", "/openapi.json").json())
    fixture = json.loads(Path(__file__).with_name("job_version_1.json").read_text())
    assert description.faults("Job", fixture) == []
    for source in (SOURCE, "local:///none.png"):
        reply = submit(rig.daemon, source=source, destination="local:///described.*")
        description.check_reply("POST", "/v1/jobs", reply)
        assert description.faults("JobState", outcome_of(rig.daemon, accepted(reply))) == []
    description.check_reply("POST", "/v1/jobs", submit(rig.daemon))
    assert description.faults("Status", rig.daemon.status()) == []


def test_metrics_count_jobs_under_the_manuals_names(rig):
    finish(rig.daemon, source=SOURCE, destination="local:///counted.png")
    wait_for(lambda: scrape(rig.daemon)("broker_jobs_held") == 0)
    metric, counts = scrape(rig.daemon), rig.daemon.status()["jobs"]
    assert metric("broker_jobs_total", outcome="done") == counts["done"] > 0
    assert metric("broker_submissions_total") == counts["submitted"] > 0
    served = rig.daemon.request("GET", "/metrics").content().decode()
    manual = (Path(__file__).parents[2] / "docs/monitoring.md").read_text()
    assert set(re.findall(r"TYPE prismd_(broker_\w+)", served)) == set(
        re.findall(r"`(broker_\w+)`", manual))


def test_a_job_that_the_broker_dropped_does_not_run_for_ever(rig):
    for state in ("queued", "running"):
        rig.client.ask("prismd.results.purged", {"version": 1, "id": "purged", "state": state,
                                                 "sequence": 1, "submitted": 1, "attempt": 1})
        rig.daemon.request("GET", "/v1/jobs/purged").assert_problem(404, "not_found", "again")


def test_a_job_fetches_its_second_image(rig):
    (rig.root / "flat.png").write_bytes(IMAGE)
    job = {"source": SOURCE, "destination": "local:///second/out.png"}
    pipeline = "op=combine:flat:difference"
    submit(rig.daemon, **job, pipeline=pipeline).assert_problem(400, "bad_pipeline", "with.flat")
    submit(rig.daemon, **job, pipeline=f"{pipeline}&with.flat=s3://b/k").assert_problem(
        403, "source_not_allowed", "flat")
    assert finish(rig.daemon, **job,
                  pipeline=f"{pipeline}&with.flat=local:///flat.png")["state"] == "done"
    assert not png_file.read((rig.root / "second/out.png").read_bytes()).any()
    missing = finish(rig.daemon, **job, pipeline=f"{pipeline}&with.flat=local:///none.png")
    assert missing["state"] == "failed" and "second image 'flat'" in str(missing)
