"""Validators, shared work, and nginx in front."""

import os
import socket
import struct
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import png_file
from harness import Daemon, find_server, wait_for
from images import noise
from metrics_page import scrape
from origin import counts, get, held, need_network, page, target
from site_files import filter_file

IMAGE, OTHER = png_file.write(noise(24, 16)), png_file.write(noise(16, 24))
DATE, LATER = "Sun, 09 Sep 2001 01:46:40 GMT", "Mon, 10 Sep 2001 01:46:40 GMT"
FILE = "local:///a.png"
NGINX = find_server("nginx", "nginx/usr/sbin")


def put(path, content, time=1_000_000_000):
    path.write_bytes(content)
    os.utime(path, (time, time))


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("root")
    put(folder / "a.png", IMAGE)
    return folder


@pytest.fixture(scope="module")
def fetcher(root, origin):
    with Daemon("--source-root", root, "--allow-source", origin.url,
                "--source-timeout", "60") as running:
        yield running


def test_a_revalidation_reads_and_runs_nothing(fetcher):
    first = get(fetcher, FILE, "format=auto")
    etag = first.headers["ETag"]
    assert first.headers["Last-Modified"] == DATE
    assert first.headers["Cache-Control"] == "max-age=3600, public"
    before = counts(fetcher)
    for condition in [{"If_None_Match": etag}, {"If_None_Match": f'"x", {etag[2:]}'},
                      {"If_Modified_Since": DATE}, {"If_Modified_Since": LATER}]:
        reply = get(fetcher, FILE, "format=auto", **condition)
        assert reply.status == 304
        for name in ("ETag", "Last-Modified", "Cache-Control", "Vary"):
            assert reply.headers[name] == first.headers[name] is not None
    assert counts(fetcher) == before | {name: before[name] + 4
                                        for name in ("unchanged", "not_modified")}
    metric = scrape(fetcher)
    assert metric("not_modified_total") == before["not_modified"] + 4
    assert metric("fetches_total", outcome="unchanged") == before["unchanged"] + 4


@pytest.mark.parametrize("condition", [
    {"If_None_Match": '"other"', "If_Modified_Since": DATE}, {"If_Modified_Since": "yesterday"},
    {"If_Modified_Since": "Sun, 09 Sep 2001 01:46:39 GMT"}])
def test_conditions_that_do_not_hold(fetcher, condition):
    assert get(fetcher, FILE, **condition).status == 200


def test_a_connection_goes_on_after_a_304(fetcher):
    with fetcher.open_socket() as connection, connection.makefile("rb") as replies:
        connection.sendall(f"GET {target(FILE)} HTTP/1.1\r\nHost: x\r\nIf-Modified-Since: {DATE}"
                           "\r\n\r\nGET /healthz HTTP/1.0\r\n\r\n".encode())
        first, rest = replies.read().split(b"\r\n\r\n", 1)
    assert first.startswith(b"HTTP/1.1 304") and rest.startswith(b"HTTP/1.1 200")


def test_head_has_the_headers_of_get(fetcher):
    whole, head = (fetcher.request(method, target(FILE, "op=invert")) for method in ("GET", "HEAD"))
    for name in ("ETag", "Content-Length", "Content-Type", "Image-Width"):
        assert head.headers[name] == whole.headers[name] is not None


def test_the_etag_follows_the_file_the_pipeline_and_the_format(fetcher, root):
    def etag(query="", **headers):
        return get(fetcher, "local:///b.png", query, **headers).headers["ETag"]

    put(root / "b.png", IMAGE)
    etags = [etag(), etag("op=invert"), etag("format=auto"),
             etag("format=auto", Accept="image/jpeg"),
             etag("format=auto", Accept="image/webp,image/avif"),
             etag("format=auto", Accept="image/webp,image/avif;q=0.5"),
             *(fetcher.request("POST", target("local:///b.png"), f'{{"quality": {quality}}}')
               .headers["ETag"] for quality in (10, 20))]
    assert etag("format=auto", Accept="text/html,image/*;q=0.8") == etags[2]
    assert etag(Accept="image/jpeg") == etags[0]
    put(root / "b.png", IMAGE, 1_000_000_000.5)
    etags.append(etag(If_None_Match=etags[0]))
    assert len(set(etags)) == len(etags)


