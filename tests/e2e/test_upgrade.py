"""What users of version 0.1.0 have stored. The fixtures never change: broker_version_1.json holds
the streams, the consumer and the messages as that program made them."""

import json
import shutil
from pathlib import Path

import png_file
from broker import Broker, finish, outcome_of, state_of, wait_until_connected
from images import noise
from origin import Origin
from test_openapi import Description

HERE = Path(__file__).parent
IMAGE = png_file.write(noise(24, 16))


def test_settings_streams_jobs_and_outcomes_of_version_1_open(site, tmp_path):
    stored = json.loads((HERE / "broker_version_1.json").read_text())
    shutil.copy(HERE / "settings_version_1.conf", site.config)
    for name in ("logo.png", "sources/1.png"):
        site.write(name, IMAGE)
    site.write("s3-credentials", "aws_access_key_id = id\naws_secret_access_key = secret\n")
    (site.folder / "results").mkdir()
    with Broker(tmp_path / "broker") as broker, broker.client() as client, Origin() as s3:
        for stream in stored["streams"]:
            client.api(f"STREAM.CREATE.{stream['name']}", stream)
        client.api("CONSUMER.DURABLE.CREATE.prismd-jobs.workers",
                   {"stream_name": "prismd-jobs", "config": stored["consumer"]})
        for subject, text in stored["messages"].items():
            client.ask(subject, text.encode())

        with site.daemon("--nats", broker.url, "--s3-endpoint", s3.url) as daemon:
            wait_until_connected(daemon)
            assert {each: state_of(daemon, each) for each in stored["states"]} == stored["states"]
            description = Description(daemon.request("GET", "/openapi.json").json())
            for state in stored["states"].values():
                assert description.faults("JobState", state) == []
            assert outcome_of(daemon, "waiting")["state"] == "done"
            assert (site.folder / "results/waiting.png").read_bytes() == daemon.process(
                IMAGE, "op=invert").content()
            outcome = finish(daemon, source="local:///1.png", pipeline="preset=soft",
                             destination="local:///new.*")
            assert outcome["outputs"][0]["destination"] == "local:///new.jpg"
        for stream in stored["streams"]:
            config = client.api(f"STREAM.INFO.{stream['name']}")["config"]
            assert config == config | stream
