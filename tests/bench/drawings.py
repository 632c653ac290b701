"""Draws seeded screenshots and flat graphics, which compress quite unlike photographs."""

import random
import string

import cv2
import numpy as np
from PIL import Image

WIDTH, HEIGHT = 1920, 1080
PALETTE = [(42, 111, 219), (230, 85, 60), (250, 190, 40), (50, 160, 100), (60, 64, 72)]
LINE_HEIGHT, SIDEBAR, TITLE_BAR = 22, 300, 48


def screenshot(seed: int) -> Image.Image:
    """A window of antialiased text; odd seeds give a dark theme."""
    chance = random.Random(seed)
    paper, panel, ink = (30, 45, 220) if seed % 2 else (255, 238, 30)
    words = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(2, 9)))
             for _ in range(500)]
    canvas = np.full((HEIGHT, WIDTH, 3), paper, np.uint8)
    canvas[:, :SIDEBAR] = panel
    canvas[:TITLE_BAR] = PALETTE[0]
    for y in range(TITLE_BAR + LINE_HEIGHT, HEIGHT, LINE_HEIGHT):
        for x, most_words in ((16, 3), (SIDEBAR + 24, 26)):
            line = " ".join(chance.choices(words, k=chance.randint(0, most_words)))
            colour = chance.choice(PALETTE) if chance.random() < 0.2 else (ink, ink, ink)
            cv2.putText(canvas, line, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.5, colour, 1, cv2.LINE_AA)
    return Image.fromarray(canvas)


def flat_graphic(seed: int) -> Image.Image:
    """A bar chart under discs and a line; odd seeds give antialiased edges."""
    chance = random.Random(seed)
    edges = cv2.LINE_AA if seed % 2 else cv2.LINE_8
    canvas = np.full((HEIGHT, WIDTH, 3), 250, np.uint8)
    canvas[::90] = 210
    columns = range(60, WIDTH - 60, 90)
    for x in columns:
        canvas[chance.randrange(HEIGHT // 2, HEIGHT - 80):-60, x:x + 60] = chance.choice(PALETTE)
    for _ in range(12):
        centre = chance.randrange(WIDTH), chance.randrange(HEIGHT // 2)
        cv2.circle(canvas, centre, chance.randint(20, 140), chance.choice(PALETTE), -1, edges)
    points = [(x, chance.randrange(HEIGHT // 3, HEIGHT // 2)) for x in columns]
    for start, end in zip(points, points[1:]):
        cv2.line(canvas, start, end, PALETTE[-1], 3, edges)
    return Image.fromarray(canvas)
