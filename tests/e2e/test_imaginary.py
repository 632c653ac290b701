"""imaginary's API. The expected sizes are worked out from the sources of imaginary and bimg."""

import base64
import hmac
import io
import json
import shutil
import subprocess
from pathlib import Path
from urllib.parse import quote, urlencode

import numpy as np
import pytest
from PIL import Image, ImageOps

import png_file
from cases import case_file
from harness import Daemon, form, run, wait_for
from heif_file import framing_boxes, heic, heic_grid
from images import assert_same, encode, noise, oriented, scene
from imgproxy_site import base64url, opened
from nextcloud import preview_target
from origin import need_network, page
from prismctl_rig import animated_gif

HERE = Path(__file__).parent
PIXELS = scene(400, 300)
PHOTO, PICTURE = encode(PIXELS), png_file.write(PIXELS)
SIGN_KEY = "4f46feebafc4b5e988f131c4ff8b5997"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("imaginary")
    (folder / "a b.jpg").write_bytes(PHOTO)
    (folder / "tokens").write_text("sesame\n")
    return folder


@pytest.fixture(scope="module")
def guarded(root, origin):
    with open(root / "access.log", "w") as log, Daemon(
            "--token-file", root / "tokens", "--source-root", root, "--allow-source", origin.url,
            "--imaginary-sign-key", SIGN_KEY, "--access-log", "text", output=log) as running:
        yield running


@pytest.fixture(scope="module")
def fetcher(root, origin):
    with Daemon("--source-root", root, "--allow-source", f"{origin.url}/open/") as running:
        yield running


def post(daemon, target, file=PICTURE, **headers):
    return daemon.request("POST", f"/imaginary/{target}", file, headers)


def pipeline(*operations):
    return "pipeline?operations=" + quote(json.dumps(operations))


def assert_error(reply, status, cause):
    assert (reply.status, reply.headers.get_content_type()) == (status, "application/json"), reply
    error = json.loads(reply.body)
    assert error["status"] == status and cause in error["message"], error


@pytest.mark.parametrize("target, size", [
    ("resize?width=100", (100, 75)), ("resize?height=100", (133, 100)),
    ("resize?width=100&height=100", (100, 100)), ("resize?width=800", (400, 300)),
    ("resize?width=800&height=100", (800, 100)), ("resize?width=800&height=700", (400, 300)),
    ("resize?width=800&height=700&force=true", (800, 700)),
    ("resize?width=100&nocrop=false", (100, 300)), ("resize?width=100&nocrop=true", (100, 75)),
    ("resize?width=100&aspectratio=16:9", (100, 54)), ("resize?width=90&rotate=90", (90, 120)),
    ("resize?width=100&height=100&gravity=smart", (100, 75)),
    ("fit?width=100&height=100", (100, 75)), ("fit?width=1000&height=50", (67, 50)),
    ("fit?width=1000&height=1000", (400, 300)), ("crop?width=100", (100, 300)),
    ("crop?width=100&height=200", (100, 200)), ("crop?width=500", (400, 300)),
    ("crop?width=800&height=100", (800, 100)), ("crop?width=800&height=700", (400, 300)),
    ("smartcrop?width=100&height=200", (100, 200)), ("smartcrop?height=50", (400, 50)),
    ("thumbnail?width=100", (100, 75)), ("thumbnail?width=800", (800, 600)),
    ("thumbnail?width=100&height=100", (100, 100)),
    ("thumbnail?width=100&height=100&rotate=180", (100, 75)),
    ("enlarge?width=800&height=800", (800, 800)),
    ("enlarge?width=800&height=800&nocrop=true", (800, 600)),
    ("extract?top=10&left=20&areawidth=30&areaheight=40", (30, 40)),
    ("zoom?factor=1", (800, 600)), ("zoom?factor=2&top=80&left=80&areawidth=50", (50, 300)),
    ("rotate?rotate=90", (300, 400)), ("rotate?rotate=135", (300, 400)),
    ("rotate?rotate=45", (400, 300)), ("blur?sigma=2&width=40", (40, 30)),
    ("resize?Width=+99.6+&height=&force=F&gravity=Center&v=2", (100, 75))])
