"""Every way in says what the input had and the result lacks."""

import json
import struct
from pathlib import Path

import pytest

import png_file
from archives import Unpacked, post, tar
from broker import Broker, finish, wait_until_connected
from cases import case_file
from heif_file import box, convert, heic, heic_grid, reference
from images import corpus, encode, noise
from imgproxy_site import SignedSite
from jpeg_file import with_segment
from prismctl_rig import animated_gif, fill, needs_client, prismctl, reported
from test_colour_spaces import HLG, PQ, hdr_file
from test_renditions import parts_of

APP1, APP2 = b"\xff\xe1", b"\xff\xe2"
XMP_LABEL = b"http://ns.adobe.com/xap/1.0/\0"
GAIN_MAP_MARKS = {
    "ultra-hdr": (APP1, XMP_LABEL + b'<d xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/"/>'),
    "iso": (APP2, b"urn:iso:std:iso:ts:21496:-1\0" + bytes(4)),
    "apple": (APP1, XMP_LABEL + b"<d>urn:com:apple:photo:2020:aux:hdrgainmap</d>"),
}

PHOTO = encode(noise(16, 12))
FILES = {
    "frames.gif": animated_gif(),
    "alpha.png": png_file.write(noise(16, 12, 4)),
    "depth.png": png_file.write(noise(16, 12, 3, 16)),
    "hdr.png": hdr_file("png", PQ, noise(16, 12)),
    "both.png": png_file.write(noise(16, 12, 4, 16)),
    "plain.jpg": PHOTO,
}
AS_JPEG = {"frames.gif": ["frames"], "alpha.png": ["alpha"], "depth.png": ["depth"],
           "hdr.png": ["hdr"], "both.png": ["alpha", "depth"], "plain.jpg": []}
AS_PNG = dict.fromkeys(FILES, []) | {"hdr.png": ["hdr"]}
ASKED = "format=jpeg&page=0&channels=rgb&depth=8"
JPEG_TOTALS = "5 results dropped something (frames in 1, alpha in 2, depth in 2, hdr in 1)"

pipelines = pytest.mark.parametrize("query, losses, frames", [
    ("format=jpeg", AS_JPEG, 1), ("format=png", AS_PNG, 3), (ASKED, AS_PNG, 1)],
    ids=["lost", "kept", "asked"])


def expected(losses, frames):
    return {name: (frames if name == "frames.gif" else 1, losses[name]) for name in FILES}


def told(headers):
    dropped = headers["Image-Dropped"]
    return int(headers["Image-Frames"]), [] if dropped is None else dropped.split(", ")


def told_by(reply):
    assert reply.status == 200, reply
    return told(reply.headers)


def listed(outputs):
    [output] = outputs
    return output["frames"], output["dropped"]


def is_hdr(daemon, file):
    return "hdr" in told_by(daemon.process(file, "format=png"))[1]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    fill(root / "in", FILES)
    with SignedSite(root) as daemon:
        yield daemon


@pytest.fixture(scope="module")
def worker(tmp_path_factory):
    folder = tmp_path_factory.mktemp("worker")
    with Broker(folder / "broker") as broker, SignedSite(
            folder, f"nats = {broker.url}\ndestination-root = .\n") as daemon:
        fill(folder / "in", FILES)
        wait_until_connected(daemon)
        yield daemon


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pipelines
def test_upload(daemon, query, losses, frames):
    assert {name: told_by(daemon.process(file, query))
            for name, file in FILES.items()} == expected(losses, frames)


def test_flattening_asks_for_the_loss_of_alpha(daemon):
    assert told_by(daemon.process(FILES["alpha.png"], "op=flatten&format=jpeg")) == (1, [])


@pipelines
def test_source(server, query, losses, frames):
    assert {name: told_by(server.request("GET", f"/v1/process?source=local:///in/{name}&{query}"))
            for name in FILES} == expected(losses, frames)


