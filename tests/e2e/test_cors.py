"""Calls from web pages."""

import pytest

import png_file
from harness import Daemon, run
from images import noise

IMAGE = png_file.write(noise(16, 12))
TYPED = "HTTPS://Shop.Example:443/, http://localhost:3000  http://[::1]:80,https://bücher.example,"
ALLOWED = ["https://shop.example", "http://localhost:3000", "http://[::1]",
           "https://xn--bcher-kva.example"]
ALLOW = "Access-Control-Allow-Origin"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    tokens = tmp_path_factory.mktemp("cors") / "tokens"
    tokens.write_text("secret")
    with Daemon("--allow-origin", TYPED, "--token-file", tokens) as running:
        yield running


def preflight(daemon, origin):
    return daemon.request("OPTIONS", "/v1/process?op=blur:1", headers={
        "Origin": origin, "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization"})


def post(daemon, origin, query="", token="secret"):
    return daemon.request("POST", f"/v1/process?{query}", IMAGE,
                          {"Origin": origin, "Authorization": f"Bearer {token}"})


@pytest.mark.parametrize("origin", ALLOWED)
def test_preflight_needs_no_token(shop, origin):
    reply = preflight(shop, origin)
    assert (reply.status, reply.headers[ALLOW], reply.headers["Vary"]) == (204, origin, "Origin")
    assert "POST" in reply.headers["Access-Control-Allow-Methods"]
    assert "Authorization" in reply.headers["Access-Control-Allow-Headers"]


@pytest.mark.parametrize("origin", [
    "http://shop.example", "https://shop.example.org", "http://localhost:3001", "null"])
def test_other_origins_are_not_allowed(shop, origin):
    preflight(shop, origin).assert_problem(403, "origin_not_allowed", "allow-origin")
    for reply in (preflight(shop, origin), post(shop, origin)):
        assert (reply.headers[ALLOW], reply.headers["Vary"]) == (None, "Origin")


@pytest.mark.parametrize("query, token, status, vary", [
    ("format=auto", "secret", 200, "Accept, Origin"),
    ("op=nothing", "secret", 400, "Origin"),
    ("", "wrong", 401, "Origin"),
])
def test_page_can_read_results_and_errors(shop, query, token, status, vary):
    reply = post(shop, ALLOWED[0], query, token)
    assert (reply.status, reply.headers[ALLOW], reply.headers["Vary"]) == (status, ALLOWED[0], vary)
    exposed = reply.headers["Access-Control-Expose-Headers"].split(", ")
    ours = {name for name in reply.headers if not name.startswith(("Content-", "Access-"))}
    assert ours - {"Date", "Vary", "Connection"} <= set(exposed)
    assert "Image-Dropped" in exposed


def test_origins_reload(site):
    with site.daemon() as daemon:
        assert preflight(daemon, ALLOWED[0]).status == 403
        site.write("prismd.conf", "allow-origin = *")
        daemon.reload()
        assert preflight(daemon, ALLOWED[0]).headers[ALLOW] == "*"


@pytest.mark.parametrize("typed", [
    "shop.example", "localhost:3000", "https://shop.example/app", "https://*.example"])
def test_check_names_a_bad_origin(typed):
    result = run("--check", "--allow-origin", f"https://fine.example, {typed}")
    assert result.returncode == 2
    assert f'not "{typed}"' in result.stderr
