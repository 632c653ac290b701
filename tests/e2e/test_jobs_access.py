"""Credentials and TLS between prismd and the broker."""

import base64
import binascii
import json
import os
import shutil
import socket
import subprocess

import pytest

import png_file
from broker import Broker, finish, need_nats, submit, wait_until_connected
from harness import run, wait_for
from images import noise

JOB = {"source": "local:///a.png", "destination": "local:///b.png"}
SECRET = "open=sesame:#1"
needs_openssl = pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")


def openssl(folder, command):
    return subprocess.run(["openssl", *command.split()], cwd=folder, check=True,
                          capture_output=True).stdout


def node(site, url, settings):
    site.write("a.png", png_file.write(noise(8, 8)))
    site.write("prismd.conf", f"nats = {url}\nsource-root = .\ndestination-root = .\n"
                              f"log-level = debug\n{settings}")
    return site.daemon(backend="cpu")


def assert_works(daemon):
    wait_until_connected(daemon)
    assert finish(daemon, **JOB)["state"] == "done"


def assert_shut_out(daemon, cause):
    wait_for(lambda: "the broker is unavailable" in daemon.log())
    submit(daemon, **JOB).assert_problem(503, "broker_unavailable", cause)


class NKey:
    """Ed25519, with NATS's prefix for an operator, an account or a user."""

    DER_HEADER = bytes.fromhex("302e020100300506032b657004220420")

    def __init__(self, folder, kind):
        self.folder, self.file = folder, f"{os.urandom(4).hex()}.der"
        private, prefix = os.urandom(32), (ord(kind) - ord("A")) << 3
        (folder / self.file).write_bytes(self.DER_HEADER + private)
        public = openssl(folder, f"pkey -inform der -in {self.file} -pubout -outform der")[-32:]
        self.public = self.encode(bytes([prefix]) + public)
        self.seed = self.encode(bytes([18 << 3 | prefix >> 5, (prefix & 31) << 3]) + private)

    @staticmethod
    def encode(raw):
        checked = raw + binascii.crc_hqx(raw, 0).to_bytes(2, "little")
        return base64.b32encode(checked).decode().rstrip("=")

    def issue(self, subject, **claims):
        def encode(raw):
            return base64.urlsafe_b64encode(raw).decode().rstrip("=")

        text = ".".join(encode(json.dumps(part).encode()) for part in [
            {"typ": "JWT", "alg": "ed25519-nkey"},
            {"iss": self.public, "sub": subject.public, "nats": claims | {"version": 2}}])
        (self.folder / "claims").write_text(text)
        return text + "." + encode(openssl(
            self.folder, f"pkeyutl -sign -rawin -keyform der -inkey {self.file} -in claims"))


# Each gives the broker's settings, a right file, a wrong one, and the secret.

def by_password(folder):
    return (f'authorization {{ user: me, password: "{SECRET}" }}',
            f'\ufeff# the broker\r\nUser = me\r\npassword: "{SECRET}" \r\n',
            f"user = me\npassword = {SECRET}x", SECRET)


def by_token(folder):
    return f'authorization {{ token: "{SECRET}" }}', f"token={SECRET}", f"token={SECRET}x", SECRET


def by_nkey(folder):
    user, other = NKey(folder, "U"), NKey(folder, "U")
    return (f"authorization {{ users: [{{ nkey: {user.public} }}] }}",
            f"nkey = {user.public}\nseed = {user.seed}\n",
            f"nkey = {other.public}\nseed = {user.seed}\n", user.seed)


def by_creds_file(folder):
    operator, system, account, user = (NKey(folder, kind) for kind in "OAAU")
    unlimited = dict.fromkeys(["subs", "data", "payload"], -1)
    limits = unlimited | {"conn": -1, "imports": -1, "exports": -1, "wildcards": True}
    storage = dict.fromkeys(["disk_storage", "streams", "consumer"], -1)
    (folder / "operator.jwt").write_text(operator.issue(operator, type="operator"))
    config = f"""operator: "{folder}/operator.jwt"
        system_account: {system.public}
        resolver: MEMORY
        resolver_preload: {{
            {system.public}: "{operator.issue(system, type="account", limits=limits)}"
            {account.public}: "{operator.issue(account, type="account", limits=limits | storage)}"
        }}"""

    def creds(issuer):
        return (f"-----BEGIN NATS USER JWT-----\n{issuer.issue(user, type='user', **unlimited)}\n"
                "------END NATS USER JWT------\n\n"
                f"-----BEGIN USER NKEY SEED-----\n{user.seed}\n------END USER NKEY SEED------\n")

    return config, creds(account), creds(NKey(folder, "A")), user.seed


