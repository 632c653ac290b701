"""What conf/Dockerfile and conf/kubernetes.yaml ask of the daemon. No container is run."""

import re
from pathlib import Path

import pytest

from harness import Daemon, wait_for

CONF = Path(__file__).parents[2] / "conf"
DOCKERFILE, MANIFEST = (CONF / "Dockerfile").read_text(), (CONF / "kubernetes.yaml").read_text()


@pytest.mark.once
def test_the_daemon_fits_the_image_and_the_manifest(tmp_path):
    secret, spool = re.findall(r"mountPath: ([\w/]+)", MANIFEST)
    (tmp_path / "tokens").write_text("sesame\n")
    flags = re.findall(r"^ +- (--\S+)$", MANIFEST.replace(secret, str(tmp_path)), re.M)
    variables = dict(re.findall(r"\nENV (\w+)=(\S+)", DOCKERFILE.replace(spool, str(tmp_path))))
    assert variables["PRISMD_SPOOL_DIR"] == str(tmp_path)
    assert variables["PRISMD_LISTEN"].endswith(re.search(r"containerPort: (\d+)", MANIFEST)[1])
    flags.remove("--backend=cuda")

    # The harness's own --listen beats the variable.
    with Daemon(*flags, variables=variables) as daemon:
        probes = re.findall(r"httpGet: {path: (\S+),", MANIFEST)
        assert [daemon.request("GET", path).status for path in probes] == [200] * 3
        assert daemon.request("GET", "/v1/status").status == 401
        assert "warning" not in daemon.log()
        daemon.child.terminate()
        drain = wait_for(lambda: re.search(r"have (\d+) s to finish", daemon.log()))[1]
    pause = re.search(r'sleep, "(\d+)"', MANIFEST)[1]
    assert int(pause) + int(drain) < int(re.search(r"GracePeriodSeconds: (\d+)", MANIFEST)[1])
