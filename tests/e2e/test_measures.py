"""Measures, in /v1/info, in a batch's manifest and in prismctl info."""

import importlib
import io
import json
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import archives
import png_file
from arrays import field, save
from harness import PROGRAM
from images import assert_same, encode, noise, oriented, scene
from prismctl_rig import animated_gif, fill, needs_client, prismctl

HERE = Path(__file__).parent
ALL = "phash,sharpness,colors,blurhash,thumbhash"


def measure(daemon, file, names=ALL):
    info = daemon.request("POST", f"/v1/info?measure={names}", file).json()
    return {name: info[name] for name in names.split(",")}


def manifest_of(reply):
    return json.loads(archives.entries_of(reply)[-1][1])["items"]


def palette_png():
    file = io.BytesIO()
    Image.fromarray(scene(70, 50)).quantize(40).save(file, "PNG")
    return file.getvalue()


@pytest.mark.once
@pytest.mark.skipif(not (PROGRAM.parent / "imagehash").exists(),
                    reason="needs ImageHash, which ./bootstrap test installs with micromamba")
def test_phash_is_imagehash_s(daemon, monkeypatch):
    monkeypatch.syspath_prepend(PROGRAM.parent / "imagehash")
    phash = importlib.import_module("imagehash").phash
    sizes = np.random.default_rng(0).integers(9, 700, (40, 2)).tolist() + [(32, 32), (32, 90)]
    files = [encode(np.dstack([scene(*size, seed), noise(*size, 1)])[..., :seed % 4 + 1], "PNG")
             for seed, size in enumerate(sizes)]
    flat = [encode(np.full((40, 50, 3), level, np.uint8), "PNG") for level in (0, 77)]
    for file in [*files, *flat, palette_png(), encode(scene(64, 48), "BMP")]:
        assert measure(daemon, file, "phash")["phash"] == str(phash(Image.open(io.BytesIO(file))))


def test_phash_survives_resizing_and_tells_pictures_apart(daemon):
    picture = Image.fromarray(scene(40, 30)).resize((640, 480), Image.Resampling.BICUBIC)
    files = [encode(np.asarray(picture), "PNG"), encode(np.asarray(picture.reduce(3)), quality=60),
             encode(np.rot90(np.asarray(picture)), exif=oriented(6)), encode(scene(64, 48, seed=5))]
    first, *rest = (int(measure(daemon, file, "phash")["phash"], 16) for file in files)
    small, turned, other = (bin(first ^ each).count("1") for each in rest)
    assert small <= 2 and turned <= 2 and other > 16


@pytest.mark.parametrize("size", [(300, 200), (257, 65), (2, 3), (1, 1)], ids=str)
def test_sharpness_is_the_variance_of_opencv_s_laplacian(daemon, size):
    for pixels in (scene(*size), noise(*size)):
        grey = np.asarray(Image.fromarray(pixels).convert("L"))
        expected = pytest.approx(cv2.Laplacian(grey, cv2.CV_64F).var(), rel=1e-5, abs=0.001)
        for same in (pixels, grey[..., None].astype(np.uint16) * 257):
            assert measure(daemon, png_file.write(same), "sharpness")["sharpness"] == expected


def test_dominant_colours_come_with_their_shares(daemon):
    pixels = np.zeros((200, 500, 4), np.uint8)
    for start, colour in [(0, "204080ff"), (200, "ff8000ff"), (320, "f0f0f0ff"), (400, "00ff0000")]:
        pixels[:, start:] = list(bytes.fromhex(colour))
    assert measure(daemon, png_file.write(pixels), "colors")["colors"] == [
        {"color": "204080", "share": 0.5}, {"color": "ff8000", "share": 0.3},
        {"color": "f0f0f0", "share": 0.2}]
    assert measure(daemon, png_file.write(pixels[:, 400:]), "colors")["colors"] == []
    shares = [each["share"]
              for each in measure(daemon, encode(scene(300, 200)), "colors")["colors"]]
    assert len(shares) == 5 and shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(1, abs=0.003)


@pytest.mark.once
@pytest.mark.skipif(not (shutil.which("node") and (HERE / "../../node_modules/thumbhash").exists()),
                    reason="needs Node and npm ci")
def test_placeholders_are_those_of_the_formats_own_packages(daemon):
    cases, pictures = [], []
    for seed, (width, height) in enumerate([(100, 70), (40, 100), (64, 64), (100, 9), (33, 50)]):
        picture = Image.fromarray(scene(2, 2, seed)).resize((width, height)).convert("RGBA")
        if seed % 2:
            picture.putalpha(Image.fromarray(scene(9, 9, seed)[..., 0]).resize((width, height)))
        file = encode(np.asarray(picture), "PNG")
        flat = daemon.process(file, "op=flatten&channels=rgba").pixels()
        pictures.append(flat)
        cases.append(measure(daemon, file, "blurhash,thumbhash") | {
            "width": width, "height": height, "rgba": np.ravel(picture).tolist(),
            "flat": flat.ravel().tolist()})
    answers = json.loads(subprocess.check_output(["node", HERE / "placeholders.mjs"],
                                                 input=json.dumps(cases), text=True))
    for case, answer, flat in zip(cases, answers, pictures, strict=True):
        assert case["thumbhash"] == answer["thumbhash"] and answer["thumb"]["rgba"]
        # The package scales by its largest positive term, where the format says magnitude.
        assert np.abs(np.subtract(answer["blurred"], answer["expected"])).mean() < 5
        assert np.abs(np.reshape(answer["blurred"], flat.shape) - flat).mean() < 20


