"""The routes that describe an image or the daemon."""

import pytest

import png_file
from harness import BACKEND, form, image_part, run
from images import encode, noise, oriented

SCALING = ["width", "height", "fit", "filter", "gravity", "enlarge", "linear", "background"]
OPERATIONS = {
    "blur": ["sigma", "border"],
    "box": ["radius", "border"],
    "sharpen": ["sigma", "amount", "threshold", "border"],
    "convolve": ["kernel", "divisor", "bias", "flip", "border"],
    "edges": ["method", "border"],
    "emboss": ["border"],
    "motion": ["length", "angle", "border"],
    "median": ["radius", "border"],
    **dict.fromkeys(["erode", "dilate", "open", "close", "tophat", "blackhat", "gradient"],
                    ["radius", "border", "shape", "height"]),
    "dog": ["sigma1", "sigma2", "bias", "border"],
    "laplace": ["sigma", "bias", "border"],
    "canny": ["low", "high", "sigma"],
    "denoise": ["strength", "radius"],
    "guided": ["radius", "epsilon", "border"],
    "deconvolve": ["sigma", "iterations", "kernel", "border"],
    "centercrop": ["size", "short", "filter"],
    "perspective": ["corners", "width", "height", "background"],
    "deskew": ["limit", "background"],
    "levels": ["low", "high"],
    "binarize": ["method", "radius", "offset", "k"],
    "round": ["radius"],
    "text": ["text", "size", "color", "font", "width", "height", "gravity", "x", "y", "tile",
             "align", "background", "opacity"],
    "combine": ["name", "mode", "dark"],
    "bilateral": ["sigma_space", "sigma_color", "border"],
    "resize": SCALING,
    "thumbnail": SCALING,
    "crop": ["width", "height", "x", "y", "gravity"],
    "pad": ["top", "right", "bottom", "left", "background"],
    "trim": ["threshold"],
    "rotate": ["degrees", "background", "expand"],
    "flip": ["axis"],
    "pixelate": ["size"],
    "grayscale": [],
    "adjust": ["brightness", "contrast", "saturation", "hue", "gamma"],
    "matrix": ["matrix"],
    "invert": [],
    "equalize": [],
    "autocontrast": ["cutoff"],
    "clahe": ["tiles", "clip"],
    "threshold": ["level"],
    "flatten": ["background"],
    "watermark": ["image", "gravity", "opacity", "scale", "x", "y", "tile"],
}


def info(daemon, image):
    return daemon.request("POST", "/v1/info", image).json()


@pytest.mark.parametrize("depth", [8, 16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_info_describes_a_png(daemon, channels, depth):
    assert info(daemon, png_file.write(noise(30, 20, channels, depth))) == {
        "format": "png", "width": 30, "height": 20, "channels": channels, "depth": depth,
        "alpha": channels in (2, 4), "orientation": 1, "profile": False, "frames": 1}


@pytest.mark.parametrize("orientation", range(1, 9))
def test_info_gives_the_upright_size(daemon, orientation):
    found = info(daemon, encode(noise(30, 20), exif=oriented(orientation)))
    assert (found["format"], found["orientation"]) == ("jpeg", orientation)
    assert (found["width"], found["height"]) == ((30, 20) if orientation < 5 else (20, 30))


def test_info_notices_a_profile(daemon):
    assert info(daemon, encode(noise(8, 8), icc_profile=bytes(200)))["profile"] is True


def test_info_takes_a_form(daemon):
    file = encode(noise(8, 8))
    assert daemon.request("POST", "/v1/info", *form(image_part(file))).json() == info(daemon, file)


def test_operations_are_listed_with_their_arguments_in_order(daemon):
    listed = daemon.request("GET", "/v1/ops").json()["ops"]
    assert {op["name"]: [argument["name"] for argument in op["args"]]
            for op in listed} == OPERATIONS
    assert all(op["summary"] for op in listed)


def test_status_names_the_version_and_back_end(daemon):
    status = daemon.status()
    assert status["version"] in run("--version").stdout.split()
    assert status["backend"] == BACKEND
    assert status["devices"][0]["name"]


def test_status_counts_work(daemon):
    before = daemon.status()
    daemon.filter(noise(300, 200), dict(op="blur", sigma=2))
    after = daemon.status()
    assert after["launches"] > before["launches"]
    assert after["longest_launch_ms"] > 0
    assert after["queue"]["succeeded"] == before["queue"]["succeeded"] + 1


@pytest.mark.parametrize("method", ["GET", "HEAD"])
@pytest.mark.parametrize("route", ["/healthz", "/readyz"])
def test_health(daemon, method, route):
    assert daemon.request(method, route).status == 200