def test_sizes(daemon, target, size):
    reply = post(daemon, target, PHOTO)
    assert opened(reply).size == size and opened(reply).format == "JPEG"
    assert (reply.headers["Image-Width"], reply.headers["Image-Height"]) == tuple(map(str, size))


@pytest.mark.parametrize("target, expected", [
    ("flip", PIXELS[:, ::-1]), ("flop", PIXELS[::-1]), ("flip?flop=true", PIXELS[::-1, ::-1]),
    ("rotate?rotate=90&flip=1", np.rot90(PIXELS, -1)[:, ::-1]),
    ("crop?height=50&gravity=south", PIXELS[-50:]), ("crop?width=50&gravity=west", PIXELS[:, :50]),
    ("crop?width=50&gravity=east&flip=true", PIXELS[:, 49::-1]),
    ("extract?top=10&left=20&areawidth=30&areaheight=40&flop=t", PIXELS[::-1][10:50, 20:50]),
    ("zoom?factor=1", PIXELS.repeat(2, 0).repeat(2, 1))], ids=lambda each: str(each)[:30])
def test_moves_are_exact(daemon, target, expected):
    assert_same(post(daemon, target).pixels(), expected)


@pytest.mark.parametrize("target, query", [
    ("resize?width=100&height=80&nocrop=false&gravity=east", "op=resize:100:80:cover:gravity=east"),
    ("resize?width=100&height=100", "op=resize:100&op=pad:12:0:13:0:background=000000"),
    ("resize?width=110&height=75&extend=background&background=255,0,16",
     "op=resize:100&op=pad:0:5:0:5:ff0010"),
    ("smartcrop?width=50&height=90", "op=resize:50:90:cover:gravity=smart"),
    ("blur?sigma=3&colorspace=bw", "op=blur:3&op=grayscale")])
def test_pixels_are_those_of_the_native_operations(daemon, target, query):
    assert_same(post(daemon, target).pixels(), daemon.process(PICTURE, query).pixels())


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_s_orientation_is_applied_once_unless_it_is_declined(daemon, orientation):
    file = encode(PIXELS[:30, :40], "PNG", exif=oriented(orientation))
    upright = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(file))))
    twice = pipeline({"operation": "autorotate"}, {"operation": "flip"}, {"operation": "flip"})
    for target, expected in [("autorotate", upright), (twice, upright), ("flop", upright[::-1]),
                             ("convert?type=png&norotation=true", PIXELS[:30, :40]),
                             ("rotate?rotate=180", PIXELS[29::-1, 39::-1])]:
        assert_same(post(daemon, target, file).pixels(), expected)
    assert post(daemon, "info", file).json() == {
        "width": 40, "height": 30, "type": "png", "space": "srgb", "hasAlpha": False,
        "hasProfile": False, "channels": 3, "orientation": orientation}
    assert opened(post(daemon, "fit?width=20&height=20", file)).size == (20, 15)
    assert opened(post(daemon, "resize?width=12", file)).size == (12, 9 if orientation < 5 else 16)


def test_output_parameters(daemon):
    exif = Image.Exif()
    exif[0x010f] = "Maker"
    file = encode(PIXELS, exif=exif.tobytes())
    usual, changed = (opened(post(daemon, f"resize?width=40{more}", file))
                      for more in ("", "&quality=30&interlace=true&stripmeta=true"))
    assert usual.quantization == Image.open(io.BytesIO(encode(PIXELS, quality=80))).quantization
    assert usual.getexif()[0x010f] == "Maker" and not changed.getexif()
    assert changed.info["progressive"] and changed.quantization != usual.quantization
    assert opened(post(daemon, "convert?type=png&palette=true", file)).mode == "P"
    clear = png_file.write(np.zeros((8, 8, 4), np.uint16))
    assert opened(post(daemon, "convert?type=jpeg", clear)).getpixel((0, 0)) == (0, 0, 0)
    assert post(daemon, "flip?background=1,2,3", clear).pixels()[0, 0].tolist() == [1, 2, 3]