def test_stats_of_floats_leave_out_what_is_not_finite(daemon):
    samples = field(300, 70, 3)
    samples[0, :2, 0], samples[..., 2] = (np.nan, np.inf), np.nan
    info = daemon.request("POST", f"/v1/info?stats=true&measure={ALL}", save(samples)).json()
    first, _, empty = info["stats"]
    valid = samples[..., 0][np.isfinite(samples[..., 0])].astype(np.float64)
    assert (info["depth"], first["missing"]) == (32, 2)
    assert (first["mean"], first["std"]) == pytest.approx((valid.mean(), valid.std()))
    lowest = first["min"]
    assert lowest["value"] == pytest.approx(valid.min()) == samples[lowest["y"], lowest["x"], 0]
    assert np.abs(first["histogram"] - np.histogram(valid, 256)[0]).max() <= 3
    assert sum(first["histogram"]) == len(valid)
    assert (empty["mean"], empty["std"], empty["max"],
            sum(empty["histogram"])) == (None,) * 3 + (0,)


def test_floats_are_measured_as_the_picture_that_they_span(daemon):
    pixels = noise(90, 60, 3)
    assert measure(daemon, save(pixels * np.float32(7) - 300), "colors") == measure(
        daemon, png_file.write(pixels), "colors")


FILES = {"a.jpg": encode(scene(640, 480)), "b.png": palette_png(), "c.gif": animated_gif(),
         "d.png": png_file.write(noise(32, 32, 1)), "e.tif": encode(noise(20, 30, 4), "TIFF")}


@pytest.mark.parametrize("query", ["op=thumbnail:40", "op=flip", "op=trim&op=blur:1",
                                   "format=jpeg&max_bytes=9000"])
def test_a_batch_measures_its_inputs_beside_their_results(daemon, query):
    body = archives.tar(FILES | {"f.txt": b"words", "g.jpg": b"broken"})
    reply = archives.Unpacked(archives.post(daemon, body, f"measure={ALL}&{query}"))
    assert reply.statuses == [200] * 6 + [415]
    for item, file in zip(reply.items, FILES.values()):
        assert {name: item[name] for name in ALL.split(",")} == measure(daemon, file)
    assert "phash" not in reply.items[5] and "phash" not in reply.items[6]
    if query == "op=flip":
        assert_same(np.asarray(Image.open(io.BytesIO(reply.files["b.png"]))),
                    np.asarray(Image.open(io.BytesIO(FILES["b.png"])))[:, ::-1])


def test_a_batch_may_ask_for_measures_alone(daemon):
    reply = archives.post(daemon, archives.tar(FILES | {"f.txt": b"words"}),
                          "measure=phash&measure=stats&results=false")
    assert len(archives.entries_of(reply)) == 1
    *images, text = manifest_of(reply)
    for item, file in zip(images, FILES.values(), strict=True):
        assert (item["status"], item["outputs"]) == (200, [])
        assert {name: item[name] for name in ("phash", "stats")} == measure(daemon, file,
                                                                            "phash,stats")
    assert text["outputs"] == [] and "phash" not in text


@pytest.mark.parametrize("target, code, cause", [
    ("info?measure=phsh", "bad_pipeline", "did you mean 'phash'"),
    ("info?measure=", "bad_pipeline", "empty"), ("batch?measure=%ff", "bad_request", "escaped"),
    ("batch?results=false", "bad_request", "add measure"),
    ("batch?results=false&measure=phash&op=blur:1", "bad_request", "of the input"),
    ("process?measure=phash", "bad_pipeline", "/v1/info")])
def test_mistakes_are_named(daemon, target, code, cause):
    daemon.request("POST", f"/v1/{target}", FILES["d.png"]).assert_problem(400, code, cause)


@needs_client
def test_prismctl_measures_a_folder_in_order(daemon, tmp_path):
    files = {f"{index:02}.png": png_file.write(scene(60, 40, index)) for index in range(30)}
    fill(tmp_path, files)
    output, _ = prismctl(daemon, "info", tmp_path, "--measure", "phash,sharpness")
    lines = [json.loads(line) for line in output.splitlines()]
    assert [Path(line["file"]).name for line in lines] == list(files)
    for line, file in zip(lines, files.values()):
        assert {"phash": line["phash"], "sharpness": line["sharpness"]} == measure(
            daemon, file, "phash,sharpness")
    _, messages = prismctl(daemon, "info", tmp_path, "--measure", "phsh", status=2)
    assert messages.count("unknown measure") == 1
