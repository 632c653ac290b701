"""Flags, variables, the configuration file, and the commands that end by themselves."""

import re
import socket
from pathlib import Path

import pytest

from harness import BACKEND, Daemon, Reply, run

SHIPPED_CONFIG = Path(__file__).parents[2] / "conf/prismd.conf"
FAILURE, MISTAKE = 1, 2
ANY_PORT = "listen = 127.0.0.1:0\n"
SETTINGS = ["listen", "backend", "max-launch-ms", "max-body", "max-pixels", "host-memory",
            "device-memory", "timeout", "max-queue", "threads", "http-threads", "allow-anonymous",
            "filters-dir"]


@pytest.fixture
def config(tmp_path):
    def write(text):
        path = tmp_path / "prismd.conf"
        path.write_bytes(text.encode())
        return path

    return write


def assert_refused(result, *causes, status=MISTAKE):
    assert result.returncode == status, result
    for cause in causes:
        assert re.search(cause, result.stdout + result.stderr), result


def launch_budget(*flags, variables=None):
    with Daemon(*flags, backend="cpu", variables=variables) as daemon:
        return daemon.status()["max_launch_ms"]


def test_flags_beat_variables_which_beat_the_file(config):
    file = {"PRISMD_CONFIG": str(config("max-launch-ms = 7\n"))}
    variable = file | {"PRISMD_MAX_LAUNCH_MS": "8.5"}
    assert launch_budget() == 25
    assert launch_budget(variables=file) == 7
    assert launch_budget(variables=variable) == 8.5
    assert launch_budget("--max-launch-ms=9", variables=variable) == 9


def test_file_as_people_save_it(config):
    path = config('\ufeff# A comment\r\n\r\n  max-body=1M  \r\n\tmax-launch-ms = "7" ')
    assert launch_budget("--config", path) == 7


@pytest.mark.parametrize("text, causes", [
    ("# A comment\n\nmax-bdy = 1M\n", [r"(:|line )3\b", "max-bdy", "max-body"]),
    ("timeout = 5\nmax-body = lots\n", [r"(:|line )2\b", "max-body", "lots"]),
    ("timeout\n", [r"(:|line )1\b"]),
    ("[preset]\n", [r"(:|line )1\b", "presets"]),
    (ANY_PORT + "[presets]\nsoft = op=blurr:3\n", ["line 3", "soft", "blurr"]),
    (ANY_PORT + "[presets]\nsoft = op=watermark:a:opacity=2\n", ["line 3", "soft", "watermark"]),
    (ANY_PORT + "filters-dir = absent\n", ["filters-dir", "absent"]),
    ("\nlisten = 8080\n", ["line 2", "127.0.0.1:8080"]),
    ("\nlisten = 0.0.0.0:0\n", ["line 2", "allow-anonymous"]),
])
@pytest.mark.parametrize("command", [["--check"], []])
def test_bad_file_is_refused_with_its_line(config, command, text, causes):
    assert_refused(run(*command, "--config", config(text)), *causes)


def test_bad_address_in_a_flag_is_not_blamed_on_the_file(config):
    result = run("--listen=8080", "--config", config("listen = 127.0.0.1:0\n"))
    assert_refused(result, "8080")
    assert "line 1" not in result.stderr


def test_missing_file_is_refused(tmp_path):
    assert_refused(run("--check", "--config", tmp_path / "absent.conf"), "absent.conf")


@pytest.mark.parametrize("name, value", [
    ("backend", "opencl"),
    ("listen", "127.0.0.1:99999"),
    ("max-body", "-1"),
    ("max-body", "12Q"),
    ("max-body", "99999999999999999999G"),
    ("max-launch-ms", "nan"),
    ("max-queue", "0"),
    ("threads", "1.5"),
    ("timeout", "soon"),
])
def test_bad_value_is_refused(name, value):
    variable = "PRISMD_" + name.upper().replace("-", "_")
    assert_refused(run("--check", f"--{name}={value}"), name, re.escape(value))
    assert_refused(run("--check", variables={variable: value}), f"{variable}|{name}")


@pytest.mark.parametrize("argument, cause", [("--max-bdy=1M", "max-body"), ("stray", "stray")])
def test_unknown_argument_is_refused(argument, cause):
    assert_refused(run("--check", argument), cause)


def test_address_beyond_loopback_needs_consent():
    flags = ["--check", "--backend=cpu", "--listen=0.0.0.0:0"]
    assert_refused(run(*flags), "allow-anonymous")
    assert run(*flags, "--allow-anonymous").returncode == 0


def test_address_in_use_is_refused(daemon):
    result = run("--backend=cpu", "--listen", daemon.address)
    assert_refused(result, daemon.address, "in use", status=FAILURE)


def test_unix_socket(tmp_path):
    path = tmp_path / "socket"
    with Daemon(backend="cpu", listen=f"unix:{path}"), socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(path))
        connection.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert Reply.from_socket(connection).status == 200


def test_without_a_gpu_cuda_refuses_and_auto_says_why():
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    result = run("--backend=cuda", "--listen=127.0.0.1:0", variables=hidden)
    assert_refused(result, "CUDA|NVIDIA", status=FAILURE)
    with Daemon(backend="auto", variables=hidden) as daemon:
        assert daemon.status()["backend"] == "cpu"
        assert re.search("CUDA|NVIDIA", daemon.log())


def test_check_passes_on_the_shipped_file():
    result = run("--check", "--backend", BACKEND, "--config", SHIPPED_CONFIG)
    assert result.returncode == 0, result
    for subject in ("jpeg", "png", "self-test"):
        assert subject in result.stdout.lower()


def test_help_and_the_shipped_file_cover_every_setting():
    result = run("--help")
    assert result.returncode == 0
    for name in SETTINGS:
        assert f"--{name}" in result.stdout
        assert re.search(rf"^#? *{name} *=", SHIPPED_CONFIG.read_text(), re.MULTILINE), name


def test_version():
    result = run("--version")
    assert result.returncode == 0
    assert re.match(r"prismd \d+\.\d+", result.stdout)