def test_imgproxy_url(server):
    assert {name: told_by(server.get("f:jpg", f"in/{name}"))
            for name in FILES} == expected(AS_JPEG, 1)
    assert told_by(server.get("f:png", "in/alpha.png")) == (1, [])
    assert told_by(server.get("f:png/ph:1", "in/depth.png")) == (1, [])
    assert told_by(server.get("f:jpg/bg:fff", "in/alpha.png")) == (1, [])


def test_each_rendition_has_its_own(daemon):
    renditions = {"lost": "format=jpeg", "kept": "format=png",
                  "asked": "format=jpeg&channels=rgb&depth=8"}
    for name, file in FILES.items():
        parts = parts_of(daemon.process(file, {"renditions": renditions}))
        assert told(parts["lost"]) == expected(AS_JPEG, 1)[name]
        assert told(parts["kept"]) == expected(AS_PNG, 3)[name]
        assert told(parts["asked"]) == expected(AS_PNG | {"frames.gif": ["frames"]}, 1)[name]


@pipelines
def test_batch(daemon, query, losses, frames):
    items = Unpacked(post(daemon, tar(FILES | {"notes.txt": b"words"}), query)).items
    assert {item["name"]: listed(item["outputs"])
            for item in items} == expected(losses, frames) | {"notes.txt": (None, [])}


@pipelines
def test_job(worker, query, losses, frames):
    assert {name: listed(finish(worker, source=f"local:///in/{name}", pipeline=query,
                                destination=f"local:///out/{name}.*")["outputs"])
            for name in FILES} == expected(losses, frames)


@pytest.mark.parametrize("transfer", [PQ, HLG])
@pytest.mark.parametrize("kind", ["png", "avif", "heic", "jxl", "jxl-lossy"])
def test_pq_and_hlg_are_hdr(daemon, kind, transfer):
    assert is_hdr(daemon, hdr_file(kind, transfer, noise(64, 64, 3, 16)))


@pytest.mark.parametrize("kind", ["png", "avif", "heic"])
def test_a_wide_gamut_is_not_hdr(daemon, kind):
    assert not is_hdr(daemon, hdr_file(kind, 13, noise(64, 64, 3, 16)))


def two_pictures(first, second, order=">"):
    """Joins JPEG files in the Multi-Picture Format."""
    def indexed(offset):
        index = struct.pack(f"{order}2sHIH HHII I 16x 8xI4x", b"MM" if order == ">" else b"II", 42,
                            8, 1, 0xB002, 7, 32, 26, 0, offset)
        return with_segment(first, APP2, b"MPF\0" + index)
    draft = indexed(0)
    return indexed(len(draft) - draft.index(b"MPF\0") - 4) + second


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("form", GAIN_MAP_MARKS)
def test_a_jpeg_is_hdr_only_while_its_gain_map_is_there(daemon, form, order):
    marked = with_segment(PHOTO, *GAIN_MAP_MARKS[form])
    whole = two_pictures(PHOTO, marked, order)
    assert is_hdr(daemon, whole)
    assert not is_hdr(daemon, whole[:-len(marked)])
    assert not is_hdr(daemon, marked)
    assert not is_hdr(daemon, two_pictures(PHOTO, PHOTO, order))


def test_a_broken_index_of_pictures_is_passed_over(daemon):
    whole = two_pictures(PHOTO, with_segment(PHOTO, *GAIN_MAP_MARKS["iso"]))
    index = whole.index(b"MPF\0") + 4
    for field in (4, 10, 18, 50):
        broken = whole[:index + field] + b"\xff" * 4 + whole[index + field + 4:]
        assert not is_hdr(daemon, broken), field
    assert not is_hdr(daemon, with_segment(PHOTO, APP2, b"MPF\0"))


@pytest.mark.parametrize("path", corpus("jpeg/**/*gainmap*.jpg"))
def test_real_jpegs_with_gain_maps(daemon, path):
    assert is_hdr(daemon, path.read_bytes())


def test_a_heic_laid_out_as_by_ios_18(daemon):
    assert is_hdr(daemon, case_file("heic-ios18.heic"))


