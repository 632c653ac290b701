"""The page at /, in a real browser."""

import io
import re

import pytest
from PIL import Image

from browser import DOWN, END, ENTER, HOME, LEFT, PASTE, RIGHT, TAB, Page, start_chromium
from harness import wait_for
from site_files import filter_file, listed

RED, CYAN = (255, 0, 0), (0, 255, 255)
TOKEN = "s3cret-t0ken"


def encode(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


PICTURE = encode(Image.radial_gradient("L").resize((64, 40)))


@pytest.fixture(scope="session")
def chromium():
    with start_chromium() as driver:
        yield driver


@pytest.fixture
def blank_page(chromium, tmp_path):
    page = Page(chromium, tmp_path)
    yield page
    assert page.complaints() == []


@pytest.fixture
def page(blank_page, daemon):
    blank_page.driver.get(f"http://{daemon.address}/")
    blank_page.settle()
    return blank_page


def colours_at_the_sides(page):
    """What the user sees a quarter and three quarters of the way across the comparison."""
    page.settle()
    shot = Image.open(io.BytesIO(page.find("#compare").screenshot_as_png)).convert("RGB")
    return [shot.getpixel((shot.width * quarter // 4, shot.height // 2)) for quarter in (1, 3)]


def test_the_policy_allows_no_other_origin(daemon):
    reply = daemon.request("GET", "/")
    assert reply.content().startswith(b"<!doctype html>")
    assert reply.headers["Content-Type"] == "text/html; charset=utf-8"
    policy = dict(each.split(" ", 1) for each in
                  reply.headers["Content-Security-Policy"].split("; "))
    assert policy["default-src"] == "'none'"
    for source in " ".join(policy.values()).split():
        assert re.fullmatch(r"'none'|'self'|'sha256-\S+'|blob:|data:", source)


@pytest.mark.once
def test_the_sample_runs_and_the_copied_line_gives_the_same_bytes(page, daemon):
    assert "1200×750" in page.text("#result-facts")
    stages = dict(zip(page.each("#stages dt"), page.each("#stages dd")))
    assert list(stages) == ["queue", "decode", "filter", "encode", "round trip"]
    assert re.fullmatch(rf"[\d.]+ ms {daemon.place.upper()}", stages["filter"])

    page.type("[name=quality]", "40")
    assert page.query() == "op=blur:3&quality=40"
    shown = page.save("#download")
    shown = shown.rename(shown.with_name("shown"))
    assert page.save("#save-input").name == "landscape.jpg"
    page.activate("#copy")
    page.type(".step [name=sigma]", PASTE)
    written = page.run_curl(page.find(".step [name=sigma]").get_property("value"))
    assert written.name == "landscape-out.jpg"
    assert written.read_bytes() == shown.read_bytes()


@pytest.mark.once
def test_a_pipeline_and_its_kernel_are_built_by_keyboard(page):
    page.choose("in.png", PICTURE)
    page.find("#operation").send_keys("conv")
    page.press(TAB, ENTER, TAB, ENTER)
    assert page.query() == "op=convolve:-1,0,1/-2,0,2/-1,0,1&op=blur:3"
    page.press(TAB, ENTER)
    assert page.each(".step h3") == ["blur", "convolve"]
    page.activate(".step .remove")
    page.press(TAB * 4, "1", TAB, TAB, "1/4", RIGHT, "0,5", RIGHT, LEFT, DOWN, "-")
    assert page.query() == "op=convolve:0.25,NaN,2"
    assert "row 1, column 2" in page.text("#problem")

    for block in ("1\t2\r\n3\t-4.5\r\n", "[[ 1.  2. ]\n [ 3. -4.5]]", "[1 2; 3 -4.5]",
                  "[[1, 2], [3, -4.5]]"):
        page.transfer("paste", ".cells input", block)
        assert page.each(".cells input", "value * 1") == [1, 2, 3, -4.5], block
    page.transfer("paste", ".cells input", "1 2\n3")
    assert "rows differ" in page.text(".kernel .note")
    page.type("[name=divisor]", "sum")
    assert page.query() == "op=convolve:1,2/3,-4.5:sum"
    assert page.text("#problem") == ""


@pytest.mark.once
def test_the_slider_compares_formats_that_the_browser_cannot_read(page):
    page.choose("red.tif", encode(Image.new("RGB", (80, 50), RED), "TIFF"))
    page.add("invert")
    page.add("resize")
    assert colours_at_the_sides(page) == [RED, CYAN]
    assert re.match(r"red.tif · 80×50 .* shown as PNG", page.text("#input-facts"))
    assert re.match(r"TIFF · 120×75 .* shown as PNG", page.text("#result-facts"))

    page.select("[name=format]", "npy")
    page.select("[name=dtype]", "float32")
    page.find("#split").send_keys(HOME)
    assert colours_at_the_sides(page) == [CYAN, CYAN]
    assert page.save("#download").read_bytes().startswith(b"\x93NUMPY")
    page.find("#split").send_keys(END)
    assert colours_at_the_sides(page) == [RED, RED]


def slides(format, **options):
    first, *rest = (Image.new("RGB", (80, 50), colour) for colour in (RED, CYAN))
    return encode(first, format, save_all=True, append_images=rest, **options)


@pytest.mark.once
def test_an_animation_plays_and_a_notice_says_when_it_is_dropped(page):
    page.choose("slides.gif", slides("GIF", duration=170, loop=0))
    assert page.text("#input-facts").startswith("slides.gif · 80×50 · 2\xa0frames")
    assert page.text("#result-facts").startswith("GIF · 80×50 · 2\xa0frames")
    assert page.text("#dropped") == ""
    for colour in (RED, CYAN):
        wait_for(lambda: colours_at_the_sides(page)[1] == colour)
    assert page.save("#download").name == "slides-out.gif"

    page.select("[name=format]", "jpeg")
    page.settle()
    assert page.text("#dropped").startswith("Dropped frames.")
    assert "frames" not in page.text("#result-facts")

    page.activate("#output summary")
    page.select("[name=format]", "png")
    page.select("[name=palette]", "true")
    page.type("[name=colors]", "4")
    page.type("[name=page]", "1")
    assert colours_at_the_sides(page) == [CYAN, CYAN]
    assert page.text("#dropped") == ""
    assert Image.open(page.save("#download")).mode == "P"


@pytest.mark.once
def test_pages_are_counted_and_the_first_is_shown(page):
    page.choose("pages.tif", slides("TIFF"))
    for format in ("TIFF", "npy"):
        page.select("[name=format]", format.lower())
        assert colours_at_the_sides(page) == [RED, RED]
        assert re.search("2\xa0frames .* shown as PNG", page.text("#result-facts"))


@pytest.mark.once
def test_a_cut_off_file_is_shown_with_partial(page):
    whole = encode(Image.effect_noise((64, 400), 60))
    page.choose("cut.png", whole[:len(whole) // 2])
    assert "(422)" in page.text("#problem")
    page.select("[name=partial]", "true")
    page.settle()
    assert page.text("#problem") == ""
    assert page.text("#result-facts").startswith("PNG · 64×400")


@pytest.mark.once
def test_every_operation_starts_valid_and_fits_a_phone(page, daemon):
    page.emulate(320, 640, "dark")
    page.transfer("drop", "h1", name="dropped" * 20 + ".png", content=PICTURE)
    assert page.text("#input-facts").startswith("dropped")
    names = sorted(listed(daemon))
    assert page.each("#operation option") == names
    names.remove("watermark")  # which needs a mark in the settings
    names.remove("combine")  # which needs a second image
    for some in (names[::2], names[1::2]):
        page.evaluate("document.querySelectorAll('#steps [aria-label^=Remove]')"
                      ".forEach((button) => button.click())")
        page.evaluate("arguments[0].forEach((name) => { operation.value = name; add.click(); })",
                      some)
        assert page.query().count("op=") == len(some)
        assert page.text("#problem") == ""
        assert page.evaluate("document.body.scrollWidth <= document.documentElement.clientWidth")
        assert all(page.each("input:not([hidden]), select", "labels.length || each.ariaLabel"))

    page.transfer("paste", "h1", name="<b>notes.txt", content=b"not a picture")
    assert "(415)" in page.text("#problem")
    assert page.text("#save-input") == "<b>notes.txt"
    assert page.text("#download") == page.text("#timing") == page.text("#input-facts") == ""


@pytest.mark.once
def test_a_token_a_site_filter_and_an_awkward_name(blank_page, site):
    page = blank_page
    site.write("logo.png", PICTURE)
    site.write("prismd.conf", "[watermarks]\nstamp = logo.png\n")
    site.add_filters(dim=filter_file("return window(0, 0) * arguments.share;",
                                     "number share 0 to 0.5: How much <b>light</b> stays"))
    with site.daemon("--token-file", site.write("tokens", TOKEN)) as daemon:
        page.driver.get(f"http://{daemon.address}/")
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
