"""Runs a real systemd as PID 1 in namespaces, where it has no power over the host.

Its root is an unused user of the host, its network is a loopback of its own, and its control groups
are plain folders. So DeviceAllow and MemoryMax are not enforced.
"""

import ctypes
import json
import os
import shutil
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import PATIENCE_SECONDS, wait_for

UNITS = "/etc/systemd/system"
ID_MAP = "0 1900000000 65536"
CLONE_NEWNET = 0x40000000
NAMESPACES = ["--pid", "--fork", "--kill-child", "--mount-proc", "--net", "--ipc", "--uts"]


def why_unavailable():
    for program in ("/lib/systemd/systemd", "unshare", "nsenter", "setpriv", "pgrep"):
        if not shutil.which(program):
            return f"{program} is not installed"
    if os.geteuid() != 0:
        return "only root can give a user namespace the range of users that systemd needs"
    if Path("/proc/self/uid_map").read_text().split() != ["0", "0", str(2**32 - 1)]:
        return "this user namespace has no spare users for systemd"
    trial = subprocess.run(["unshare", "--map-root-user", *NAMESPACES, "true"],
                           capture_output=True, text=True)
    return f"namespaces are refused: {trial.stderr.strip()}" if trial.returncode else None


def user_namespace(process):
    return os.readlink(f"/proc/{process}/ns/user")


class Box:
    """A context manager. Every process inside ends with it, or with the tests."""

    def __init__(self, *services):
        self.services = services

    def __enter__(self):
        # As text, because the box's root may be unable to read the source tree.
        script = Path(__file__).with_name("systemd_boot.sh").read_text()
        self.console = tempfile.NamedTemporaryFile("a")
        with subprocess.Popen(["unshare", "--user", "cat"], stdin=subprocess.PIPE) as holder:
            wait_for(lambda: user_namespace(holder.pid) != user_namespace("self"))
            for name in ("uid_map", "gid_map"):
                Path(f"/proc/{holder.pid}/{name}").write_text(ID_MAP)
            self.child = subprocess.Popen(
                ["nsenter", "--target", str(holder.pid), "--user", "setpriv", "--pdeathsig", "KILL",
                 "unshare", *NAMESPACES, "sh", "-c", script, "boot", *self.services], cwd="/",
                stdin=subprocess.DEVNULL, stdout=self.console, stderr=self.console, umask=0o022)
            try:
                self.pid = wait_for(self.booted_pid)
            except BaseException:
                self.child.kill()
                raise
        # A socket belongs to the network of the thread that made it.
        self.socket_maker = ThreadPoolExecutor(1, initializer=self.join_network)
        return self

    def __exit__(self, *exception):
        self.socket_maker.shutdown()
        self.child.kill()
        self.child.wait()
        self.console.close()

    def booted_pid(self):
        assert self.child.poll() is None, Path(self.console.name).read_text()
        pid = subprocess.run(["pgrep", "--parent", str(self.child.pid), "--exact", "systemd"],
                             capture_output=True, text=True).stdout.strip()
        return pid and Path(f"/proc/{pid}/root/run/systemd/journal/stdout").exists() and pid

    def join_network(self):
        with open(f"/proc/{self.pid}/ns/net") as network:
            assert ctypes.CDLL(None).setns(network.fileno(), CLONE_NEWNET) == 0

    def connect(self, address):
        """Takes a port on the box's loopback, or the path of a Unix socket."""
        if isinstance(address, int):
            connection = self.socket_maker.submit(socket.socket).result()
            address = ("127.0.0.1", address)
        else:
            connection = socket.socket(socket.AF_UNIX)
            address = f"/proc/{self.pid}/root{address}"
        connection.settimeout(PATIENCE_SECONDS)
        connection.connect(address)
        return connection

    def run(self, *command, content=b"", check=True):
        result = subprocess.run(
            ["nsenter", "--target", self.pid, "--user", "--mount", "--pid", "--net", "--ipc",
             "--uts", *command], input=content, capture_output=True, timeout=PATIENCE_SECONDS)
        assert not check or result.returncode == 0, (result.stderr, self.journal()[-20:])
        return result

    def write(self, path, content, mode="644"):
        self.run("sh", "-c", 'mkdir -p "${1%/*}" && cat >"$1" && chmod "$2" "$1"', "write", path,
                 mode, content=content.encode() if isinstance(content, str) else content)

    def systemctl(self, *arguments, check=True):
        return self.run("systemctl", *arguments, check=check)

    def show(self, unit, name):
        return self.systemctl("show", "--value", "--property", name, unit).stdout.decode().strip()

    def journal(self, *matches):
        """Pairs of a priority and a message."""
        lines = self.run("journalctl", "--output=json", *matches, check=False).stdout.splitlines()
        return [(int(entry["PRIORITY"]), entry["MESSAGE"]) for entry in map(json.loads, lines)]
