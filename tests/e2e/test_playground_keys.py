"""The playground's output keys and measures, and the marking of a refused field."""

import io
import json
import re

import pytest
from PIL import Image

from browser import PICTURE, encode
from images import scene

pytestmark = pytest.mark.once

PHOTO = encode(Image.fromarray(scene(48, 32)), "JPEG")


def test_the_refused_field_is_marked_among_equal_steps(page):
    page.choose("in.png", PICTURE)
    page.add("blur")
    for number in (2, 1):
        field = f".step:nth-child({number}) [name=sigma]"
        page.type(field, "999")
        assert page.marked() == [[number, "sigma"]]
        page.type(field, "1")
    assert page.marked() == []
    page.activate("#output summary")
    page.type("[name=effort]", "77")
    assert page.marked() == [[0, "effort"]]


@pytest.mark.parametrize("lefts, number", [((2000, 0), 1), ((20, 20), 2)])
def test_a_step_that_does_not_suit_the_image_is_marked(blank_page, daemon, lefts, number):
    blank_page.go(daemon, "#" + "&".join(f"op=crop:10:10:{left}:0" for left in lefts))
    assert [step for step, _ in blank_page.marked()] == [number]


def test_only_keys_that_apply_are_shown_and_sent(page):
    page.choose("in.jpg", PHOTO)
    page.activate("#output summary")
    page.type("[name=quality]", "40")
    page.choose("in.png", PICTURE)
    assert page.query() == "op=blur:3"
    assert "quality" not in page.shown("#output [name]")
    assert page.text("#idle-keys") == "Not sent for png: quality=40."
    assert page.each("[name=depth] :enabled", "value") == ["", "1", "8", "16"]

    page.select("[name=depth]", "16")
    page.select("[name=format]", "npy")
    page.select("[name=dtype]", "float32")
    assert page.query() == "op=blur:3&format=npy&dtype=float32"
    page.select("[name=format]", "jpeg")
    assert page.query() == "op=blur:3&format=jpeg&quality=40"
    assert page.text("#problem") == ""
    assert not {"dtype", "depth", "lossless"} & set(page.shown("#output [name]"))


def test_the_daemon_is_right_about_which_keys_apply(daemon):
    """What it lists is taken, and the rest is refused or changes nothing."""
    values = {"quality": 20, "subsampling": 444, "effort": 3, "colors": 5, "metadata": "keep",
              "dpi": 300, "dtype": "uint16", "layout": "chw", "depth": 16}
    keys = daemon.request("GET", "/v1/ops").json()["output"]
    for format in set(keys[0]["applies_to"]) - {"auto"}:
        plain = daemon.process(PHOTO, f"format={format}").content()
        for key in keys:
            value = "true" if key["type"] == "boolean" else values.get(key["name"])
            cases = {value: key["applies_to"]} if value else {}
            for value, formats in (cases | key.get("keywords_apply_to", {})).items():
                reply = daemon.process(PHOTO, f"format={format}&{key['name']}={value}")
                if format in formats:
                    assert reply.status == 200, (format, key["name"])
                else:
                    assert reply.status != 200 or reply.body == plain, (format, key["name"])


def test_auto_is_asked_for_as_a_browser_would(page):
    page.choose("in.jpg", PHOTO)
    page.select("[name=format]", "auto")
    assert Image.open(io.BytesIO(page.assert_curl_gives_the_download())).format == "WEBP"


def test_measures_are_taken_before_and_after(page, daemon, capfd):
    refusal = json.loads(daemon.request("POST", "/v1/info?measure=x", PHOTO).body)["detail"]
    names = page.each("#measures input", "value")
    assert sorted(names) == sorted(re.split(", | or ", refusal.partition("Use ")[2]))
    page.choose("in.jpg", PHOTO)
    page.each("#measures input", "click()")
    page.settle()
    result = page.assert_curl_gives_the_download()
    sides = [daemon.request("POST", f"/v1/info?measure={','.join(names)}", file).json()
             for file in (PHOTO, result)]
    assert json.loads("[" + re.sub(r"}\s*{", "},{", capfd.readouterr().out) + "]") == sides
    for column, side in enumerate(sides, 2):
        shown = dict(zip(names, page.each(f"#figure-rows td:nth-child({column})")))
        assert all(shown[name] == side[name] for name in ("phash", "blurhash", "thumbhash"))
        assert float(shown["sharpness"]) == pytest.approx(side["sharpness"], 1e-4)
        assert shown["colors"].startswith(side["colors"][0]["color"])
        assert f"green: mean\xa0{side['stats'][1]['mean']:.5g}" in shown["stats"]
