"""Runs the code in docs/web-recipes.md, as it stands there."""

import base64
import io
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image

from harness import Daemon, environment
from images import encode, scene
from imgproxy_site import KEY, SALT, SignedSite, opened
from nextcloud import preview_target
from prismctl_rig import needs_client
from recipes import ROOT, block, follow_recipe

pytestmark = pytest.mark.once

PAGE = "web-recipes.md"
PHOTO = encode(scene(400, 300))


def test_a_next_js_image_loader(tmp_path):
    if not shutil.which("node") or not (ROOT / "node_modules/server-only").exists():
        pytest.skip("needs Node and npm ci")
    (tmp_path / "node_modules").symlink_to(ROOT / "node_modules")
    (tmp_path / "tokens").write_text("sesame\n")
    (tmp_path / "loader.mjs").write_text(block(PAGE, "A Next.js image loader", "js") + """
        for (const width of [200, 640]) console.log(prismdLoader({ src: "/it's a+é.jpg", width }));
        """)
    with SignedSite(tmp_path, "token-file = tokens") as server:
        server.add("it's a+é.jpg", PHOTO)
        variables = environment({"PRISMD_URL": "https://images.example.com",
                                 "PRISMD_SIGN_KEY": KEY, "PRISMD_SIGN_SALT": SALT})
        # Next.js gives this condition to server components alone.
        on_server, in_browser = (
            subprocess.run(["node", *flags, tmp_path / "loader.mjs"], env=variables, text=True,
                           capture_output=True) for flags in (["--conditions=react-server"], []))
        targets = on_server.stdout.replace("https://images.example.com", "").split()
        assert [opened(server.request("GET", each)).size for each in targets] == [
            (200, 150), (400, 300)]
    assert KEY not in on_server.stdout and "'" not in on_server.stdout
    assert in_browser.returncode != 0 and "Client Component" in in_browser.stderr


@needs_client
def test_a_responsive_set_with_its_placeholder(daemon, tmp_path, monkeypatch):
    if "webp" not in daemon.status()["formats"]:
        pytest.skip("built without WebP")
    monkeypatch.chdir(tmp_path)
    photo = Image.fromarray(scene(16, 8)).resize((2000, 1000))
    photo.save("photo.jpg")
    follow_recipe(PAGE, "A responsive set with its placeholder", daemon)
    tag = Path("photo.html").read_text()
    assert 'src="photo.960.webp" width=960 height=480 ' in tag
    assert [(Image.open(name).width, width) for name, width in re.findall(r"([\w.]+) (\d+)w", tag)
            ] == [(480, "480"), (960, "960"), (1920, "1920")]
    miniature = base64.b64decode(re.search(r"base64,(\S+)\)", tag)[1])
    shown = np.asarray(Image.open(io.BytesIO(miniature)), float)
    assert len(miniature) < 300 and np.abs(shown - photo.resize((16, 8))).mean() < 20


@pytest.mark.parametrize("settings", ["", "[watermarks]\nlogo = photo.jpg\n"])
def test_a_social_card(tmp_path, monkeypatch, settings):
    monkeypatch.chdir(tmp_path)
    Image.new("RGB", (900, 1400), "#4080c0").save("photo.jpg")
    Image.new("RGB", (90, 30), "red").save("logo.png")
    Path("prismd.conf").write_text(settings)
    with Daemon("--config", tmp_path / "prismd.conf") as daemon:
        follow_recipe(PAGE, "A social card", daemon)
    card = np.asarray(Image.open("card.jpg"))
    assert card.shape == (630, 1200, 3)
    assert Image.fromarray(card[..., 0] - card[..., 2].clip(0, card[..., 0]) > 128).getbbox() == (
        60, 60, 240, 120)
    left, top, right, bottom = Image.fromarray(card.min(axis=2) > 200).getbbox()
    assert 60 <= left < 75 and 800 < right <= 1140 and 290 <= top < 430 and 540 < bottom <= 570


def test_previews_for_nextcloud(tmp_path):
    title = "Previews for Nextcloud"
    settings = dict(re.findall(r"'(\w+)' => '(.*)'", block(PAGE, title, "php")))
    url, key = urlsplit(settings["preview_imaginary_url"]), settings["preview_imaginary_key"]
    (tmp_path / "prismd.conf").write_text(block(PAGE, title, "ini"))
    (tmp_path / "tokens").write_text(key)
    assert f":{url.port}\n" in block(PAGE, title, "ini")
    with Daemon("--config", tmp_path / "prismd.conf") as daemon:
        right, wrong = (
            daemon.request("POST", preview_target("image/jpeg", 100, 100, key=each, base=url.path),
                           PHOTO, {"Host": url.netloc}) for each in (key, ""))
    assert opened(right).size == (100, 75) and wrong.status == 401