def test_the_etag_follows_the_site_and_nothing_else(fetcher, site, tmp_path):
    def etag_with(sections):
        site.write("prismd.conf", settings + sections)
        daemon.reload()
        reply = get(daemon, FILE, Authorization="Bearer sesame")
        assert reply.headers["Cache-Control"] == "max-age=120, private"
        return reply.headers["ETag"]

    put(tmp_path / "a.png", IMAGE)
    site.write("tokens", "sesame")
    settings = "source-root = .\ntoken-file = tokens\ncache-max-age = 2min\n"
    site.write("prismd.conf", settings)
    with site.daemon() as daemon:
        etags = [etag_with(""), etag_with("[presets]\np = op=invert"),
                 etag_with("[presets]\np = op=blur:1")]
        for mark in (IMAGE, OTHER):
            site.write("mark.png", mark)
            etags.append(etag_with("[watermarks]\nm = mark.png"))
        for offset in (0, 1):
            site.add_filters(shift=filter_file(f"return window({offset}, 0);"))
            etags.append(etag_with(""))
    assert etags[0] == get(fetcher, FILE).headers["ETag"]
    assert len(set(etags)) == len(etags)


@pytest.mark.parametrize("validator, condition, old, new", [
    ("ETag", "If-None-Match", 'W/"a, b"', '"c"'),
    ("Last_Modified", "If-Modified-Since", DATE, LATER),
    ("ETag", None, f'"{"a" * 300}"', f'"{"a" * 300}b"'), ("Other", None, "", "")],
    ids=["etag", "date", "long", "none"])
def test_a_revalidation_is_passed_to_the_origin(fetcher, origin, validator, condition, old, new):
    need_network(fetcher)
    source = origin.serve("/a.png", page(IMAGE, **{validator: old}))
    etag = get(fetcher, source).headers["ETag"]
    jobs = counts(fetcher)["jobs"]
    reply = get(fetcher, source, If_None_Match=etag)
    assert (reply.status, reply.headers["ETag"], counts(fetcher)["jobs"]) == (304, etag, jobs)
    sent = {name: value for name, value in origin.visits[-1][1].items() if name.startswith("If-")}
    assert sent == ({condition: old} if condition else {})
    origin.serve("/a.png", page(OTHER, **{validator: new}))
    reply = get(fetcher, source, If_None_Match=etag)
    assert reply.headers["Image-Width"] == "16" and reply.headers["ETag"] != etag


def test_a_validator_stays_with_its_url_and_stays_one_header(fetcher, origin):
    need_network(fetcher)
    origin.serve("/one", page(IMAGE, ETag='"1"'))
    origin.serve("/two", page(OTHER, ETag='"1"'))
    source = origin.serve("/latest", page(b"", 302, Location="/one"))
    etag = get(fetcher, source).headers["ETag"]
    assert get(fetcher, source, If_None_Match=etag).status == 304
    assert get(fetcher, source, If_None_Match=etag[:-1] + '%0D%0AExtra: 1"').status == 200
    assert "Extra" not in origin.visits[-1][1]
    origin.serve("/latest", page(b"", 302, Location="/two"))
    assert get(fetcher, source, If_None_Match=etag).headers["Image-Width"] == "16"


@pytest.mark.concurrency
def test_identical_requests_share_work_that_outlives_the_first(fetcher, origin):
    need_network(fetcher)
    gate = threading.Event()
    source = origin.serve("/shared", held(page(IMAGE), gate))
    before, visits = counts(fetcher), len(origin.visits)
    with ThreadPoolExecutor(9) as pool, fetcher.open_socket() as first:
        try:
            first.sendall(f"GET {target(source, 'op=invert')} HTTP/1.1\r\nHost: x\r\n\r\n".encode())
            wait_for(lambda: len(origin.visits) > visits)
            same = [pool.submit(get, fetcher, source, "op=invert") for _ in range(8)]
            other = pool.submit(get, fetcher, source, "op=blur:1")
            wait_for(lambda: counts(fetcher)["shared"] == before["shared"] + 8)
            first.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            first.close()
            gate.wait(0.7)  # the daemon looks for departed clients twice a second
        finally:
            gate.set()
    assert (len(origin.visits), counts(fetcher)["jobs"]) == (visits + 2, before["jobs"] + 2)
    assert {each.result().content() for each in same} == {fetcher.process(IMAGE, "op=invert").body}
    assert other.result().content() == fetcher.process(IMAGE, "op=blur:1").body


