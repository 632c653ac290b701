"""Bearer tokens."""

import pytest

import png_file
from harness import Daemon, Reply, run
from images import noise

IMAGE = png_file.write(noise(16, 12))
TYPED = "\ufeff# the shop\r\n\r\n  first-secret \t\r\nc2Vjb25k/secret==  # the app\r\nlast-secret"


def ask(daemon, token, target="/v1/status"):
    return daemon.request("GET", target, headers={"Authorization": f"Bearer {token}"})


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    tokens = tmp_path_factory.mktemp("tokens") / "tokens"
    tokens.write_bytes(TYPED.encode())
    with Daemon("--log-level=debug", variables={"PRISMD_TOKEN_FILE": str(tokens)}) as running:
        yield running
        assert "secret" not in running.log()


@pytest.mark.parametrize("header", [
    "Bearer first-secret", "bearer  c2Vjb25k/secret== ", "BEARER last-secret"])
def test_each_token_of_a_typed_file_is_taken(guarded, header):
    assert guarded.request("POST", "/v1/process", IMAGE, {"Authorization": header}).status == 200


@pytest.mark.parametrize("token", ["first-secre", "first-secrets", "FIRST-SECRET", "#", "é"])
def test_other_tokens_are_refused(guarded, token):
    reply = ask(guarded, token)
    reply.assert_problem(401, "bad_token", "token-file")
    assert reply.headers["WWW-Authenticate"] == 'Bearer realm="prismd", error="invalid_token"'


@pytest.mark.parametrize("target", ["/v1/status", "/v1/ops", "/metrics", "/v1/process", "/nothing"])
@pytest.mark.parametrize("headers", [{}, {"Authorization": "first-secret"}])
def test_routes_need_a_token(guarded, target, headers):
    reply = guarded.request("GET", target, headers=headers)
    reply.assert_problem(401, "no_token", "Authorization: Bearer")
    assert reply.headers["WWW-Authenticate"] == 'Bearer realm="prismd"'


@pytest.mark.parametrize("target", ["/healthz", "/readyz"])
def test_probes_need_none(guarded, target):
    assert guarded.request("GET", target).status == 200


def test_a_strangers_body_takes_no_memory(guarded):
    half = bytes(16 << 20)  # more than the sockets can hold, so the daemon has read some
    connection = guarded.connect()
    connection.request("POST", "/v1/process", half, {"Content-Length": str(2 * len(half))})
    assert ask(guarded, "last-secret").json()["memory"]["bodies"]["used"] == 0
    connection.send(half)
    Reply.read(connection.getresponse()).assert_problem(401, "no_token")
    connection.close()


@pytest.mark.parametrize("content, cause", [
    ("", "holds no token"),
    ("\ufeff\r\n# none yet\n", "holds no token"),
    ("fine\nBearer secret\n", "line 2: write the token alone"),
    (";secret\n", "holds no token"),
    ("//secret\n", "for a comment, write #"),
    ('"secret"\n', "line 1: write the token alone"),
    ("secret".encode("utf-16"), "save it as UTF-8"),
    (None, "No such file"),
])
def test_bad_file_stops_the_start_and_the_check(site, content, cause):
    site.write("prismd.conf", "token-file = tokens\nallow-anonymous = true")
    if content is not None:
        site.write("tokens", content)
    for result in (site.run("--listen=127.0.0.1:0"), site.run("--check")):
        assert result.returncode == 2
        assert "token-file" in result.stderr and cause in result.stderr
        assert "secret" not in result.stderr


def test_tokens_allow_an_address_beyond_loopback(site):
    result = run("--check", "--backend=cpu", "--listen=0.0.0.0:0",
                 "--token-file", site.write("tokens", TYPED))
    assert result.returncode == 0
    assert "tokens         3" in result.stdout


def test_reload_changes_everything_or_nothing(site):
    site.write("prismd.conf", "token-file = tokens")
    site.write("tokens", "old")
    with site.daemon() as daemon:
        kept = daemon.connect()

        def status_with(token):
            kept.request("POST", "/v1/process?preset=soft", IMAGE,
                         {"Authorization": f"Bearer {token}"})
            return Reply.read(kept.getresponse()).status

        for tokens, operation in [("new", "nothing"), ("", "blur:1")]:
            site.write("tokens", tokens)
            site.write("prismd.conf", f"token-file = tokens\n[presets]\nsoft = op={operation}")
            assert "not reloaded" in daemon.reload()
            assert (status_with("old"), status_with("new")) == (400, 401)
        site.write("tokens", "new")
        assert "not reloaded" not in daemon.reload()
        assert (status_with("old"), status_with("new")) == (401, 200)
        kept.close()


def test_reload_cannot_turn_tokens_off(site):
    site.write("prismd.conf", "token-file = tokens")
    site.write("tokens", "secret")
    with site.daemon() as daemon:
        for settings in ("", "allow-anonymous = true"):
            site.write("prismd.conf", settings)
            assert "needs a restart" in daemon.reload()
            assert daemon.request("GET", "/v1/status").status == 401
