"""HTTPS."""

import socket
import ssl
import subprocess

import pytest

import png_file
from archives import Unpacked, post, tar
from harness import PATIENCE_SECONDS, Reply, wait_for
from images import assert_same, noise

PIXELS = noise(400, 300)
IMAGE = png_file.write(PIXELS)
SETTINGS = "tls-cert = cert.pem\ntls-key = key.pem\n"
CURVE = "ec -pkeyopt ec_paramgen_curve:P-256"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A root, an intermediate, and two servers' certificates and keys, by file name."""
    folder = tmp_path_factory.mktemp("certificates")

    def openssl(command):
        subprocess.run(["openssl", *command.split()], cwd=folder, check=True, capture_output=True)

    for name, kind, issuer in [("root", CURVE, None), ("middle", CURVE, "root"),
                               ("ec", CURVE, "middle"), ("rsa", "rsa:2048", "middle")]:
        openssl(f"req -x509 -newkey {kind} -nodes -keyout {name}.key -out {name}.crt "
                f"-subj /CN={name} -addext subjectAltName=IP:127.0.0.1 "
                "-addext keyUsage=keyCertSign,digitalSignature "
                + (f"-CA {issuer}.crt -CAkey {issuer}.key" if issuer else ""))
    openssl("pkey -in ec.key -aes128 -passout pass:word -out locked.key")
    openssl("rsa -in rsa.key -traditional -aes128 -passout pass:word -out old-locked.key")
    openssl("x509 -in ec.crt -outform der -out ec.der")
    openssl("x509 -in ec.crt -key ec.key -days -1 -out expired.crt")
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def trust(files):
    return ssl.create_default_context(cadata=files["root.crt"].decode())


def install(site, files, name, save=bytes):
    site.write("prismd.conf", SETTINGS)
    site.write("cert.pem", save(files[f"{name}.crt"] + files["middle.crt"]))
    site.write("key.pem", save(files[f"{name}.key"]))


def as_on_windows(text):
    return b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n").rstrip()


def served_name(connection):
    connection.request("POST", "/v1/process", IMAGE)
    assert_same(Reply.read(connection.getresponse()).pixels(), PIXELS)
    return connection.sock.getpeercert()["subject"][0][0][1]


@pytest.mark.parametrize("name, save", [("ec", as_on_windows), ("rsa", bytes)])
def test_chain_is_served_in_both_versions(site, files, trust, name, save):
    install(site, files, name, save)
    with site.daemon(tls=trust) as daemon:
        assert f"listening on https://{daemon.address}\n" in daemon.log()
        for version in ("TLSv1.2", "TLSv1.3"):
            trust.maximum_version = ssl.TLSVersion[version.replace(".", "_")]
            connection = daemon.connect()
            assert served_name(connection) == name
            assert connection.sock.version() == version
            connection.close()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_wrong_and_stalled_handshakes_harm_nobody(site, files, trust):
    install(site, files, "ec")
    old = ssl.create_default_context(cadata=files["root.crt"].decode())
    old.set_ciphers("DEFAULT:@SECLEVEL=0")
    old.minimum_version = old.maximum_version = ssl.TLSVersion.TLSv1_1
    with site.daemon("--http-threads=1", tls=trust) as daemon, daemon.open_socket() as stalled:
        stalled.sendall(b"\x16\x03\x01")
        with daemon.open_socket() as plain, pytest.raises(OSError):
            old.wrap_socket(plain, server_hostname="127.0.0.1")
        with pytest.raises(OSError):
            daemon.send(b"GET /healthz HTTP/1.1\r\nHost: prismd\r\n\r\n")
        assert daemon.request("GET", "/healthz").status == 200


def test_early_refusal_is_seen(site, files, trust):
    install(site, files, "ec")
    with site.daemon("--max-body=1M", tls=trust) as daemon:
        reply = daemon.request("POST", "/v1/process", bytes(16 << 20), {"Expect": "100-continue"})
        reply.assert_problem(413, "body_too_large")


def test_reload_changes_the_certificate_and_keeps_connections(site, files, trust):
    install(site, files, "ec")
    with site.daemon(tls=trust) as daemon:
        kept = daemon.connect()
        assert served_name(kept) == "ec"
        site.write("key.pem", files["rsa.key"])
        assert "does not match" in daemon.reload()
        site.write("prismd.conf", "")
        assert "turning HTTPS off needs a restart" in daemon.reload()
        assert served_name(daemon.connect()) == "ec"
        install(site, files, "rsa")
        assert "not reloaded" not in daemon.reload()
        assert (served_name(kept), served_name(daemon.connect())) == ("ec", "rsa")


def test_unix_socket_stays_plain(site, files):
    install(site, files, "ec")
    path = site.folder / "socket"
    with site.daemon(listen=f"unix:{path}"), socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(PATIENCE_SECONDS)
        connection.connect(str(path))
        connection.sendall(b"GET /healthz HTTP/1.1\r\nHost: prismd\r\n\r\n")
        assert Reply.from_socket(connection).status == 200


def test_expired_certificate_earns_a_warning(site, files):
    install(site, files, "ec")
    site.write("cert.pem", files["expired.crt"])
    with site.daemon() as daemon:
        wait_for(lambda: "cert.pem has expired" in daemon.log())


@pytest.mark.parametrize("certificate, key, cause", [
    ("ec.crt", None, "tls-key is missing"),
    (None, "ec.key", "tls-cert is missing"),
    ("ec.crt", "middle.key", "does not match"),
    ("ec.crt", "locked.key", "is encrypted"),
    ("rsa.crt", "old-locked.key", "is encrypted"),
    ("ec.der", "ec.key", "give a PEM file"),
    ("ec.key", "ec.crt", "BEGIN CERTIFICATE"),
])
def test_check_names_the_mistake(site, files, certificate, key, cause):
    flags = [f"--tls-{setting}={site.write(name, files[name])}"
             for setting, name in [("cert", certificate), ("key", key)] if name]
    result = site.run("--check", *flags)
    assert result.returncode == 2
    assert cause in result.stderr


def test_a_batch_is_streamed(site, files, trust):
    install(site, files, "ec")
    with site.daemon(tls=trust) as daemon:
        batch = Unpacked(post(daemon, tar({f"{index}.png": IMAGE for index in range(6)})))
    assert batch.statuses == [200] * 6
    assert_same(png_file.read(batch.files["5.png"]), PIXELS)