def test_gain_maps_in_heic(daemon):
    def grid(*properties, **others):
        return heic_grid(heic("", noise(64, 64)), 1, 1, (64, 64), properties, **others)
    assert is_hdr(daemon, grid(items=[(b"tmap", bytes(8))],
                               references=[reference(b"dimg", 1001, 1, 2)]))
    apple = box(b"auxC", bytes(4), b"urn:com:apple:photo:2020:aux:hdrgainmap\0")
    assert is_hdr(daemon, grid(apple))
    assert not is_hdr(daemon, grid())


def test_a_gain_map_in_avif(daemon):
    exif = encode(noise(16, 12), "PNG", exif=b"II*\0\x08\0\0\0" + bytes(6))
    file = convert("avifenc", "-s 9", {"in.png": exif}, "out.avif")
    assert not is_hdr(daemon, file)
    # The tools write no gain map, so the item that held EXIF stands in for one.
    assert is_hdr(daemon, file.replace(b"\0\0Exif", b"\0\0tmap", 1))


@needs_client
@pytest.mark.usefixtures("here")
class TestPrismctl:
    @pytest.mark.parametrize("flags", [[], ["--source", "local:///in"]], ids=["upload", "source"])
    def test_a_tree(self, server, flags):
        words = ["process", server.folder / "in", "out", *flags]
        _, messages = prismctl(server, *words, "--format=jpeg")
        assert messages.endswith(f", {JPEG_TOTALS}\n")
        assert "dropped" not in prismctl(server, *words, "--format=jpeg")[1]
        assert "dropped" not in prismctl(server, *words, "--exclude=hdr.png", "--format=png")[1]
        assert "dropped" not in prismctl(server, *words, "--exclude=hdr.png", "--format=jpeg",
                                         "--page=0", "--channels=rgb", "--depth=8")[1]
        lines = reported(server, *words, "--format=jpeg", "--overwrite")
        assert {Path(name).name: line.get("dropped", []) for name, line in lines.items()} == AS_JPEG

    def test_a_list_of_urls(self, server):
        urls = "".join(f"local:///in/{name}\n" for name in FILES).encode()
        words = ["process", "--list", "-", "out", "--format=jpeg"]
        assert JPEG_TOTALS in prismctl(server, *words, given=urls)[1]
        assert "dropped" not in prismctl(server, *words, given=urls)[1]

    def test_renditions(self, server):
        pipeline = {"renditions": {"a": "format=jpeg", "b": "format=png", "c": "format=webp"}}
        _, messages = prismctl(server, "process", server.folder / "in/both.png", "out/",
                               "--pipeline", json.dumps(pipeline))
        assert messages == "prismctl: 2 results dropped something (alpha in 1, depth in 2)\n"

    @pytest.mark.parametrize("words", [["in", "out"], ["in/a.tar", "a.tar"]], ids=["tree", "one"])
    def test_a_shard(self, daemon, words):
        fill(Path("in"), {"a.tar": tar(FILES)})
        assert JPEG_TOTALS in prismctl(daemon, "process", *words, "--format=jpeg")[1]

    def test_jobs(self, worker):
        _, messages = prismctl(worker, "submit", worker.folder / "in", "local:///submitted",
                               "--source=local:///in", "--format=jpeg", "--wait")
        assert JPEG_TOTALS in messages

    def test_a_single_file(self, daemon):
        fill(Path(), FILES)
        assert prismctl(daemon, "process", "both.png", "out.jpg")[1] == (
            "prismctl: 1 result dropped its input's alpha, depth\n")
        output, messages = prismctl(daemon, "process", "frames.gif", "-", "--format=jpeg")
        assert output.startswith(b"\xff\xd8") and "dropped its input's frames" in messages
        assert prismctl(daemon, "process", "both.png", "out.jpg", "--quiet")[1] == ""
        assert prismctl(daemon, "process", "frames.gif", "out.gif")[1] == ""

    def test_a_result_that_is_not_saved_is_not_counted(self, daemon):
        fill(Path(), {"in/a.png": FILES["alpha.png"], "out/a.jpg": b"somebody's"})
        assert "dropped" not in prismctl(daemon, "process", "in", "out", "--format=jpeg",
                                         status=1)[1]
