"""The statuses and headers of imgproxy's URLs, and who may use them."""

import re
import threading
import time

import pytest

from harness import wait_for
from images import encode, scene
from imgproxy_site import KEY, SALT, SignedSite, base64url, opened, signed
from metrics_page import scrape
from origin import counts, held, need_network, page

PIXELS = scene(40, 30)
JPEG, PNG, GIF = (encode(PIXELS, name) for name in ("JPEG", "PNG", "GIF"))
SCRIPT = b"<script>alert(1)</script>"
FILES = {"a.jpg": JPEG, "a.png": PNG, "a.gif": GIF, "a.tif": encode(PIXELS, "TIFF"),
         "cut.jpg": JPEG[:100], "page.html": SCRIPT, "logo.svg": b"<svg>" + SCRIPT + b"</svg>",
         "mark.svg": b'<svg width="4" height="2"><rect width="2" height="2"/></svg>',
         "OLD.SVG": b"<svg/>", "tokens": b"sesame"}
TOKEN = {"Authorization": "Bearer sesame"}
PLAIN = "/plain/local:///a.jpg"


@pytest.fixture(scope="module")
def server(tmp_path_factory, origin):
    folder = tmp_path_factory.mktemp("imgproxy")
    for name, file in FILES.items():
        (folder / name).write_bytes(file)
    with open(folder / "access.log", "w") as log, SignedSite(folder, f"""
            allow-source = {origin.url}/
            imgproxy-auto-formats = webp
            imgproxy-replace = private://={origin.url}/private/
            sign-trusted = open-sesame
            access-log = text
            [imgproxy-presets]
            few-pixels = msr:0.001
            few-bytes = msfs:100
            """, output=log) as running:
        yield running


def assert_refused(reply, status, cause):
    assert (reply.status, reply.headers.get_content_type()) == (status, "text/plain"), reply
    assert re.search(cause, reply.body.decode()), reply
    assert "Cache-Control" not in reply.headers


def test_a_changed_or_expired_url_is_refused_before_any_fetch(server, origin):
    need_network(server)
    source = "/plain/" + origin.serve("/counted.jpg", page(JPEG))
    right = signed("/w:10" + source)
    origin.visits.clear()
    for wrong in (right.replace("w:10", "w:11"), right + "@png", signed(source, key="00"),
                  "/imgproxy/insecure" + source):
        assert_refused(server.request("GET", wrong), 403, "signature")
    assert_refused(server.request("GET", signed(f"/exp:{int(time.time()) - 5}{source}")), 404,
                   "expired")
    assert not origin.visits
    assert opened(server.request("GET", right)).size == (10, 8)
    assert len(origin.visits) == 1


def test_a_url_outlives_proxies(server):
    mangled = signed("/w:10" + PLAIN).replace("w:", "w%3A").replace("///", "/") + "?utm=1"
    assert opened(server.request("GET", mangled)).size == (10, 8)


def test_results_have_imgproxys_headers(server):
    reply = server.get("w:10", "a.jpg@png")
    assert {name: reply.headers[name] for name in (
        "Content-Type", "Content-Disposition", "Cache-Control", "Vary")} == {
        "Content-Type": "image/png", "Content-Disposition": 'inline; filename="a.png"',
        "Cache-Control": "max-age=31536000, public", "Vary": "Accept"}
    head = server.get("w:10", "a.jpg@png", "HEAD")
    assert (head.body, head.headers["Content-Length"]) == (b"", str(len(reply.body)))
    expiring = server.get(f"exp:{int(time.time()) + 500}", "a.jpg").headers["Cache-Control"]
    assert 400 < int(re.search(r"\d+", expiring)[0]) <= 500
    assert scrape(server)("http_requests_total", route="/imgproxy/", code="200") >= 3


def test_a_current_copy_is_not_made_again(server):
    etag = server.get("w:10", "a.jpg").headers["ETag"]
    jobs = counts(server)["jobs"]
    reply = server.get("w:10", "a.jpg", If_None_Match=etag, Accept="image/png")
    assert (reply.status, reply.headers["Vary"], counts(server)["jobs"]) == (304, "Accept", jobs)
    assert server.get("w:11", "a.jpg", If_None_Match=etag).status == 200
    assert server.get("w:10", "a.jpg", If_None_Match=etag, Accept="image/webp").status == 200


