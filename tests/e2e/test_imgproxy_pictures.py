"""The pictures that imgproxy's URLs give."""

import json
import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms

import imgproxy_model
import png_file
from images import assert_same, assert_within, decode, encode, noise, oriented, scene
from imgproxy_site import KEY, SALT, SignedSite, opened, rgba

HERE = Path(__file__).parent
CLIENT = HERE.parent.parent / "node_modules/@imgproxy/imgproxy-node"
COMPASS = ["ce", "no", "so", "ea", "we", "noea", "nowe", "soea", "sowe"]
MARK = noise(9, 5, seed=3)
COPYRIGHT, ARTIST, MODEL = 0x8298, 0x013B, 0x0110


def framed():
    pixels = np.full((53, 61, 3), [250, 240, 230], np.uint8)
    pixels[5:44, 9:57] = scene(48, 39, seed=2) // 2
    pixels[1, 3] = 0
    return pixels


SOURCES = {"wide.png": scene(67, 43), "tall.png": scene(37, 59, seed=1), "framed.png": framed()}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("imgproxy")
    for name, pixels in (SOURCES | {"mark.png": MARK}).items():
        (folder / name).write_bytes(encode(pixels, "PNG"))
    with SignedSite(folder, "[watermarks]\nimgproxy = mark.png") as running:
        yield running


def assert_like_model(reply, source, options):
    actual, expected = rgba(reply), imgproxy_model.process(SOURCES[source], options, MARK)
    assert actual.shape == expected.shape, options
    for picture in actual, expected:
        picture[..., :3] *= picture[..., 3:] / 255
    # Each stage that averages rounds once.
    levels = sum(name in options for name in ("blur", "pixelate", "watermark")) + 0.01
    assert np.abs(actual - expected).max() <= levels, options


def some_of(rng, chance, **choices):
    return {name: choice for name, choice in choices.items() if rng.random() < chance}


def random_gravity(rng):
    if rng.random() < 0.2:
        return {"type": "fp", "x": rng.choice([0, 0.3, 1]), "y": rng.choice([0.1, 0.7])}
    return {"type": rng.choice(COMPASS)} | some_of(
        rng, 0.5, x_offset=rng.choice([3, -2, 0.13, 99]), y_offset=rng.choice([5, -1, -0.21]))


def random_options(rng):
    def side():
        return rng.choice([0, rng.randint(5, 40), rng.randint(5, 40), rng.randint(41, 110)])

    def extension():
        return {"extend": rng.random() < 0.8} | some_of(rng, 0.6, gravity=random_gravity(rng))

    def switch():
        return rng.random() < 0.5

    resize = {"resizing_type": rng.choice(["fit", "fill", "fill-down", "force", "auto"]),
              "width": side(), "height": side()}
    crop = {"width": rng.choice([0, 0.6, 21, 200]), "height": rng.choice([0, 0.37, 30])}
    mark = {"opacity": rng.choice([0.4, 1]), "position": rng.choice([*COMPASS, "re", "re"])}
    return {"resize": resize | some_of(rng, 0.35, enlarge=True, extend=extension())} | some_of(
        rng, 0.22, gravity=random_gravity(rng), extend_aspect_ratio=extension(),
        crop=crop | some_of(rng, 0.5, gravity=random_gravity(rng)),
        trim={"threshold": 20} | some_of(rng, 0.5, color="faf0e6", equal_hor=True, equal_ver=True),
        dpr=rng.choice([0.5, 1.3, 2]), zoom=rng.choice([0.7, 2]), rotate=rng.choice([90, 180, 270]),
        min_width=rng.randint(1, 70), min_height=rng.randint(1, 70),
        flip={"horizontal": switch(), "vertical": switch()},
        padding={"top": rng.randint(0, 5)} | some_of(rng, 0.5, right=3, bottom=0, left=7),
        blur=rng.choice([0.4, 1, 2.5]), pixelate=rng.randint(2, 9), background="20a0c0",
        watermark=mark | some_of(rng, 0.5, x_offset=3, y_offset=0.1, scale=rng.choice([0, 0.43])))


@pytest.mark.skipif(not (shutil.which("node") and CLIENT.exists()), reason="needs Node and npm ci")
def test_urls_of_the_official_client_give_the_models_pictures(site):
    rng = random.Random(8)
    cases = []
    for _ in range(250):
        options = random_options(rng)
        cases.append(("framed.png" if "trim" in options else rng.choice(list(SOURCES)), options))
    orders = [{"endpoint": "/imgproxy", "key": KEY, "salt": SALT, "options": options,
               "url": {"value": "local:///" + source, "displayAs": rng.choice(["plain", "base64"])}}
              for source, options in cases]
    urls = json.loads(subprocess.check_output(["node", HERE / "imgproxy_urls.mjs"],
                                              input=json.dumps(orders), text=True))
    for url, (source, options) in zip(urls, cases, strict=True):
        assert_like_model(site.request("GET", url), source, options)


