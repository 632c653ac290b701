"""The playground's second images, text and focal points."""

import io

import pytest
from PIL import Image

from browser import encode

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
