"""Signed URLs of the native API, and prismctl sign."""

import json
import re
import time
from urllib.parse import quote

import pytest

import png_file
from harness import Daemon, wait_for
from images import noise
from imgproxy_site import KEY, SALT, SignedSite, signature_of, signed, signed_target
from origin import page, target
from prismctl_rig import needs_client, prismctl

IMAGE = png_file.write(noise(24, 16))
TOKEN = {"Authorization": "Bearer sesame"}
FILE = "/v1/process?source=local:///a.png&op=resize:12"
TRUSTED = "a-trusted-word"


@pytest.fixture(scope="module")
def server(tmp_path_factory, origin):
    folder = tmp_path_factory.mktemp("signed")
    (folder / "tokens").write_text("sesame\n")
    with open(folder / "access.log", "w") as log, SignedSite(
            folder, f"token-file = tokens\nallow-source = {origin.url}\naccess-log = text\n"
                    f"sign-trusted = {TRUSTED}\n", output=log) as running:
        running.add("a.png", IMAGE)
        yield running


@pytest.fixture
def remote(server, origin):
    if not server.request("GET", "/v1/status", headers=TOKEN).json()["sources"]["network"]:
        pytest.skip("built without libcurl")
    origin.visits.clear()
    return target(origin.serve("/a.png", page(IMAGE)), "op=resize:12")


def soon():
    return f"&expires={int(time.time()) + 600}"


def test_a_signature_stands_in_for_a_token(server):
    assert server.request("GET", FILE).status == 401
    private = server.request("GET", FILE, headers=TOKEN)
    public = server.request("GET", signed_target(FILE), headers={"Host": "cdn.example.com"})
    assert public.content() == private.content() and public.pixels().shape == (8, 12, 3)
    assert public.headers["Cache-Control"] == "max-age=3600, public"
    assert server.request("HEAD", signed_target(FILE)).headers["Image-Width"] == "12"
    described = server.request("GET", signed_target("/v1/info?source=local:///a.png&stats=true"))
    assert described.json()["width"] == 24 and described.json()["stats"]


def test_expiry_caps_max_age_and_leaves_the_etag_alone(server):
    etag = server.request("GET", signed_target(FILE)).headers["ETag"]
    for headers, status in [({}, 200), ({"If-None-Match": etag}, 304)]:
        reply = server.request("GET", signed_target(FILE + soon()), headers=headers)
        assert (reply.status, reply.headers["ETag"]) == (status, etag)
        assert 0 < int(re.match(r"max-age=(\d+), public", reply.headers["Cache-Control"])[1]) <= 600


def test_any_changed_character_is_refused_before_a_fetch(server, origin, remote):
    url = signed_target(remote + soon())
    for index in range(1, len(url)):
        for other in ("", "A" if url[index] != "A" else "B", url[index] * 2):
            status = server.request("GET", url[:index] + other + url[index + 1:]).status
            assert status in (401, 403), (index, other)
    assert origin.visits == []
    assert server.request("GET", url).status == 200 and len(origin.visits) == 1


def test_nothing_can_be_added_repeated_or_moved(server, origin, remote):
    url = signed_target(remote + soon())
    front, _, signature = url.rpartition("&")
    route, _, query = front.partition("?")
    source, operation, expiry = query.split("&")
    for changed in [
            f"{url}&op=invert", f"{url}&", f"{url}=", f"{url}#a", f"{url}&{signature}",
            f"{url}&expires=99999999999", f"{front}&op=invert&{signature}",
            f"{front}&{operation}&{signature}", f"{route}?{signature}&{query}",
            f"{route}?{signature}", f"{route}?{operation}&{source}&{expiry}&{signature}",
            f"{route}?{source}&{operation}&{signature}", f"{front}&signature=",
            f"{front}&signature={TRUSTED}", signed_target(url), url.replace("&", "&amp;"),
            url.replace("signature", "%73ignature"), url.replace("process", "%70rocess"),
            url.replace("process", "info"), url.replace("resize:", "resize%3A"),
            signed_target(front, key="00")]:
        for headers in ({}, TOKEN):
            server.request("GET", changed, headers=headers).assert_problem(403, "forbidden_url")
    assert server.request("POST", url.replace("process", "batch"), IMAGE).status == 401
    assert origin.visits == []


@pytest.mark.parametrize("expiry, status, code, cause", [
    ("1000", 403, "forbidden_url", r"expired \d+ s ago"), ("0", 403, "forbidden_url", "expired"),
    ("4000000000000", 400, "bad_request", "milliseconds"), ("", 400, "bad_request", "seconds"),
    ("-1", 400, "bad_request", "seconds"), ("2099-01-01", 400, "bad_request", "date"),
    ("4000000000&EXPIRES=4000000001", 400, "bad_request", "twice")])
def test_a_past_or_unclear_expiry(server, origin, remote, expiry, status, code, cause):
    reply = server.request("GET", signed_target(f"{remote}&expires={expiry}"))
    reply.assert_problem(status, code, cause)
    assert origin.visits == []


