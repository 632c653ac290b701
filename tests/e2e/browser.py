"""Drives the playground in headless Chromium."""

import base64
import io
import os
import shutil
import subprocess

import pytest
from PIL import Image

from harness import PATIENCE_SECONDS, wait_for

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
         # These halve the time that it takes to start.
         "--disable-extensions", "--disable-software-rasterizer",
         "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess"]

# Selenium's key codes, which are here so that tests can be collected without it.
TAB, ENTER, END, HOME = "\ue004", "\ue007", "\ue010", "\ue011"
LEFT, RIGHT, DOWN = "\ue012", "\ue014", "\ue015"
SELECT_ALL, PASTE = "\ue009a\ue000", "\ue009v\ue000"

RED, CYAN = (255, 0, 0), (0, 255, 255)

SETTLED = """
const result = document.getElementById("result");
const done = arguments[0];
const look = () => result.ariaBusy === "false"
    ? Promise.allSettled([...document.images].map((image) => image.decode())).then(() => done())
    : setTimeout(look, 20);
look();
"""

TRANSFER = """
const [kind, target, text, name, bytes] = arguments;
const data = new DataTransfer();
if (text) data.setData("text/plain", text);
if (name) data.items.add(new File([new Uint8Array(bytes)], name));
const options = {bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data};
target.dispatchEvent(new (kind === "drop" ? DragEvent : ClipboardEvent)(kind, options));
"""

SHOW = """
const [address, done] = arguments;
const image = new Image();
image.src = address;
image.decode().then(() => {
    const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
    context.drawImage(image, 0, 0);
    done([...context.getImageData(0, 0, image.width, image.height).data]);
}, (error) => done(String(error)));
"""


def encode(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


PICTURE = encode(Image.radial_gradient("L").resize((64, 40)))


def slides(format, **options):
    first, *rest = (Image.new("RGB", (80, 50), colour) for colour in (RED, CYAN))
    return encode(first, format, save_all=True, append_images=rest, **options)


def start_chromium():
    webdriver = pytest.importorskip("selenium.webdriver", reason="needs python3-selenium")
    chromium, chromedriver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and chromedriver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    driver = webdriver.Chrome(service=webdriver.chrome.service.Service(chromedriver),
                              options=options)
    driver.set_script_timeout(PATIENCE_SECONDS)
    return driver


class Page:
    """Downloads go to `folder`, where curl also runs."""

    def __init__(self, driver, folder):
        self.driver = driver
        self.folder = folder
        driver.execute_cdp_cmd("Browser.setDownloadBehavior",
                               {"behavior": "allow", "downloadPath": str(folder)})
        self.emulate(1000, 700)

    def emulate(self, width, height, scheme="light"):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def go(self, daemon, fragment=""):
        self.driver.get("about:blank")  # or another fragment would not load the page again
        self.driver.get(f"http://{daemon.address}/{fragment}")

    def reload(self):
        self.driver.refresh()
        self.settle()

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def evaluate(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def each(self, selector, member="textContent"):
        return self.evaluate(
            f"[...document.querySelectorAll(arguments[0])].map((each) => each.{member})", selector)

    def text(self, selector):
        """Empty if it is hidden."""
        return self.each(selector, "checkVisibility() ? each.innerText : ''")[0]

    def shown(self, selector):
        """The names of the controls that can be seen."""
        return [name for name in self.each(selector, "checkVisibility() && each.name") if name]

    def is_uncovered(self, selector):
        return self.evaluate("""((element, box = element.getBoundingClientRect()) =>
            element.contains(document.elementFromPoint(box.x + box.width / 2,
                                                       box.y + box.height / 2)))(arguments[0])""",
                             self.find(selector))

    def marked(self):
        """For each marked field, the number of its step or else 0, and its name."""
        self.settle()
        return self.evaluate("""[...document.querySelectorAll("[aria-invalid=true]")].map((each) =>
            [[...steps.children].indexOf(each.closest(".step")) + 1, each.name ?? ""])""")

    def sides(self):
        """What the user sees a quarter and three quarters of the way across the comparison."""
        self.settle()
        shot = Image.open(io.BytesIO(self.find("#compare").screenshot_as_png)).convert("RGB")
        return [shot.getpixel((shot.width * quarter // 4, shot.height // 2)) for quarter in (1, 3)]

    def settle(self):
        self.driver.execute_async_script(SETTLED)

    def press(self, *keys):
        self.driver.switch_to.active_element.send_keys(*keys)

    def type(self, selector, text):
        self.find(selector).send_keys(SELECT_ALL + text)

    def select(self, selector, value):
        self.evaluate("arguments[0].value = arguments[1], "
                      "arguments[0].dispatchEvent(new Event('change'))", self.find(selector), value)

    def activate(self, selector):
        self.find(selector).send_keys(ENTER)

    def click_at(self, selector, across, down):
        """At those shares of the element's width and height."""
        box = self.each(selector, "getBoundingClientRect()")[0]
        for kind in ("mousePressed", "mouseReleased"):
            self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", {
                "type": kind, "button": "left", "clickCount": 1,
                "x": box["x"] + across * box["width"], "y": box["y"] + down * box["height"]})

    def add(self, operation):
        self.select("#operation", operation)
        self.activate("#add")

    def choose(self, name, content, picker="#file"):
        (self.folder / name).write_bytes(content)
        self.find(picker).send_keys(str(self.folder / name))
        self.settle()

    def transfer(self, kind, selector, text=None, name=None, content=b""):
        """A drop or a paste."""
        self.driver.execute_script(TRANSFER, kind, self.find(selector), text, name, list(content))
        self.settle()

    def query(self):
        self.settle()
        return self.text("#curl").partition("?")[2].rstrip("'")

    def save(self, link):
        self.settle()
        known = set(self.folder.iterdir())
        self.activate(link)
        return wait_for(lambda: [
            path for path in set(self.folder.iterdir()) - known
            if path.suffix != ".crdownload" and path.name[0] != "." and path.stat().st_size])[0]

    def run_curl(self, line, **variables):
        """Returns the file that it wrote."""
        known = set(self.folder.iterdir())
        subprocess.run(["sh", "-c", line], cwd=self.folder, env=os.environ | variables, check=True,
                       timeout=PATIENCE_SECONDS)
        [written] = set(self.folder.iterdir()) - known
        return written

    def assert_curl_gives_the_download(self):
        shown = self.save("#download")
        content = shown.read_bytes()
        shown.unlink()
        written = self.run_curl(self.text("#curl"))
        assert (written.name, written.read_bytes()) == (shown.name, content)
        written.unlink()
        return content

    def complaints(self):
        """Exceptions and breaches of the page's policy, but not the daemon's refusals."""
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["source"] != "network"]


@pytest.fixture(scope="session")
def chromium():
    with start_chromium() as driver:
        yield driver


@pytest.fixture
def blank_page(chromium, tmp_path):
    page = Page(chromium, tmp_path)
    yield page
    chromium.get("about:blank")  # so that no retry outlives its daemon
    assert page.complaints() == []


@pytest.fixture
def page(blank_page, daemon):
    blank_page.go(daemon)
    blank_page.settle()
    return blank_page


def shown_pixels(driver, subtype, file):
    """The RGBA samples that an image element shows, in one list."""
    address = f"data:image/{subtype};base64,{base64.b64encode(file).decode()}"
    return driver.execute_async_script(SHOW, address)