@pytest.mark.parametrize("path, options", [
    ("rs:fill:20:20/g:soea:2:1", {"resize": {"resizing_type": "fill", "width": 20, "height": 20},
                                  "gravity": {"type": "soea", "x_offset": 2, "y_offset": 1}}),
    ("s:90:70:0:1:no/pd:2/dpr:0.5", {
        "resize": {"width": 90, "height": 70, "extend": {"extend": 1, "gravity": {"type": "no"}}},
        "padding": {"top": 2}, "dpr": 0.5}),
    ("c:0.5:30:fp:0.8:0.2/rot:-90/fl:1", {
        "crop": {"width": 0.5, "height": 30, "gravity": {"type": "fp", "x": 0.8, "y": 0.2}},
        "rotate": 270, "flip": {"horizontal": True}}),
    ("pix:4/bl:1.5/t:20:faf0e6:1", {"trim": {"threshold": 20, "color": "faf0e6", "equal_hor": True},
                                    "blur": 1.5, "pixelate": 4}),
    ("wm:0.5:re:3:2:0.3/pd:4/bg:32:160:192", {
        "watermark": {"opacity": 0.5, "position": "re", "x_offset": 3, "y_offset": 2, "scale": 0.3},
        "padding": {"top": 4}, "background": "20a0c0"}),
])
def test_written_urls_give_the_models_pictures(site, path, options):
    assert_like_model(site.get(path, "framed.png"), "framed.png", options)


@pytest.mark.parametrize("orientation", [1, 6, 7])
def test_fitting_gives_the_pixels_of_thumbnail(site, orientation):
    photo = encode(scene(403, 301), exif=oriented(orientation))
    site.add("photo.jpg", photo)
    reply = site.get("rs:fit:48:48/q:85", "photo.jpg")
    assert_same(decode(reply.content()), decode(site.process(photo, "op=thumbnail:48").content()))
    assert set(reply.places().values()) == {site.place}
    unturned = site.get("w:48/ar:0", "photo.jpg@png").pixels()
    expected = site.process(encode(scene(403, 301)), "op=thumbnail:48&format=png").pixels()
    assert_same(unturned, expected)


def test_smart_gravity_finds_the_subject_in_both_crops(site):
    pixels = np.full((40, 160, 3), 128, np.uint8)
    pixels[10:30, 130:150] = noise(20, 20)
    site.add("subject.png", encode(pixels, "PNG"))
    kept = site.get("c:100:40/rs:fill:40:40/g:sm", "subject.png").pixels()
    assert (kept != 128).sum() == (pixels != 128).sum()


@pytest.mark.skipif(not shutil.which("vips"), reason="needs libvips-tools")
@pytest.mark.parametrize("option, command, mean_levels", [
    ("bl:2", ["gaussblur", "2"], 0.2), ("sh:0.7", ["sharpen", "--sigma=0.7"], 1),
    ("sh:2", ["sharpen", "--sigma=2"], 2.5)])
def test_filters_look_like_those_of_libvips(site, tmp_path, option, command, mean_levels):
    pixels = scene(64, 48) // 2 + np.kron(noise(16, 12, 1) // 2, np.ones((4, 4, 1), np.uint8))
    site.add("edges.png", encode(pixels, "PNG"))
    subprocess.run(["vips", command[0], site.folder / "edges.png", tmp_path / "out.png",
                    command[1]], check=True)
    expected = decode((tmp_path / "out.png").read_bytes()).astype(float)
    error = np.abs(site.get(option, "edges.png").pixels() - expected).mean()
    assert error <= mean_levels and 8 * error < np.abs(pixels - expected).mean()


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_sharpening_raises_edges_and_leaves_faint_grain(site, channels):
    pixels = np.tile(np.repeat(np.uint8([100, 160]), 12)[:, None], (8, 1, channels))
    pixels[::2, :5] += 3
    pixels[..., 3:] = 255
    site.add("step.png", png_file.write(pixels))
    sharpened = site.get("sh:1", "step.png").pixels()
    assert_same(sharpened[:, :8], pixels[:, :8])
    assert sharpened[4, 11, 0] < 90 and sharpened[4, 12, 0] > 170


def test_margins_are_white_in_jpeg(site):
    padded = decode(site.get("pd:32", "wide.png@jpg").content())
    assert padded.shape == (107, 131, 3) and padded[:16].min() == 255


def test_depth_is_kept_only_on_request(site):
    deep = noise(5, 4, 4, 16)
    site.add("deep.png", png_file.write(deep))
    assert_same(site.get("ph:1", "deep.png").pixels(), deep)
    assert_within(site.get("", "deep.png").pixels(), deep / 257, 0.5)


def test_only_credits_outlive_stripping(site):
    exif = Image.Exif()
    exif.update({COPYRIGHT: "A. Owner", ARTIST: "   ", MODEL: "Camera"})
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    site.add("credited.jpg", encode(scene(16, 16), exif=exif, icc_profile=profile))
    plain, whole = (opened(site.get(each, "credited.jpg")) for each in ("", "sm:0/scp:0"))
    assert dict(plain.getexif()) == {COPYRIGHT: "A. Owner"} and "icc_profile" not in plain.info
    assert whole.getexif()[MODEL] == "Camera" and whole.info["icc_profile"] == profile
    assert not opened(site.get("kcr:0", "credited.jpg")).getexif()


def test_quality_drops_until_the_result_fits(site):
    def jpeg(options):
        return site.get(options, "wide.png@jpg").content()

    assert jpeg("") == jpeg("q:80") == jpeg("mb:99999") == jpeg("fq:jpg:30/q:80")
    assert jpeg(f"mb:{len(jpeg('')) - 1}") == jpeg("fq:jpeg:60:webp:9")
    assert jpeg("mb:1") == jpeg("q:5")
    assert site.get("mb:1", "wide.png").content() == site.get("", "wide.png").content()