@pytest.mark.concurrency
def test_many_clients_across_reloads(fetcher, origin):
    need_network(fetcher)
    sources = [FILE, origin.serve("/busy", page(IMAGE, ETag='"1"'))]
    expected = [fetcher.process(IMAGE, f"op=box:{radius}").content() for radius in (1, 2, 3)]
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda n: get(fetcher, sources[n % 2], f"op=box:{n % 3 + 1}"),
                           range(240))
        for _ in range(3):
            fetcher.reload()
        assert [reply.content() for reply in replies] == expected * 80
    wait_for(lambda: fetcher.status()["memory"]["bodies"]["used"] == 0)


class Front(Daemon):
    """nginx with the shipped example, of which only the addresses and the folder are changed."""

    def __init__(self, daemon, folder, *changes):
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self.address, self.tls = f"127.0.0.1:{spare.getsockname()[1]}", None
        example = (Path(__file__).parents[2] / "conf/nginx.conf").read_text()
        for old, new in [("127.0.0.1:8080", daemon.address), ("8000", self.address),
                         ("/var/cache/nginx-prismd", f"{folder}/cache"), *changes]:
            assert example.count(old) == 1
            example = example.replace(old, new)
        paths = "".join(f"{kind}_temp_path {folder}/{kind};"
                        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        self.folder = folder
        (folder / "nginx.conf").write_text(
            f"daemon off; master_process off; user root; pid {folder}/pid; error_log stderr;"
            f"events {{}} http {{ access_log off; {paths}\n{example} }}")

    def __enter__(self):
        self.child = subprocess.Popen([NGINX, "-e", "stderr", "-c", self.folder / "nginx.conf"])
        wait_for(lambda: self.child.poll() is not None or (self.folder / "pid").exists())
        assert self.child.poll() is None
        return self

    def __exit__(self, *exception):
        self.child.kill()
        self.child.wait()


@pytest.mark.once
@pytest.mark.skipif(not NGINX, reason="nginx is not installed")
def test_nginx_caches_and_revalidates(root, tmp_path):
    with Daemon("--source-root", root, "--cache-max-age", "2") as daemon, \
            Front(daemon, tmp_path) as front:
        def fetch(accept):
            return get(front, FILE, "format=auto", Accept=accept)

        with ThreadPoolExecutor(4) as pool:
            replies = list(pool.map(fetch, [f"image/webp,text/x-{n},*/*" for n in range(4)]))
        assert sorted(reply.headers["X-Cache"] for reply in replies) == ["HIT"] * 3 + ["MISS"]
        plain = fetch("image/png")
        assert (plain.headers["Content-Type"], plain.headers["Vary"]) == ("image/png", "Accept")
        if "webp" in daemon.status()["formats"]:
            assert {reply.headers["Content-Type"] for reply in replies} == {"image/webp"}

        threading.Event().wait(2)
        wait_for(lambda: fetch("image/png").headers["X-Cache"] == "REVALIDATED")
        assert fetch("image/png").content() == plain.content()
        assert (counts(daemon)["jobs"], counts(daemon)["not_modified"]) == (2, 1)
        assert front.request("POST", "/v1/process", IMAGE).status == 403
        assert front.request("GET", "/metrics").status == 404


@pytest.mark.once
@pytest.mark.skipif(not NGINX, reason="nginx is not installed")
@pytest.mark.parametrize("prefix", ["/imgproxy", ""])
def test_nothing_outside_a_signature_passes_nginx_s_cache(root, tmp_path, prefix):
    shop = "https://shop.example.com"
    with Daemon("--source-root", root, "--imgproxy-prefix", prefix or "/", "--allow-origin", shop,
                "--imgproxy-client-hints", "true") as daemon, \
            Front(daemon, tmp_path, (f"# {shop}", shop)) as front:
        def width(path, **headers):
            reply = front.request("GET", path, headers=headers)
            return reply.pixels().shape[1], reply.headers["X-Cache"]

        link = f"{prefix}/insecure/h:8/plain/{FILE}"
        assert width(f"{link}?first", DPR="2", Width="3") == (12, "MISS")
        assert {width(link), width(f"{link}?"), width(f"{link}?a=/v1/process?b"),
                width(link, DPR="3"), width(link, Origin="https://other.example.com")
                } == {(12, "HIT")}
        assert counts(daemon)["jobs"] == 1
        assert width(link.replace("h:8", "h:4")) == (6, "MISS")
        reply = front.request("GET", link, headers={"Origin": shop})
        assert reply.headers["Access-Control-Allow-Origin"] == shop
        for route in ("/v1/process", "/v1/%70rocess"):
            for size in (5, 7):
                assert width(f"{route}?source={FILE}&op=resize:{size}") == (size, "MISS")