def test_no_body_comes_with_a_signature(server, origin, remote):
    url, pipeline = signed_target(remote), json.dumps({"ops": [{"op": "invert"}]}).encode()
    for method in ("POST", "PUT", "DELETE"):
        server.request(method, url, pipeline).assert_problem(403, "forbidden_url", "GET")
    # Not a 403, which a cache may keep for the URL.
    for body in (pipeline, iter([pipeline])):
        server.request("GET", url, body).assert_problem(400, "bad_request", "no body")
    assert origin.visits == []


def test_only_accept_changes_a_result_and_only_with_auto(server):
    def outcome(url, **headers):
        reply = server.request("GET", signed_target(url), headers=headers)
        return reply.content(), *map(reply.headers.get, ["ETag", "Cache-Control", "Vary"])

    others = {"Content-Encoding": "gzip", "Content-Type": "multipart/form-data; boundary=a",
              "DPR": "2", "Width": "3", "Range": "bytes=0-9", "Authorization": "Bearer wrong"}
    assert outcome(FILE, Accept="image/jpeg", **others) == outcome(FILE) == outcome(FILE, **TOKEN)
    jpeg, png = (outcome(FILE + "&format=auto", Accept=f"image/{name}") for name in ("jpeg", "png"))
    assert jpeg[0] != png[0] and jpeg[1] != png[1] and jpeg[3] == png[3] == "Accept"


def test_a_signature_is_for_one_dialect(server):
    path = "/w:12/plain/local:///a.png"
    assert server.request("GET", signed(path)).status == 200
    assert server.request("GET", f"/imgproxy/{signature_of(FILE)}{FILE}").status == 403
    for other in (path, "/v1/process"):
        assert server.request("GET", f"{FILE}&signature={signature_of(other)}").status == 403


def test_the_logs_hold_no_signature(server):
    url = signed_target(FILE + "&quality=41")
    for each in (url, url + "&a", url.replace("process", "proces"), url.replace("&", "&amp;"),
                 quote(url, safe="/?")):
        server.request("GET", each, headers={"X-Request-Id": "logged"})
    log = server.folder / "access.log"
    wait_for(lambda: log.read_text().count(" logged ") == 5)
    assert "op=resize:12&quality=41&signature=\" 200" in log.read_text()
    assert url.rpartition("=")[2] not in log.read_text() + server.log()


def test_a_server_without_keys_says_so(daemon):
    daemon.request("GET", signed_target(FILE)).assert_problem(403, "forbidden_url", "sign-key")


def sign(server, *words, **options):
    output, _ = prismctl(server, "sign", *words, **options)
    assert output.startswith(f"http://{server.address}/v1/".encode())
    return output.decode().strip().partition(server.address)[2]


@needs_client
def test_prismctl_signs_with_the_server_s_settings(server):
    config = ["--config", server.folder / "prismd.conf"]
    assert sign(server, "local:///a.png", "--op", "resize:12", *config) == signed_target(FILE)
    assert sign(server, FILE, *config) == signed_target(FILE)
    server.add("é & a+b's.png", IMAGE)
    url = sign(server, "local:///é & a+b's.png", "--pipeline", '{"format": "jpeg"}',
               "--valid-for", "600", *config)
    assert re.fullmatch(r"[\w%&,/:=?.-]+", url, re.ASCII)
    reply = server.request("GET", url)
    assert reply.headers["Content-Type"] == "image/jpeg"
    assert int(re.search(r"\d+", reply.headers["Cache-Control"])[0]) <= 600
    url = sign(server, "local:///a.png", "--measure", "phash", *config)
    assert len(server.request("GET", url).json()["phash"]) == 16


@needs_client
def test_prismctl_signs_with_the_first_of_the_daemon_s_variables(server):
    variables = {"PRISMD_SIGN_KEY": f"{KEY},00", "PRISMD_SIGN_SALT": f"{SALT},{SALT}",
                 "PRISMD_SIGN_SIZE": "8"}
    with Daemon("--source-root", server.folder, variables=variables) as short:
        url = sign(short, FILE, variables=variables)
        assert url.rpartition("=")[2][:10] == signature_of(FILE)[:10]
        assert short.request("GET", url).status == 200
        assert short.request("GET", signed_target(FILE)).status == 403


@needs_client
@pytest.mark.parametrize("words, cause", [
    (["a.png"], "local:///"), (["/v1/process?op=invert"], "source="),
    ([FILE + "&signature=a"], "twice"), ([FILE + "&expires=5"], "expired"),
    (["local:///a", "--with", "a=a.png"], "cannot hold a file"),
    (["local:///a", "--stats", "--op", "invert"], "one for each"),
    (["local:///a", "--valid-for", "1h"], "whole number")])
def test_prismctl_refuses_to_sign(server, words, cause):
    output, messages = prismctl(server, "sign", *words, "--config", server.folder / "prismd.conf",
                                status=2)
    assert cause in messages and not output


@needs_client
def test_prismctl_needs_a_key(server):
    assert "--config" in prismctl(server, "sign", FILE, status=2)[1]
