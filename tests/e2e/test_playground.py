"""The page at /, in a real browser."""

import re

import pytest
from PIL import Image

from browser import CYAN, END, ENTER, HOME, LEFT, PASTE, PICTURE, RED, encode
from harness import wait_for
from site_files import filter_file, listed

pytestmark = pytest.mark.once

TOKEN = "s3cret-t0ken"


def test_the_sample_runs_and_the_copied_line_gives_the_same_bytes(page, daemon):
    assert "1200×750" in page.text("#result-facts")
    stages = dict(zip(page.each("#stages dt"), page.each("#stages dd")))
    assert list(stages) == ["queue", "decode", "filter", "encode", "round trip"]
    assert re.fullmatch(rf"[\d.]+ ms {daemon.place.upper()}", stages["filter"])

    page.type("[name=quality]", "40")
    assert page.query() == "op=blur:3&quality=40"
    shown = page.save("#download")
    shown = shown.rename(shown.with_name("shown"))
    assert page.save("#inputs a").name == "landscape.jpg"
    page.activate("#copy")
    page.type(".step [name=sigma]", PASTE)
    written = page.run_curl(page.find(".step [name=sigma]").get_property("value"))
    assert written.name == "landscape-out.jpg"
    assert written.read_bytes() == shown.read_bytes()


def test_the_slider_compares_formats_that_the_browser_cannot_read(page):
    page.choose("red.tif", encode(Image.new("RGB", (80, 50), RED), "TIFF"))
    page.add("invert")
    page.add("resize")
    assert page.sides() == [RED, CYAN]
    assert re.match(r"red.tif · 80×50 .* shown as PNG", page.text("#input-facts"))
    assert re.match(r"TIFF · 120×75 .* shown as PNG", page.text("#result-facts"))

    page.select("[name=format]", "npy")
    page.select("[name=dtype]", "float32")
    page.find("#split").send_keys(HOME)
    assert page.sides() == [CYAN, CYAN]
    assert page.save("#download").read_bytes().startswith(b"\x93NUMPY")
    page.find("#split").send_keys(END)
    assert page.sides() == [RED, RED]


def test_every_operation_starts_valid_and_fits_a_phone(page, daemon):
    page.emulate(320, 640, "dark")
    page.transfer("drop", "h1", name="dropped" * 20 + ".png", content=PICTURE)
    assert page.text("#input-facts").startswith("dropped")
    names = sorted(listed(daemon))
    assert page.each("#operation option") == names
    names.remove("combine")  # whose sample has another size
    for some in (names[::2], names[1::2]):
        page.evaluate("document.querySelectorAll('#steps [aria-label^=Remove]')"
                      ".forEach((button) => button.click())")
        page.evaluate("arguments[0].forEach((name) => { operation.value = name; add.click(); })",
                      some)
        assert page.query().count("op=") == len(some)
        assert page.text("#problem") == ""
        assert page.evaluate("document.body.scrollWidth <= document.documentElement.clientWidth")
        assert all(page.each("input:not([hidden]), select, textarea",
                             "labels.length || each.ariaLabel"))

    page.transfer("paste", "h1", name="<b>notes.txt", content=b"not a picture")
    assert "(415)" in page.text("#problem")
    assert page.text("#inputs a") == "<b>notes.txt"
    assert page.text("#download") == page.text("#timing") == page.text("#input-facts") == ""


def test_a_token_a_site_filter_and_an_awkward_name(blank_page, site):
    page = blank_page
    site.write("logo.png", PICTURE)
    site.write("prismd.conf", "[watermarks]\nstamp = logo.png\n")
    site.add_filters(dim=filter_file("return window(0, 0) * arguments.share;",
                                     "number share 0 to 0.5: How much <b>light</b> stays"))
    with site.daemon("--token-file", site.write("tokens", TOKEN)) as daemon:
        page.go(daemon)
        wait_for(lambda: page.text("#sign-in"))
        page.press("wrong" + ENTER)
        assert "(401)" in wait_for(lambda: page.text("#problem"))
        page.type("#token", f" Bearer {TOKEN} {ENTER}")
        page.settle()
        page.choose("-it's $(a) \"fête\" `b` #1.png", PICTURE)

        page.add("dim")
        assert page.query() == "op=blur:3&op=dim:0.5"
        page.type("[name=share]", "<i>&")
        page.settle()
        assert "share must be a number from 0 to 0.5, not '<i>&'" in page.text("#problem")
        page.activate(".step:last-child .remove")

        page.add("watermark")
        page.find("[type=range][aria-label=opacity]").send_keys(LEFT * 24)
        page.add("flatten")
        page.type(".step [name=background]", "#F80")
        page.type(".step [name=sigma]", "1,5")
        query = page.query()
        assert query == "op=blur:1.5&op=watermark:stamp:opacity=0.9&op=flatten:F80"
        assert TOKEN not in page.driver.page_source + page.driver.current_url
        written = page.run_curl(page.text("#curl"), PRISMD_TOKEN=TOKEN)
        expected = daemon.request("POST", f"/v1/process?{query}", PICTURE,
                                  {"Authorization": f"Bearer {TOKEN}"})
        assert written.read_bytes() == expected.content()

    page.activate("#chart")
    page.settle()
    assert "did not reach prismd" in page.text("#problem")


def test_download_waits_for_the_result_that_the_controls_describe(page):
    page.choose("in.png", PICTURE)
    for change in ("chart.click()", "format.value = 'webp', format.onchange()"):
        during = page.evaluate(f"""((format) => ({change},
            [download.href, download.ariaDisabled, download.text]))(arguments[0])""",
                               page.find("[name=format]"))
        assert during == ["", "true", "Working…"]
        assert Image.open(page.save("#download")).size == (1200, 750)
    assert Image.open(page.folder / "chart-out.webp").format == "WEBP"


def test_the_result_never_covers_the_curl_card(page):
    page.emulate(1280, 800)
    for operation in ("convolve", "resize"):
        page.add(operation)
    page.settle()
    page.evaluate("document.getElementById('output').scrollIntoView({block: 'end'})")
    assert page.is_uncovered("#split") and page.is_uncovered("#download")
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    assert all(map(page.is_uncovered, ("#copy", "#curl", "#download")))
