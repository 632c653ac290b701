"""Pages of text, as a scanner or a camera gives them."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont


def mark_columns(width):
    return width // 20, width - width // 20


def page(width=1240, height=1754, size=22, seed=0, columns=1):
    rng = np.random.default_rng(seed)
    image = Image.new("L", (width, height), 255)
    draw, font = ImageDraw.Draw(image), ImageFont.truetype("DejaVuSerif.ttf", size)
    margin = width // 10
    span = (width - 2 * margin) // columns
    for column in range(columns):
        for y in range(margin + column * size // 2, height - margin, size * 3 // 2):
            letters = "".join(rng.choice(list("etaoinshrdlcumwfgypb    "), 200))
            length = int(span * rng.uniform(0.6, 0.9) / (size * 0.55))
            draw.text((margin + column * span, y), letters[:length], 20, font)
    for x in mark_columns(width):
        draw.rectangle((x - 3, height // 2 - 3, x + 3, height // 2 + 3), 20)
    return image


def scanned(image, degrees):
    """Turned clockwise, under uneven light and noise."""
    turned = np.asarray(image.rotate(-degrees, Image.Resampling.BICUBIC, fillcolor=255))
    light = np.linspace(0.45, 0.95, image.width) * np.linspace(1, 0.9, image.height)[:, None]
    grain = np.random.default_rng(1).normal(0, 3, turned.shape)
    return (turned * light + grain).clip(0, 255).astype(np.uint8)[..., None]


def skew_of(pixels):
    """Clockwise, by the marks in the margins of a page that is almost straight."""
    height, width = pixels.shape[:2]
    ys = []
    for x in mark_columns(width):
        window = pixels[height // 2 - 20:height // 2 + 20, x - 12:x + 12, 0].astype(float)
        ink = (0.8 * np.median(window) - window).clip(0).sum(1)
        ys.append(np.average(np.arange(40), weights=ink))
    return np.degrees((ys[1] - ys[0]) / np.ptp(mark_columns(width)))