@pytest.mark.parametrize("options, source, accept, expected", [
    ("", "a.jpg", "*/*", "JPEG"), ("pd:1", "a.jpg", "image/avif", "JPEG"), ("", "a.png", "", "PNG"),
    ("", "a.gif", "", "GIF"), ("", "a.tif", "", "JPEG"), ("pd:1", "a.tif", "", "PNG"),
    ("pd:1/bg:fff", "a.tif", "", "JPEG"), ("", "a.png", "image/avif,image/webp;q=0.1", "WEBP"),
    ("f:png", "a.jpg@tiff", "image/webp", "TIFF"), ("f:gif", "a.jpg", "", "GIF"),
    ("f:bmp", "a.jpg", "", "PNG"),
    ("f:heic", "a.jpg", "image/webp", "WEBP")])
def test_the_format_is_chosen_as_by_imgproxy(server, options, source, accept, expected):
    assert opened(server.get(options, source, Accept=accept)).format == expected


@pytest.mark.parametrize("options, expected", [
    ("fn:my%20cat/att:1", 'attachment; filename="my cat.jpg"'),
    (f"fn:{base64url('née'.encode())}:1",
     "inline; filename=\"n_e.jpg\"; filename*=UTF-8''n%C3%A9e.jpg"),
    ("fn:%22%0D%0AX%FF",
     "inline; filename=\"___X_.jpg\"; filename*=UTF-8''%22%0D%0AX%EF%BF%BD.jpg"),
    ("fn:" + "x" * 4000, f'inline; filename="{"x" * 251}.jpg"')], ids=range(4))
def test_a_file_name_stays_text(server, options, expected):
    assert server.get(options, "a.jpg").headers["Content-Disposition"] == expected


def test_jpeg_xl_is_written_when_it_is_named(server):
    reply = server.get("f:jxl", "a.jpg")
    assert (reply.content()[:2], reply.headers["Content-Type"]) == (b"\xff\x0a", "image/jxl")


def test_a_drawing_is_drawn_at_any_size_or_sent_where_no_script_runs(server):
    picture = opened(server.get("w:400/rot:180", "mark.svg@png"))
    assert (picture.format, picture.size) == ("PNG", (400, 200))
    assert [picture.getpixel((x, 100))[3] for x in (199, 200)] == [0, 255]
    for options in "w:400", "f:svg", "skp:svg":
        reply = server.get(options, "mark.svg")
        assert reply.content() == FILES["mark.svg"]
        assert reply.headers["Content-Type"] == "image/svg+xml"
        assert "sandbox" in reply.headers["Content-Security-Policy"]


def test_skipping_sends_the_source_unless_another_format_is_named(server):
    for source in ("a.gif", "a.gif@gif"):
        reply = server.get("w:10/skp:png:gif", source)
        assert (reply.content(), reply.headers["Content-Type"]) == (GIF, "image/gif")
    assert opened(server.get("w:10/skp:gif", "a.gif@png")).size == (10, 8)
    assert opened(server.get("w:10/skp:gif", "a.jpg")).size == (10, 8)


@pytest.mark.parametrize("name, claim, media_type", [
    ("cut.jpg", None, "image/jpeg"), ("logo.svg", None, "image/svg+xml"),
    ("page.html", "Video/MP4; codecs=x", "video/mp4"), ("OLD.SVG", None, "image/svg+xml")])
def test_a_raw_source_cannot_run_as_a_page(server, origin, name, claim, media_type):
    if claim:
        need_network(server)
    source = origin.serve("/" + name, page(FILES[name], Content_Type=claim)) if claim else name
    reply = server.get("raw:1/w:5", source)
    assert (reply.content(), reply.headers["Content-Type"]) == (FILES[name], media_type)
    assert reply.headers["Content-Disposition"] == f'inline; filename="{name}"'
    assert reply.headers["X-Content-Type-Options"] == "nosniff"
    assert {"sandbox", "default-src 'none'"} <= set(
        reply.headers["Content-Security-Policy"].split("; "))