def test_type_auto_takes_the_first_accepted(fetcher):
    replies = [fetcher.request("GET", "/imaginary/resize?file=a+b.jpg&width=9&type=auto",
                               headers={"Accept": accept})
               for accept in ("image/png;q=0.1, image/jpeg", "*/*")]
    assert [opened(reply).format for reply in replies] == ["PNG", "JPEG"]
    assert replies[0].headers["Vary"] == "Accept"
    assert replies[0].headers["ETag"] != replies[1].headers["ETag"]


def test_a_pipeline_passes_over_what_may_fail(daemon):
    steps = [{"operation": "crop", "params": {"width": 100, "type": "jpeg"}},
             {"operation": "extract", "params": {"areawidth": 301, "areaheight": 5, "rotate": 90}},
             {"operation": "resize", "params": []},
             {"operation": "resize", "params": {"height": 30.0}}]
    result = opened(post(daemon, pipeline(*(step | {"ignore_failure": True} for step in steps))))
    assert (result.size, result.format) == ((10, 30), "JPEG")
    assert_error(post(daemon, pipeline(*steps[:2])), 400, "leaves the image, which is 300x100")
    assert_error(post(daemon, pipeline(*steps)), 400, "operation 3: resize needs width or height")


@pytest.mark.parametrize("target, status, cause", [
    ("resize", 400, "width or height"), ("fit?width=9", 400, "width and height"),
    ("resize?width=9px", 400, "9px"), ("resize?width=-9", 400, "from 0"),
    ("resize?width=9&width=8", 400, "twice"), ("convert?type=pdf", 400, "jpeg, png"),
    ("crop?width=9&gravity=up", 400, "north"), ("flip?background=fff", 400, "red,green,blue"),
    ("resize?width=9&height=9&extend=mirror", 400, "extend=black"), ("embed", 404, "resize, fit"),
    ("pipeline", 400, "JSON array"), ("pipeline?operations=[", 400, "not JSON"),
    (pipeline(*[{"operation": "flip"}] * 11), 400, "1 to 10"),
    ("blur?sigma=301", 400, "sigma takes a number from 0 to 300"),
    (pipeline(*[{"operation": "extract", "params": {
        "width": 90 - step, "height": 50, "sigma": 1, "colorspace": "bw", "rotate": 90,
        "areawidth": 20, "areaheight": 20, "force": True}}
        for step in range(10)]), 400, "these 10 operations"),
    (pipeline({"operation": "info"}), 400, "unknown operation"),
    (pipeline({"operation": "flip", "parameters": {}}), 400, "parameters"),
    ("flip?file=a.jpg", 400, "one of them"), ("zoom?factor=999", 422, "400000x300000")],
    ids=lambda each: str(each)[:30])
def test_mistakes(daemon, target, status, cause):
    assert_error(post(daemon, target), status, cause)


def test_bodies_and_methods(daemon):
    body, headers = form(('name="file"; filename="a.png"', PICTURE))
    assert post(daemon, "flip", body, **headers).content() == post(daemon, "flip").content()
    assert_error(post(daemon, "flip", b""), 400, "empty")
    assert_error(post(daemon, "flip", PHOTO[:30]), 400, "JPEG")
    assert_error(daemon.request("GET", "/imaginary/flip"), 400, "url=")
    assert_error(daemon.request("DELETE", "/imaginary/flip"), 405, "DELETE")


