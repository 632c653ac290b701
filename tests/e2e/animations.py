"""Seeded animations, and what other programs see in a file of them."""

import base64
import io
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence

from images import noise

PLAY = """
const [address, type, done] = arguments;
(async () => {
    const data = Uint8Array.from(atob(address), (letter) => letter.charCodeAt(0));
    const decoder = new ImageDecoder({data, type, premultiplyAlpha: "none"});
    await decoder.tracks.ready;
    await decoder.completed;
    const frames = [], delays = [], track = decoder.tracks.selectedTrack;
    for (let frameIndex = 0; frameIndex < track.frameCount; frameIndex++) {
        const {image} = await decoder.decode({frameIndex});
        const [width, height] = [image.displayWidth, image.displayHeight];
        const context = new OffscreenCanvas(width, height).getContext("2d");
        context.drawImage(image, 0, 0);
        frames.push([height, width, [...context.getImageData(0, 0, width, height).data]]);
        delays.push(image.duration / 1000);
    }
    return [frames, delays, isFinite(track.repetitionCount) ? track.repetitionCount + 1 : 0];
})().then(done, (error) => done(String(error)));
"""


@dataclass
class Animation:
    frames: np.ndarray  # RGBA, with zeros for what is transparent
    delays: list  # in milliseconds
    plays: int  # 0 for ever


def cleared(frames):
    frames = np.asarray(frames, np.uint8)
    return frames * (frames[..., 3:] > 0)


def sprites(count, width=64, height=48, transparent=False, seed=0):
    """Two blocks move over a still background, in fewer than 256 colours."""
    palette = np.insert(noise(200, 1, seed=seed)[0], 3, 255, axis=1)
    rng = np.random.default_rng(seed)
    background = palette[rng.integers(100, size=(height // 4 + 1, width // 4 + 1))]
    background = background.repeat(4, 0).repeat(4, 1)[:height, :width] * (not transparent)
    frames = np.repeat(background[None], count, 0)
    for number, frame in enumerate(frames):
        x = 3 + 3 * number % (width - 16)
        frame[5:16, x:x + 9] = palette[100 + number % 50]
        frame[height - 12:height - 5, width - x - 7:width - x] = palette[150 + number % 50]
    return frames


def write(frames, image_format, delays=40, plays=0, **options):
    """With Pillow, and without loss."""
    images = [Image.fromarray(frame) for frame in frames]
    if image_format == "GIF":
        colours, indices = np.unique(frames.reshape(-1, 4), axis=0, return_inverse=True)
        images = [Image.fromarray(each.astype(np.uint8), "P")
                  for each in indices.reshape(frames.shape[:3])]
        for image in images:
            image.putpalette(colours[:, :3].tobytes())
        options |= {} if plays == 1 else {"loop": max(plays - 1, 0)}
        options |= {"transparency": 0, "disposal": 2} if colours[0, 3] == 0 else {}
    else:
        options |= {"loop": plays, "lossless": True}
    file = io.BytesIO()
    images[0].save(file, image_format, save_all=True, append_images=images[1:], duration=delays,
                   optimize=False, **options)
    return file.getvalue()


def in_pillow(file):
    image = Image.open(io.BytesIO(file))
    loop = image.info.get("loop")
    plays = loop if image.format != "GIF" else 1 if loop is None else loop + (loop > 0)
    frames, delays = [], []
    for frame in ImageSequence.Iterator(image):
        frames.append(np.asarray(frame.convert("RGBA")))
        delays.append(frame.info.get("duration"))
    return Animation(cleared(frames), delays, plays)


def run_vips(file, tool, *arguments):
    """Returns what it printed, and the file out.png if it wrote one."""
    if not shutil.which(tool):
        pytest.skip("needs libvips-tools")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in").write_bytes(file)
        text = subprocess.run([tool, *arguments], cwd=folder, check=True, capture_output=True,
                              text=True, errors="replace").stdout
        written = Path(folder, "out.png")
        return text, written.exists() and written.read_bytes()


def in_libvips(file):
    fields = dict(re.findall(r"^([\w-]+): (.*)$", run_vips(file, "vipsheader", "-a", "in")[0],
                             re.M))
    strip = Image.open(io.BytesIO(run_vips(file, "vips", "copy", "in[n=-1]", "out.png")[1]))
    frames = np.split(np.asarray(strip.convert("RGBA")), int(fields["n-pages"]))
    return Animation(cleared(frames), list(map(int, fields["delay"].split())), int(fields["loop"]))


def in_chromium(driver, file):
    """The driver must be on a secure page, such as a daemon's."""
    media_type = Image.MIME[Image.open(io.BytesIO(file)).format]
    played = driver.execute_async_script(PLAY, base64.b64encode(file).decode(), media_type)
    assert not isinstance(played, str), played
    frames, delays, plays = played
    return Animation(cleared([np.reshape(samples, (height, width, 4))
                              for height, width, samples in frames]), delays, plays)