@pytest.mark.parametrize("start, media_type", [
    (b'\xef\xbb\xbf<?xml version="1.0"?>\n<!-- a -->\n<!DOCTYPE svg [<!ENTITY a "b">]>\n<svg ',
     "image/svg+xml"),
    (encode(PIXELS, "BMP"), "image/bmp"), (encode(PIXELS, "ICO"), "image/x-icon"),
    (b"\xff\x0a", "image/jxl"), (b"\0\0\0\x18ftypisom", "video/mp4"),
    (b"\0\0\0\x18ftypM4A ", "audio/mp4"), (b"\x1aE\xdf\xa3\x9fB\x82\x84webm", "video/webm"),
    (b"RIFF\n\0\0\0WAVE", "audio/wav"), (b"ID3\4\0", "audio/mpeg"), (b"OggS\0", "audio/ogg"),
    (b"fLaC\0", "audio/flac")], ids=lambda value: value if isinstance(value, str) else "")
def test_raw_knows_pictures_film_and_sound_by_their_bytes(server, start, media_type):
    file, name = start + bytes(64), media_type.replace("/", "-").replace("+", "-")
    server.add(name, file)
    reply = server.get("raw:1", name)
    assert (reply.content(), reply.headers["Content-Type"]) == (file, media_type)


@pytest.mark.parametrize("extension", ["env", "svg", "mp4"])
@pytest.mark.parametrize("file", [
    b"KEY=secret", "KEY=secret".encode("utf-16"), b"BMW_KEY=secret and some more", b"ID3=secret",
    b"<html><svg>secret</svg>", b"<!-- <svg --><config>secret</config>", b"PK\3\4secret"])
def test_raw_sends_no_other_file_whatever_its_name(server, file, extension):
    server.add(f"notes.{extension}", file)
    reply = server.get("raw:1", f"notes.{extension}")
    assert_refused(reply, 422, "no image, video or audio")
    assert b"secret" not in reply.body


@pytest.mark.parametrize("claim", ["text/html", "image/png, text/html"])
def test_raw_sends_no_page_from_an_origin(server, origin, claim):
    need_network(server)
    source = origin.serve("/page.html", page(SCRIPT, Content_Type=claim))
    assert_refused(server.get("raw:1", source), 422, "no image, video or audio")


@pytest.mark.parametrize("options, source, status, cause", [
    ("w:wide", "a.jpg", 404, "width takes"), ("", "missing.jpg", 404, "missing.jpg"),
    ("", "gs://bucket/a.jpg", 404, "s3"), ("msr:99", "a.jpg", 403, "imgproxy-allow-limits"),
    ("", "page.html", 422, "JPEG|jpeg"), ("", "cut.jpg", 422, "JPEG"),
    ("f:svg", "a.jpg", 422, "cannot write"), ("pd:70000", "a.jpg", 422, "smaller size"),
    ("pr:few-pixels/skp:jpg", "a.jpg", 422, "40x30"), ("pr:few-bytes", "a.jpg", 422, "100")])
def test_errors_have_imgproxys_statuses(server, options, source, status, cause):
    assert_refused(server.get(options, source), status, cause)


@pytest.mark.parametrize("answer, status", [
    (page(b"", 410), 410), (page(b"", 401), 401), (page(b"", 500), 502),
    (page(b"", 302, Location="/failing"), 404), (page(JPEG[:99], Content_Length=999), 502)])
def test_an_origins_failures_have_imgproxys_statuses(server, origin, answer, status):
    need_network(server)
    assert_refused(server.get("", origin.serve("/failing", answer)), status, ".")


def test_errors_keep_a_rewritten_source_private(server, origin):
    need_network(server)
    assert_refused(server.get("", "private://missing.jpg"), 404, "^Source not found\n$")


def test_the_access_log_holds_no_secret(server, origin):
    need_network(server)
    source = origin.serve("/logged.jpg", page(JPEG))
    encoded = base64url(f"{source}?key=hush".encode())
    assert server.request("GET", f"/imgproxy/open-sesame/w:7/{encoded}").status == 200
    posted = server.request("POST", f"/imgproxy/open-sesame/w:8/plain/{source}%3Fkey=hush")
    assert_refused(posted, 405, "GET, HEAD")
    log = server.folder / "access.log"
    wait_for(lambda: '"/imgproxy/-/w:8/plain/-" 405' in log.read_text())
    wait_for(lambda: f'"/imgproxy/-/w:7/plain/{source}" 200' in log.read_text())
    seen = log.read_text() + server.log() + str(server.status())
    assert not re.search(f"open-sesame|hush|{KEY}|{SALT}", seen)