def test_url_and_file_obey_the_rules_for_sources(daemon, fetcher, origin):
    def get(server, **source):
        return server.request("GET", f"/imaginary/resize?width=40&{urlencode(source)}")

    assert opened(get(fetcher, file="/a b.jpg")).size == (40, 30)
    assert_error(get(daemon, file="a b.jpg"), 400, "source-root")
    assert_error(get(fetcher, file="../a.jpg"), 400, "..")
    assert_error(get(fetcher, file="none.jpg"), 404, "none.jpg")
    need_network(fetcher)
    origin.visits.clear()
    assert_error(get(fetcher, url=origin.serve("/closed", page(PHOTO))), 400, "allow-source")
    assert origin.visits == []
    assert opened(get(fetcher, url=origin.serve("/open/a", page(PHOTO)))).size == (40, 30)


def test_the_key_is_a_token_and_stays_out_of_the_log(guarded, root):
    for target in ("flip", "flip?key=", "flip?key=wrong"):
        assert_error(post(guarded, target), 401, "token-file")
    for headers in ({"API-Key": "sesame"}, {"Authorization": "Bearer sesame"}):
        assert post(guarded, "flip?key=", **headers).status == 200
    for key in ("key", "%6Bey", "ke%79"):
        reply = guarded.request("GET", f"/imaginary/flop?{key}=sesame&file=a+b.jpg")
        assert reply.headers["Cache-Control"].endswith("private")
    wait_for(lambda: (root / "access.log").read_text().count("/flop?") == 3)
    assert "sesame" not in (root / "access.log").read_text()


def test_a_signature_is_of_the_sorted_query(guarded):
    text = b"/imaginary/resizefile=a+b.jpg&note=%2A~%2C&width=40"
    sign = base64url(hmac.digest(SIGN_KEY.encode(), text, "sha256"))
    url = f"/imaginary/resize?width=40&sign={sign}&note=*%7E,&file=a%20b.jpg"
    reply = guarded.request("GET", url)
    assert opened(reply).size == (40, 30) and reply.headers["Cache-Control"].endswith("public")
    for changed in (url + "&flip=true", url + "&width=40", url.replace("40", "41", 1),
                    url.replace("resize", "crop"), url + "&a=%"):
        assert_error(guarded.request("GET", changed), 403, "sign does not match")
    assert_error(guarded.request("POST", url, PICTURE), 400, "one of them")


def test_without_a_prefix_beside_imgproxy_s_urls(root):
    with Daemon("--imaginary-prefix", "/", "--imgproxy-prefix", "/", "--source-root", root,
                "--imaginary-sign-key", SIGN_KEY) as daemon:
        assert_error(daemon.request("POST", "/flip", PICTURE), 403, "sign=")
        sign = base64url(hmac.digest(SIGN_KEY.encode(), b"/flip", "sha256"))
        assert_same(daemon.request("POST", f"/flip?sign={sign}", PICTURE).pixels(), PIXELS[:, ::-1])
        assert opened(daemon.request("GET", "/-/w:40/plain/local:///a%20b.jpg")).size == (40, 30)
        assert daemon.request("GET", "/health").status == daemon.request("GET", "/").status == 200
    assert "32 characters" in run("--imaginary-sign-key", "short").stderr


def test_a_text_watermark(daemon):
    white = png_file.write(np.full((300, 400, 3), 255, np.uint8))
    query = "watermark?text=%3Cb%3Ea:size=9&font=sans+bold+24&dpi=72&color=0,0,255&textwidth=250"
    once = post(daemon, query + "&opacity=1&noreplicate=true", white)
    if once.status == 501:
        pytest.skip("built without Pango")
    native = dict(op="text", text="<b>a:size=9", font="sans bold", size=24, color="0000ff",
                  width=250, gravity="northwest", x=100, y=75)
    assert_same(once.pixels(), daemon.process(white, {"ops": [native]}).pixels())
    inked = post(daemon, query + "&margin=10", white).pixels()[..., 0]
    assert inked.min() == 191 and (inked < 255).sum() > 10 * (once.pixels()[..., 0] < 255).sum()
    assert (post(daemon, "watermark?text=Copyright", white).pixels() < 255).any()
    for beyond, within in [("margin=70000", "margin=400"), ("font=sans+1000", "font=sans+900")]:
        assert_same(*(post(daemon, f"watermark?text=hi&{each}", white).pixels()
                      for each in (beyond, within)))
    wide = png_file.write(np.full((30, 17000, 1), 255, np.uint8))
    assert (post(daemon, "watermark?text=hi&textwidth=17000", wide).pixels() < 255).any()


