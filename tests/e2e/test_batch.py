"""/v1/batch: what becomes of each item."""

import io
import json
import random
import re
import socket
import subprocess
import tarfile
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest

from archives import Unpacked, file_parts, post, post_form, tar, zipped
from harness import Reply, pipeline_part
from images import decode, encode, scene
from metrics_page import scrape

PHOTO = encode(scene(64, 48))
DRAWING = encode(scene(40, 30, seed=1), "PNG")
CUT_SHORT = PHOTO[:len(PHOTO) * 3 // 4]
ZIP = {"Accept": "application/zip"}


def run(daemon, files, query="", headers=None):
    return Unpacked(post(daemon, tar(files), query, headers))


@pytest.mark.parametrize("headers", [None, ZIP])
def test_each_result_is_that_of_a_single_request(daemon, headers):
    files = {f"{index}/a.jpeg": encode(scene(200 - 6 * index, 40, seed=index))
             for index in range(32)}
    query = "op=resize:32&op=blur:1&quality=70"
    result = run(daemon, files | {"17/a.jpeg": CUT_SHORT}, query, headers)
    assert result.statuses == [200] * 17 + [422] + [200] * 14
    assert result.items[17]["code"] == "damaged_image"
    del files["17/a.jpeg"]
    assert list(result.files.items()) == [
        (name.replace(".jpeg", ".jpg"), daemon.process(file, query).content())
        for name, file in files.items()]


def test_the_manifest_describes_every_item(daemon):
    before = scrape(daemon)
    result = run(daemon, {"a.jpg": PHOTO, "a.txt": b"a cat", "b.png": b"text", "c.gif": b""},
                 "op=resize:32&format=png")
    assert result.items[:2] == [
        {"name": "a.jpg", "status": 200, "code": None, "error": None, "outputs": [
            {"rendition": None, "name": "a.png", "format": "png", "width": 32, "height": 24,
             "frames": 1, "dropped": [], "bytes": len(result.files["a.png"])}]},
        {"name": "a.txt", "status": 200, "code": None, "error": None, "outputs": [
            {"rendition": None, "name": "a.txt", "format": None, "width": None, "height": None,
             "frames": None, "dropped": [], "bytes": 5}]}]
    assert [(item["status"], item["code"]) for item in result.items[2:]] == [
        (415, "unknown_format"), (400, "empty_body")]
    after = scrape(daemon)
    for outcome, count in {"processed": 1, "passed": 1, "failed": 2, "dropped": 0}.items():
        assert (after("batch_items_total", outcome=outcome)
                - before("batch_items_total", outcome=outcome)) == count


def test_a_pipeline_comes_from_the_query_a_preset_or_any_part(daemon):
    expected = {"a.png": daemon.process(PHOTO, "preset=soft").content()}
    assert run(daemon, {"a.jpg": PHOTO}, "preset=soft").files == expected
    pipeline = pipeline_part({"preset": "soft"})
    for files in {"a.jpg": PHOTO}, {"all.ZIP": zipped({"a.jpg": PHOTO})}, \
            {"all.tar": tar({"a.jpg": PHOTO})}:
        for parts in [pipeline, *file_parts(files)], [*file_parts(files), pipeline]:
            assert Unpacked(post_form(daemon, parts)).files == expected


def test_renditions_and_tensors(daemon):
    renditions = {"small": {"ops": ["resize:16"]},
                  "x": {"format": "npy", "dtype": "float32", "layout": "chw"}}
    result = Unpacked(post_form(daemon, [
        pipeline_part({"renditions": renditions}),
        *file_parts({"photo.jpg": PHOTO, "photo.txt": b"hi"})]))
    assert result.names == ["photo.small.jpg", "photo.x.npy", "photo.txt"]
    assert [output["rendition"] for output in result.items[0]["outputs"]] == ["small", "x"]
    assert decode(result.files["photo.small.jpg"]).shape == (12, 16, 3)
    assert np.load(io.BytesIO(result.files["photo.x.npy"])).shape == (3, 48, 64)


def test_an_image_is_known_by_its_bytes_whatever_its_name(daemon):
    names = ["blob", "x.dat", "scan 12.03.2024", "St. Ives", ".hidden", "v1.2/IMG.JPG"]
    assert run(daemon, dict.fromkeys(names, DRAWING), "format=jpeg").names == [
        "blob.jpg", "x.jpg", "scan 12.03.2024.jpg", "St. Ives.jpg", ".hidden.jpg", "v1.2/IMG.jpg"]


def test_text_and_data_that_start_like_an_image_pass_through(daemon):
    starts = [b"GIF89a", b"GIF87a", b"BM", b"II*", b"P6", b"RIFF is WEBP", b"\xff\xd8\xff"]
    sidecars = {f"0.{index}{extension}": start + b" is how it starts, they say!"
                for index, start in enumerate(starts) for extension in [".txt", ".alt", ""]}
    sidecars |= {"0.CLS": b"II*\0", "0.pt": b"GIF89a" + bytes(40)}
    images = {"0.jpg": PHOTO, "1.txt": PHOTO, "2": CUT_SHORT[:30], "3.bmp": b"", "4.hif": b""}
    result = run(daemon, sidecars | images, "on-error=drop-sample")
    assert result.names == [*sidecars, "0.jpg", "1.jpg"]
    assert sidecars.items() <= result.files.items()


def test_a_reply_sent_again_keeps_its_manifest(daemon):
    first = post(daemon, tar({"a.jpg": PHOTO, "b.jpg": CUT_SHORT}))
    second = Unpacked(post(daemon, first.content()))
    assert second.names == ["a.jpg", "manifest.2.json"]
    assert json.loads(second.files["manifest.2.json"])["items"] == Unpacked(first).items


def test_names_too_long_for_a_file_system_are_shortened(daemon, tmp_path):
    stem, rendition = "x" + "写" * 82, "r" * 40
    files = [(f"{stem}{end}.jpg", PHOTO) for end in ["aaa", "aab", "aab"]]
    files += [(name, b"text") for name in ["y" * 255, "y" * 255, "y" * 256, f"{stem * 2}/a.txt",
                                           f"{stem * 2}/b.txt", f"{stem * 3}/a.txt"]]
    reply = post(daemon, tar(files), "pipeline=" + quote(json.dumps(
        {"renditions": {"small": {}, rendition: {}}})))
    names = Unpacked(reply).names
    subprocess.run(["tar", "x"], input=reply.body, cwd=tmp_path, check=True)
    assert len(names) == 12 and all((tmp_path / name).is_file() for name in names)
    assert re.fullmatch(r"x写{53}~[0-9a-f]{16}\.small\.jpg", names[0])
    assert names[1] == names[0].replace("small", rendition)
    assert names[0].split(".")[0] != names[2].split(".")[0] and names[6] == "y" * 255
    first, second, third = (Path(name).parent for name in names[9:])
    assert first == second != third


@pytest.mark.once
def test_the_manual_s_first_commands_work_as_typed(daemon, tmp_path):
    commands = (Path(__file__).parents[2] / "docs/batches.md").read_text()
    commands = "".join(commands.split("```")[1:4:2])
    (tmp_path / "photos").mkdir()
    for name in "photos/c.jpg", "a.jpg", "b.png":
        (tmp_path / name).write_bytes(PHOTO)
    subprocess.run(["bash", "-eo", "pipefail", "-c",
                    commands.replace("localhost:8080", daemon.address)], cwd=tmp_path, check=True)
    assert (tmp_path / "out/photos/c.webp").exists() and (tmp_path / "out.zip").exists()


def test_what_include_leaves_out_passes_unchanged(daemon):
    files = {"d/a.JPG": PHOTO, "d/a.mask.png": DRAWING, "e/%C3.png": b"broken", "f/é.png": DRAWING,
             "empty.cls": b""}
    result = run(daemon, files, "include=*.jpg&format=npy&include=f/%3F.png")
    assert result.names == ["d/a.npy", "d/a.mask.png", "e/%C3.png", "f/é.npy", "empty.cls"]
    assert all(result.files[name] == files[name] for name in set(files) & set(result.files))


def test_colliding_names_all_survive(daemon):
    files = [("a.png", DRAWING), ("a.jpg", PHOTO), ("a.jpg", PHOTO), ("a.3.jpg", PHOTO),
             ("a.txt", b"1"), ("./a.txt", b"2"), ("manifest.json", b"{}")]
    result = run(daemon, files, "format=jpeg")
    assert result.names == ["a.png.jpg", "a.jpg", "a.3-2.jpg", "a.3.jpg", "a.txt", "a.6.txt",
                            "manifest.7.json"]
    assert decode(result.files["a.png.jpg"]).shape == (30, 40, 3)
    renamed = Unpacked(post(daemon, tar(files), "manifest=meta/r%C3%A9sum%C3%A9"), "meta/résumé")
    assert renamed.files["manifest.json"] == b"{}"


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("pack", [tar, zipped])
def test_drop_sample_drops_a_failed_image_s_companions(daemon, pack, shuffled):
    files = [(f"v1.0/{index}.{kind}", content) for index in range(120) for kind, content in [
        ("cls", b"%d" % index), ("depth.png", DRAWING),
        ("jpg", PHOTO if index % 7 else CUT_SHORT), ("txt", b"caption")]]
    if shuffled:
        random.Random(1).shuffle(files)
    kept = Unpacked(post(daemon, pack(files)))
    assert kept.statuses.count(200) == len(files) - 18
    result = Unpacked(post(daemon, pack(files), "on-error=drop-sample"))
    assert list(result.files.items()) == [
        (name, content) for name, content in kept.files.items() if int(name[5:].split(".")[0]) % 7]
    assert sorted(result.statuses) == [200] * 408 + [422] * 18 + [424] * 54


ESCAPES = {"../../a.txt": "a.txt", "/etc/b.txt": "etc/b.txt", "x/../../c.txt": "x/c.txt",
           "..\\..\\d.txt": "d.txt", "C:\\Users\\e.txt": "Users/e.txt", "C:f.txt": "C_f.txt",
           "//host/./g.txt": "host/g.txt", ".. /h.txt": "h.txt", "..": "unnamed"}


@pytest.mark.parametrize("headers", [None, ZIP])
def test_names_are_data(daemon, headers):
    odd = ["写真/größe 😀.txt", "e\u0301.txt", 'a"b\n\t$(c).txt', "-rf", "x" * 100, "y" * 101,
           "/".join(["folder" * 30] * 20), *("é" + "z" * length for length in range(86, 94))]
    result = run(daemon, dict.fromkeys([*odd, *ESCAPES, "é" * 3000], b"text"), "", headers)
    assert result.names == odd + list(ESCAPES.values())
    assert [item["name"] for item in result.items[:-1]] == odd + list(ESCAPES)
    assert result.statuses[-1] == 400


def test_links_and_devices_are_reported_and_left_out(daemon):
    def special(name, kind):
        entry = tarfile.TarInfo(name)
        entry.type, entry.linkname = kind, "a.jpg"
        return entry, b""

    kinds = [tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.CHRTYPE, tarfile.FIFOTYPE]
    result = run(daemon, [("a.jpg", PHOTO), *(special(kind.decode(), kind) for kind in kinds)])
    assert (result.names, result.statuses) == (["a.jpg"], [200, 415, 415, 415, 415])
    assert "link" in result.items[2]["error"] and "device" in result.items[3]["error"]


@pytest.mark.parametrize("accept, expected", [
    ("*/*", "x-tar"), ("application/x-tar, application/zip;q=0.5", "x-tar"),
    ("application/x-tar;q=0.5, Application/Zip", "zip")])
def test_accept_chooses_the_container(daemon, accept, expected):
    reply = post(daemon, tar({}), headers={"Accept": accept})
    assert reply.headers["Content-Type"] == f"application/{expected}"
    assert "Accept" in reply.headers["Vary"] and Unpacked(reply).items == []


def test_chunked_uploads_kept_connections_and_old_clients(daemon):
    body = tar({f"{index}.bin": bytes([index]) * 50000 for index in range(40)})
    expected = Unpacked(post(daemon, body)).files
    connection = daemon.connect()
    for _ in range(2):
        connection.request("PUT", "/v1/batch", iter([body[:700], body[700:]]))
        assert Unpacked(Reply.read(connection.getresponse())).files == expected
    connection.close()
    with daemon.open_socket() as client:
        client.sendall(b"POST /v1/batch HTTP/1.0\r\nContent-Length: %d\r\n\r\n" % len(body) + body)
        client.shutdown(socket.SHUT_WR)
        assert Unpacked(Reply.from_socket(client)).files == expected


def test_curl_and_tar_make_a_round_trip(daemon, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/größe.jpg").write_bytes(PHOTO)
    subprocess.run(["bash", "-o", "pipefail", "-c", "tar cz in | curl -sSf -T - "
                    f"'{daemon.address}/v1/batch?format=png' | tar x"], cwd=tmp_path, check=True)
    assert decode((tmp_path / "in/größe.png").read_bytes()).shape == (48, 64, 3)
    times = {int(path.stat().st_mtime) for path in (tmp_path / "in").iterdir()}
    assert len(times) == 1


WHOLE = {"a.jpg": PHOTO, "b.bin": random.Random(0).randbytes(30000)}


@pytest.mark.parametrize("body, query, status, code, cause", [
    (b"", "", 400, "empty_body", "empty"),
    (PHOTO, "", 415, "unsupported_format", "/v1/process"),
    (b"photos.tar", "", 415, "unknown_format", "no form, tar or zip"),
    (tar(WHOLE)[:20000], "", 400, "bad_request", "cut short"),
    (tar(WHOLE, "gz")[:20000], "", 400, "bad_request", "cut short"),
    (zipped(WHOLE)[:20000], "", 400, "bad_request", "whole file"),
    (tar(WHOLE), "op=blurr", 400, "bad_pipeline", "blur"),
    (tar(WHOLE), "on-error=stop", 400, "bad_request", "drop-sample"),
    (tar(WHOLE), "on_error=skip", 400, "bad_pipeline", "Did you mean 'on-error'"),
    (tar(WHOLE), "includes=*", 400, "bad_pipeline", "Did you mean 'include'"),
    (tar(WHOLE), "qualty=9", 400, "bad_pipeline", "mean 'quality'.*include, on-error, manifest"),
    (tar(WHOLE), "manifest=" + "m" * 256, 400, "bad_request", "too long"),
    (tar(WHOLE), "manifest=../m", 400, "bad_request", "relative"),
    (tar(WHOLE), "include=", 400, "bad_request", "include is empty"),
    (tar(WHOLE), "manifest=%ff", 400, "bad_request", "UTF-8"),
], ids=lambda value: value[:30] if isinstance(value, str) else "")
def test_a_bad_batch_is_refused_whole(daemon, body, query, status, code, cause):
    post(daemon, body, query).assert_problem(status, code, cause)


def test_a_bad_form_is_refused_whole(daemon):
    files, pipeline = file_parts(WHOLE), pipeline_part({})
    post_form(daemon, [pipeline]).assert_problem(400, "empty_body", "no files")
    post_form(daemon, [*files, ('name="op"', b"blur")]).assert_problem(400, "bad_request", '"op"')
    post_form(daemon, [pipeline, *files, pipeline]).assert_problem(400, "bad_request", "two")
    post_form(daemon, [*files, pipeline_part({"ops": 1})]).assert_problem(400, "bad_pipeline")


@pytest.mark.parametrize("pack", [tar, zipped, lambda files: tar(files, "xz")])
def test_no_damage_to_an_archive_does_harm(daemon, pack):
    generator, whole = random.Random(2), pack({"é.txt": b"text" * 99, "b.png": DRAWING[:200]})
    for _ in range(40):
        body = bytearray(whole)
        body[generator.randrange(len(whole.rstrip(b"\0")))] = generator.randrange(256)
        reply = post(daemon, bytes(body))
        assert reply.status in (400, 413, 415) or max(Unpacked(reply).statuses, default=0) < 500