def test_keys_may_keep_their_quotes(site):
    site.write("a.jpg", JPEG)
    site.write("salt", f"'{SALT}'\n")
    site.write("prismd.conf", "source-root = .\nsign-salt-file = salt")
    with site.daemon(variables={"PRISMD_SIGN_KEY": f'"{KEY}"'}) as daemon:
        assert daemon.request("GET", signed(PLAIN)).status == 200
        assert daemon.request("GET", "/imgproxy/insecure" + PLAIN).status == 403


def test_tokens_and_keys_through_reloads(site):
    def configure(text):
        site.write("prismd.conf", "source-root = .\ntoken-file = tokens\n" + text)

    site.write("a.jpg", JPEG)
    site.write("tokens", "sesame")
    configure("")
    with site.daemon() as daemon:
        assert_refused(daemon.request("GET", "/imgproxy/insecure" + PLAIN), 403, "token")
        reply = daemon.request("GET", "/imgproxy/insecure" + PLAIN, headers=TOKEN)
        assert reply.headers["Cache-Control"].endswith("private") and "Vary" not in reply.headers

        site.write("keys", f"\ufeff# old, new\r\n00ff\r\n {KEY.upper()} # since May\r\n")
        site.write("salts", f"{SALT},{SALT}")
        keyed = "sign-key-file = keys\nsign-salt-file = salts\nimgproxy-prefix = /\n"
        configure(keyed)
        assert "not reloaded" not in daemon.reload()
        for key in (KEY, "00ff"):
            reply = daemon.request("GET", signed(PLAIN, key, prefix=""))
            assert reply.headers["Cache-Control"].endswith("public")
        assert_refused(daemon.request("GET", "/insecure" + PLAIN, headers=TOKEN), 403, "signature")
        assert daemon.request("GET", "/v1/status").status == 401
        assert daemon.request("GET", "/healthz").status == 200
        checked = site.run("--check")
        assert checked.returncode == 0 and KEY not in (checked.stdout + checked.stderr).lower()
        assert re.search(r"signing keys +2", checked.stdout)

        configure(keyed + "[imgproxy-presets]\ndefault = w:10")
        daemon.reload()
        held_copy = {"If-None-Match": reply.headers["ETag"]}
        changed = daemon.request("GET", signed(PLAIN, prefix=""), headers=held_copy)
        assert opened(changed).width == 10
        configure("")
        assert "turning signatures off needs a restart" in daemon.reload()
        configure(keyed)
        site.write("keys", "")
        assert "not reloaded" in daemon.reload()
        assert daemon.request("GET", "/insecure" + PLAIN, headers=TOKEN).status == 403


def test_enforced_formats_hints_and_timeouts(tmp_path, origin):
    with SignedSite(tmp_path, f"""
            allow-source = {origin.url}/
            allow-origin = *
            source-timeout = 200ms
            imgproxy-enforce-formats = webp
            imgproxy-client-hints = true
            imgproxy-allow-limits = true
            imgproxy-base-url = {origin.url}/
            """) as daemon:
        need_network(daemon)
        source = origin.serve("/a.jpg", page(JPEG))
        reply = daemon.get("mrd:16", source + "@png", Accept="image/webp", Sec_CH_Width="20")
        assert (opened(reply).format, opened(reply).size) == ("WEBP", (16, 12))
        assert reply.headers["Vary"] == "Accept, Sec-CH-DPR, DPR, Sec-CH-Width, Width, Origin"
        dense = daemon.request("GET", signed("/w:10/plain/a.jpg"), headers={"DPR": "2"})
        assert opened(dense).width == 20
        gate = threading.Event()
        late = daemon.get("", origin.serve("/late.jpg", held(page(JPEG), gate)))
        gate.set()
        assert_refused(late, 504, "source-timeout")