def test_an_image_watermark_is_a_source(fetcher, root, origin):
    def mark(name, **more):
        return {"operation": "watermarkImage", "params": {"image": f"local:///{name}"} | more}

    for name, level in [("black.png", 0), ("white.png", 255)]:
        (root / name).write_bytes(png_file.write(np.full((4, 6, 3), level, np.uint8)))
    expected = PIXELS[::-1].copy()
    expected[20:24, 10:16], expected[:4, :6] = 0, 255
    both = pipeline({"operation": "flop"}, mark("black.png", top=20, left=10), mark("white.png"))
    assert_same(post(fetcher, both).pixels(), expected)
    assert_same(post(fetcher, pipeline(mark("black.png", left=70000))).pixels(), PIXELS)
    faint = post(fetcher, "watermarkimage?image=local:///black.png&opacity=0.5").pixels()
    assert np.abs(faint[:4, :6] - PIXELS[:4, :6] / 2).max() <= 1

    url = "/imaginary/watermarkimage?image=local:///white.png&file=a+b.jpg"
    etag = fetcher.request("GET", url).headers["ETag"]
    (root / "white.png").write_bytes(PICTURE)
    assert fetcher.request("GET", url, headers={"If-None-Match": etag}).status == 200
    assert_error(post(fetcher, pipeline(mark("none.png"))), 404, "none.png")
    need_network(fetcher)
    origin.visits.clear()
    closed = origin.serve("/closed", page(PHOTO))
    assert_error(post(fetcher, f"watermarkimage?image={closed}"), 400, "allow-source")
    assert origin.visits == []


NEXTCLOUD_FILES = {
    "image/jpeg": lambda: encode(np.rot90(PIXELS).copy(), exif=oriented(6)),
    "image/png": lambda: png_file.write(noise(400, 300, 4, 16)),
    "image/gif": lambda: encode(PIXELS, "GIF", save_all=True,
                                append_images=[Image.fromarray(255 - PIXELS)]),
    "image/bmp": lambda: encode(PIXELS, "BMP"),
    "image/tiff": lambda: encode(PIXELS, "TIFF", save_all=True,
                                 append_images=[Image.fromarray(PIXELS[:9])]),
    "image/webp": lambda: encode(PIXELS, "WEBP", lossless=True),
    "image/heic": lambda: heic_grid(heic("", np.rot90(PIXELS).copy()), 1, 1, (300, 400),
                                    framing_boxes(3, None)),
    "image/heif": lambda: heic("", PIXELS),
    "image/svg+xml": lambda: b'<svg xmlns="http://www.w3.org/2000/svg" width="400" height="300"/>',
}


@pytest.mark.parametrize("media_type", NEXTCLOUD_FILES)
def test_nextcloud_s_previews(daemon, media_type):
    formats = daemon.status()["formats"]
    if media_type[6:].replace("+xml", "").replace("heif", "heic") not in formats:
        pytest.skip("built without this format")
    file = NEXTCLOUD_FILES[media_type]()
    usual = "PNG" if media_type[6:9] in ("png", "gif", "svg") else "JPEG"
    for box, crop, webp, size in [((4096, 4096), False, False, (400, 300)),
                                  ((250, 250), False, False, (250, 188)),
                                  ((64, 64), True, False, (64, 64)),
                                  ((1024, 1024), True, False, (400, 300)),
                                  ((256, 96), False, "webp" in formats, (128, 96))]:
        reply = daemon.request("POST", preview_target(media_type, *box, crop, webp=webp), file)
        result = opened(reply)
        assert (result.size, result.format) == (size, "WEBP" if webp else usual)
        assert (int(reply.headers["Image-Width"]), int(reply.headers["Image-Height"])) == size
        assert getattr(result, "n_frames", 1) == 1 and not result.getexif()
        assert reply.headers["Content-Type"] == Image.MIME[result.format]


