"""Draws the pictures that the manual's examples start from."""

import textwrap

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont, ImageOps

WIDTH, HEIGHT = 240, 160
OVERSAMPLING = 4

Point = tuple[float, float]


class Sketch:
    """Takes positions in the final picture's pixels, and draws larger so that edges are smooth."""

    def __init__(self, background: Image.Image) -> None:
        size = (WIDTH * OVERSAMPLING, HEIGHT * OVERSAMPLING)
        self.image = background.convert("RGBA").resize(size, Image.Resampling.BILINEAR)
        self.draw = ImageDraw.Draw(self.image)

    def polygon(self, colour: str, *points: Point) -> None:
        self.draw.polygon([(x * OVERSAMPLING, y * OVERSAMPLING) for x, y in points], colour)

    def box(self, colour: str, left: float, top: float, width: float, height: float) -> None:
        right, bottom = left + width, top + height
        self.polygon(colour, (left, top), (right, top), (right, bottom), (left, bottom))

    def disc(self, colour: str, x: float, y: float, radius: float) -> None:
        corners = (x - radius, y - radius, x + radius, y + radius)
        self.draw.ellipse([edge * OVERSAMPLING for edge in corners], colour)

    def finish(self) -> Image.Image:
        return self.image.resize((WIDTH, HEIGHT), Image.Resampling.BOX)


def draw_land(sketch: Sketch) -> None:
    sketch.polygon("#5b6ea6", (0, 130), (0, 84), (46, 42), (84, 82), (112, 62), (194, 130))
    sketch.polygon("#f4f6ff", (46, 42), (61, 58), (52, 55), (45, 62), (40, 54), (31, 56))
    sketch.disc("#2f7d46", 20, 270, 172)
    sketch.disc("#58a846", 190, 340, 232)
    for x, y, size in [(16, 112, 13), (40, 118, 16), (66, 116, 11)]:
        sketch.box("#4a2c17", x - 1.5, y, 3, size / 2)
        sketch.polygon("#123f2a", (x - size / 2, y), (x + size / 2, y), (x, y - 2 * size))
    for post in range(92, 146, 6):
        sketch.box("#ffffff", post, 130, 2, 14)
    sketch.box("#ffffff", 90, 134, 56, 1)
    random = np.random.default_rng(1)
    for x, y in random.uniform((4, 146), (236, 157), (30, 2)):
        sketch.disc(str(random.choice(["#ffe14d", "#ff6fa5", "#ffffff"])), x, y, 1.2)


def draw_house(sketch: Sketch) -> None:
    sketch.disc("#ffd23c", 200, 32, 17)
    sketch.box("#fbe9cf", 152, 98, 58, 44)
    sketch.polygon("#d1342b", (145, 99), (217, 99), (181, 68))
    sketch.box("#27508f", 160, 114, 14, 28)
    sketch.box("#22262e", 184, 108, 19, 19)
    for x, y in [(185, 109), (194, 109), (185, 118), (194, 118)]:
        sketch.box("#9fdcff", x, y, 8, 8)


def scene() -> Image.Image:
    sky = ImageOps.colorize(Image.linear_gradient("L"), "#2f7fd6", "#ffe6c4", whitepoint=190)
    sketch = Sketch(sky)
    draw_land(sketch)
    draw_house(sketch)
    return sketch.finish().convert("RGB")


def cutout() -> Image.Image:
    sketch = Sketch(Image.new("RGBA", (1, 1)))
    draw_house(sketch)
    return sketch.finish()


def speckled() -> Image.Image:
    pixels = np.array(scene())
    chance = np.random.default_rng(2).random((HEIGHT, WIDTH))
    pixels[chance < 0.03] = 0
    pixels[chance > 0.97] = 255
    return Image.fromarray(pixels)


def grainy() -> Image.Image:
    grain = np.random.default_rng(3).normal(0, 10, (HEIGHT, WIDTH, 1))
    return Image.fromarray((np.asarray(scene()) + grain).clip(0, 255).astype(np.uint8))


def faded() -> Image.Image:
    return scene().point(lambda level: 96 + level // 3)


def framed() -> Image.Image:
    frame = Image.new("RGB", (WIDTH, HEIGHT), "#d8d8d8")
    frame.paste(scene().reduce(2), (80, 30))
    return frame


def blurred() -> Image.Image:
    return scene().filter(ImageFilter.GaussianBlur(1.5))


def flat() -> Image.Image:
    """What a lens makes of an even field."""
    y, x = np.ogrid[:HEIGHT, :WIDTH]
    light = 255 * np.exp(-((x - 140) ** 2 + (y - 70) ** 2) / 140 ** 2)
    return Image.fromarray(light.astype(np.uint8))


def vignetted() -> Image.Image:
    return ImageChops.multiply(scene(), flat().convert("RGB"))


def specks() -> Image.Image:
    sketch = Sketch(flat().point(lambda level: level * 0.55))
    for x, y, radius in np.random.default_rng(4).uniform((0, 0, 1), (WIDTH, HEIGHT, 4), (60, 3)):
        sketch.disc("#ffffff", x, y, radius)
    return sketch.finish().convert("L")


def scan() -> Image.Image:
    sheet = Image.new("L", (WIDTH, HEIGHT), 255)
    text = textwrap.fill("A scanner seldom takes a page straight, and its lamp does not light the "
                         "paper evenly. One threshold for the whole page then loses the darker "
                         "side. A local one compares each pixel with those around it, and keeps "
                         "all of the text.", 33)
    ImageDraw.Draw(sheet).multiline_text((20, 20), text, 30, ImageFont.load_default())
    turned = sheet.rotate(4, Image.Resampling.BICUBIC, fillcolor=255)
    return ImageChops.multiply(turned, flat().point(lambda level: 80 + level * 0.68))


def slanted() -> Image.Image:
    """The scene between the corners of the example for perspective."""
    corners = np.array([[48, 14], [206, 30], [226, 150], [16, 128]])
    frame = np.array([[0, 0], [WIDTH, 0], [WIDTH, HEIGHT], [0, HEIGHT]])
    rows = [row for (x, y), (u, v) in zip(corners, frame)
            for row in ([x, y, 1, 0, 0, 0, -u * x, -u * y], [0, 0, 0, x, y, 1, -v * x, -v * y])]
    return scene().transform((WIDTH, HEIGHT), Image.Transform.PERSPECTIVE,
                             np.linalg.solve(rows, frame.ravel()).tolist(),
                             Image.Resampling.BICUBIC, fillcolor="#d8d8d8")


def logo() -> Image.Image:
    mark = Image.new("RGBA", (44, 15), "#00000090")
    ImageDraw.Draw(mark).text((4, 2), "prismd", "white", ImageFont.load_default())
    return mark.resize((88, 30), Image.Resampling.NEAREST)


SCENES = [scene, cutout, speckled, grainy, faded, framed, blurred, flat, vignetted, specks, scan,
          slanted, logo]
