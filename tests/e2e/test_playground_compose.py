"""The playground's second images, text and focal points."""

import io

import pytest
from PIL import Image

from browser import CYAN, ENTER, RED, TAB, encode
from harness import wait_for

pytestmark = pytest.mark.once


def plain(level):
    return encode(Image.new("L", (32, 20), level))


def level_of(file):
    return Image.open(io.BytesIO(file)).getpixel((0, 0))


def test_a_second_image_starts_as_a_sample_that_a_link_can_name(page):
    page.add("combine")
    page.settle()
    page.reload()
    assert page.query() == "op=blur:3&op=combine:sample-flat:flatfield"
    assert [page.save(f"#inputs a:nth-child({number})").name for number in (1, 2)] == [
        "landscape.jpg", "flat.jpg"]
    page.assert_curl_gives_the_download()


def test_curl_sends_second_images_whatever_their_names(page):
    page.add("combine")
    page.select("[name=mode]", "subtract")
    page.choose("image.png", plain(200))
    page.choose("-a;type=b, \"c\" it's\\.png", plain(50), ".step [type=file]")
    assert level_of(page.assert_curl_gives_the_download()) == 150

    page.transfer("drop", ".second", name="image.png", content=plain(30))
    assert page.text("#inputs") == "image.png and image2-image.png"
    page.save("#inputs a:last-child")
    assert level_of(page.assert_curl_gives_the_download()) == 170


def test_a_link_asks_for_the_file_that_it_names(blank_page, daemon):
    page = blank_page
    page.go(daemon, "#op=combine:Image:add&op=combine:image:add")
    page.settle()
    page.choose("in.png", plain(100))
    assert page.marked() == [[1, "name"]]
    assert "Choose a file for the second image “image”" in page.text("#problem")
    page.choose("glow.png", plain(20), ".step [type=file]")
    assert page.each("[name=name] :checked") == ["glow.png"] * 2
    assert level_of(page.assert_curl_gives_the_download()) == 140


def test_a_watermark_is_a_mark_of_the_settings_or_a_file_of_the_same_name(blank_page, site):
    page = blank_page
    site.write("stamp.png", plain(10))
    site.write("prismd.conf", "[watermarks]\nlogo = stamp.png\n")
    with site.daemon() as daemon:
        page.go(daemon, "#op=watermark:LOGO&channels=gray")
        page.settle()
        page.choose("in.png", plain(100))
        assert level_of(page.assert_curl_gives_the_download()) == 10
        page.choose("logo.png", plain(20), ".step [type=file]")
        assert page.query() == "op=watermark:logo2&channels=gray"
        assert level_of(page.assert_curl_gives_the_download()) == 20


def test_any_text_is_drawn_as_typed_and_survives_a_reload(page, daemon):
    page.activate(".step .remove")
    page.add("text")
    sample = page.save("#inputs a").read_bytes()
    for text, key in [("12:30, x=1e 5 + 100%\n<b>it's</b> & #é", "op"),
                      ('size=2:color=f00 "1e 5" \\', "pipeline")]:
        page.type("[name=text]", text)
        assert page.query().startswith(f"{key}=")
        page.reload()
        assert page.each("[name=text]", "value") == [text]
        step = {"op": "text", "text": text, "color": "fff", "background": "0008"}
        expected = daemon.process(sample, {"ops": [step]}).content()
        assert page.assert_curl_gives_the_download() == expected


def test_a_text_is_seen_whole_and_its_controls_follow_it(page):
    page.choose("in.png", encode(Image.new("RGB", (320, 200), RED)))
    page.add("invert")
    page.add("text")
    assert page.sides() == [CYAN, CYAN]
    picker = page.find(".step [aria-label='Pick background']")
    assert picker.get_property("value") == "#000000"
    page.evaluate("arguments[0].value = '#102030', arguments[0].oninput()", picker)
    assert page.query().endswith("background=10203088")
    page.type("[name=font]", "No Such Family")
    assert page.marked() == [[3, "font"]]


def test_round_takes_a_radius_or_max(blank_page, daemon):
    page = blank_page
    page.go(daemon, "#op=round:1")
    page.settle()
    page.choose("in.png", plain(100))
    page.type("[name=radius]", "max")
    alpha = Image.open(page.save("#download")).getchannel("A")
    assert [alpha.getpixel(at) for at in ((1, 1), (16, 10))] == [0, 255]


def test_a_focal_point_is_picked_on_the_image_that_reaches_the_step(blank_page, daemon):
    page = blank_page
    halves = Image.new("RGB", (200, 100), RED)
    halves.paste(CYAN, (100, 0, 200, 100))
    page.go(daemon, "#op=rotate:90&op=crop:20:20")
    page.settle()
    page.choose("in.png", encode(halves))
    page.activate(".pick")
    wait_for(lambda: page.text("#point-note").startswith("Click"))
    assert page.each("#point-picture", "naturalHeight") == [200]
    page.click_at("#point-picture", 0.5, 0.8)
    x, y = map(float, page.query().partition("gravity=")[2].split(","))
    assert (x, y) == pytest.approx((0.5, 0.8), abs=0.02)
    assert Image.open(page.save("#download")).getpixel((0, 0)) == CYAN

    page.activate(".pick")
    page.press("1", TAB, "0.2", ENTER)
    assert page.query() == "op=rotate:90&op=crop:20:20:gravity=1,0.2"
    page.reload()
    assert page.each("[name=gravity]", "value") == ["1,0.2"]