@pytest.mark.parametrize("kind", [by_password, by_token, pytest.param(by_nkey, marks=needs_openssl),
                                  pytest.param(by_creds_file, marks=needs_openssl)])
def test_credentials_are_read_at_each_attempt_and_never_shown(site, tmp_path, kind):
    config, right, wrong, secret = kind(tmp_path)
    site.write("credentials", wrong)
    with Broker(tmp_path / "broker", config) as broker, node(
            site, broker.url, "nats-credentials = credentials\n") as daemon:
        assert_shut_out(daemon, "auth")
        shown = json.dumps(daemon.status())
        site.write("credentials", right)
        assert_works(daemon)
        check = run("--check", "--backend", "cpu", "--config", tmp_path / "prismd.conf")
        assert "is connected" in check.stdout
        assert secret not in shown + check.stdout + check.stderr + daemon.log()


@needs_openssl
def test_tls_checks_both_ends(site, tmp_path):
    for name, issuer in [("ca", None), ("other", None), ("localhost", "ca"), ("client", "ca")]:
        openssl(tmp_path, "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
                f"-keyout {name}.key -out {name}.crt -subj /CN={name} "
                f"-addext subjectAltName=DNS:{name} "
                + (f"-CA {issuer}.crt -CAkey {issuer}.key" if issuer else ""))
    client = "nats-cert = client.crt\nnats-key = client.key\n"
    with Broker(tmp_path / "broker", f"""tls {{
            cert_file: "{tmp_path}/localhost.crt", key_file: "{tmp_path}/localhost.key"
            ca_file: "{tmp_path}/ca.crt", verify: true }}""") as broker:
        url = f"tls://localhost:{broker.port}"
        with node(site, url, f"nats-ca-file = ca.crt\n{client}") as daemon:
            assert_works(daemon)
        for address, settings, cause in [
                (url, client, "certificate"),
                (url, f"nats-ca-file = other.crt\n{client}", "certificate"),
                (f"tls://127.0.0.1:{broker.port}", f"nats-ca-file = ca.crt\n{client}", "mismatch"),
                (url, "nats-ca-file = ca.crt\n", "unavailable")]:
            with node(site, address, settings) as daemon:
                assert_shut_out(daemon, cause)
    with Broker(tmp_path / "plain") as plain, node(
            site, f"tls://127.0.0.1:{plain.port}", "") as daemon:
        assert_shut_out(daemon, "secure")


@pytest.mark.once
@pytest.mark.parametrize("settings, credentials, cause", [
    ("nats = nats://me:sesame@{}", "", "nats-credentials"),
    ("nats = http://{}", "", "nats://HOST"),
    ("nats = {}\nnats-name = a.b", "", "nats-name"),
    ("nats = {}\nnats-cert = file", "", "nats-key"),
    ("nats = {}\nnats-ca-file = file", "no certificate", "nats-ca-file"),
    ("nats = {}\nnats-credentials = missing", "", "missing"),
    ("nats = {}\nnats-credentials = file", "sesame\n", "line 1"),
    ("nats = {}\nnats-credentials = file", "password = sesame\n", "user and password"),
    ("nats = {}\ndestination-root = missing", "", "destination-root"),
    ("nats = {}\nallow-destination = ftp://a", "", "allow-destination"),
])
def test_a_mistake_stops_the_start(site, tmp_path, settings, credentials, cause):
    need_nats()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        site.write("prismd.conf", settings.format(f"127.0.0.1:{deaf.getsockname()[1]}"))
        site.write("file", credentials)
        result = run("--backend=cpu", "--listen=127.0.0.1:0", "--config", tmp_path / "prismd.conf")
    assert result.returncode == 2 and cause in result.stderr and "sesame" not in result.stderr