def test_a_phone_s_heic_is_upright_for_nextcloud(daemon):
    file = case_file("iphone-phlox.heic")
    if "heic" not in daemon.status()["formats"]:
        pytest.skip("built without HEIC")
    described = daemon.request("POST", "/v1/info", file).json()
    width, height = opened(daemon.request("POST", preview_target("image/heic", 64, 64), file)).size
    assert width / height == pytest.approx(described["width"] / described["height"], 0.02)


@pytest.mark.parametrize("media_type, file, cause", [
    ("application/pdf", b"%PDF-1.7\n" + bytes(40), "PDF"),
    ("application/illustrator", b"%PDF-1.5\n" + bytes(40), "PDF"),
    ("image/x-bitmap", b"#define a_width 8\n#define a_height 1\n", "")], ids=range(3))
def test_nextcloud_can_log_why_a_type_is_refused(daemon, media_type, file, cause):
    assert_error(daemon.request("POST", preview_target(media_type, 64, 64), file), 406, cause)


def test_an_animation_gives_its_first_frame(daemon):
    reply = post(daemon, "flip", animated_gif())
    assert opened(reply).format == "GIF" and opened(reply).n_frames == 1
    assert reply.headers["Image-Dropped"] == "frames"


@pytest.mark.once
def test_imaginary_s_own_client(guarded, root, origin):
    if not shutil.which("node") or not (HERE.parents[1] / "node_modules/imaginary").exists():
        pytest.skip("needs Node and npm ci")
    sized = [("resize", {"width": 200}, (200, 150)), ("crop", {"width": 200}, (200, 300)),
             ("smartcrop", {"width": 90, "height": 90}, (90, 90)),
             ("enlarge", {"width": 500, "height": 500}, (500, 500)),
             ("extract", {"top": 5, "left": 5, "areawidth": 60, "areaheight": 50}, (60, 50)),
             ("rotate", {"rotate": 270}, (300, 400)), ("flip", {}, (400, 300)),
             ("flop", {}, (400, 300)), ("thumbnail", {"height": 60}, (80, 60)),
             ("zoom", {"factor": 2}, (1200, 900)), ("convert", {"type": "png"}, (400, 300)),
             ("watermark", {"text": "Hello"}, (400, 300)),
             ("pipeline", [{"operation": "crop", "params": {"width": 300, "height": 260}},
                           {"operation": "resize", "params": {"width": 150}}], (150, 130))]
    calls = [{"file": str(root / "a b.jpg"), "method": method, "params": params}
             for method, params, _ in sized + [("info", {}, None), ("resize", {}, None)]]
    calls += [{"method": "health"}, {"method": "versions"},
              {"url": "local:///a b.jpg", "method": "info", "params": {}}]
    order = {"server": f"http://{guarded.address}/imaginary", "key": "sesame", "calls": calls}
    replies = json.loads(subprocess.check_output(["node", HERE / "imaginary_client.mjs"],
                                                 input=json.dumps(order), text=True))
    assert [reply["status"] for reply in replies] == [200] * (len(sized) + 1) + [400] + [200] * 3
    bodies = [base64.b64decode(reply["body"]) for reply in replies]
    for body, (method, _, size) in zip(bodies, sized):
        assert Image.open(io.BytesIO(body)).size == size, method
    info, refusal, health, versions, remote = map(json.loads, bodies[len(sized):])
    assert info == remote and (info["width"], info["type"]) == (400, "jpeg")
    assert "width" in refusal["message"] and health["status"] == "ok" and versions["prismd"]
