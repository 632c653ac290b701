"""text, against Pillow's FreeType where that can draw the same."""

import io
import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageSequence
from scipy import ndimage

import png_file
import processes
from harness import BACKEND, Daemon, run
from images import LAYOUTS, assert_same, assert_within, noise

PAPER = np.full((200, 400, 1), 255, np.uint8)
SENTENCE = "The quick brown fox jumps over the lazy dog"


def send(daemon, text, paper=PAPER, **arguments):
    call = {"op": "text", "text": text, "font": "DejaVu Sans"} | arguments
    return daemon.process(png_file.write(paper), {"ops": [call]})


def ink(daemon, text, **arguments):
    return 255 - send(daemon, text, **arguments).pixels()[..., 0]


def box_of(mask):
    return Image.fromarray(mask).getbbox()


def lines_of(mask):
    """The left and the right end of each line."""
    edges = np.flatnonzero(np.diff(mask.any(axis=1), prepend=False, append=False))
    return [box_of(mask[top:bottom])[::2] for top, bottom in edges.reshape(-1, 2)]


@pytest.mark.parametrize("font, file", [("DejaVu Sans", "DejaVuSans.ttf"),
                                        ("dejavu serif bold", "DejaVuSerif-Bold.ttf"),
                                        ("DejaVuSansMono-Bold", "DejaVuSansMono-Bold.ttf")])
def test_letters_are_those_of_the_font(daemon, font, file):
    expected = Image.new("L", (400, 200))
    ImageDraw.Draw(expected).text((20, 20), "Rä&g", 255, ImageFont.truetype(file, 100))
    actual = Image.fromarray(ink(daemon, "Rä&g", font=font, size=100))
    actual, expected = (each.crop(each.getbbox()) for each in (actual, expected))
    assert np.abs(np.subtract(actual.size, expected.size)).max() <= 3
    assert np.corrcoef(np.ravel(actual.resize(expected.size)), np.ravel(expected))[0, 1] > 0.9


@pytest.mark.arithmetic
@pytest.mark.parametrize("channels, depth", LAYOUTS)
def test_it_is_laid_over_any_image_as_a_watermark_is(daemon, cpu_daemon, channels, depth):
    paper, cover = noise(400, 200, channels, depth), ink(daemon, SENTENCE, size=30)
    for colour, rgb in [("444", [68]), ("f80", [255, 136, 0])]:
        mark = np.dstack([np.full((200, 400, len(rgb)), rgb, np.uint8), cover])
        expected = daemon.process_with(png_file.write(paper), "op=watermark:mark:opacity=0.4",
                                       mark=png_file.write(mark)).pixels()
        arguments = {"size": 30, "color": f"{colour}c", "opacity": 0.5}
        actual = send(daemon, SENTENCE, paper, **arguments).pixels()
        assert_within(actual, expected, 1)
        assert_same(actual, send(cpu_daemon, SENTENCE, paper, **arguments).pixels())


def test_gravity_and_offsets_place_it(daemon):
    def corner(**arguments):
        return np.array(box_of(ink(daemon, "HH", size=20, **arguments))[:2])

    start, end = corner(gravity="northwest"), corner(gravity="southeast")
    assert (start < 8).all() and (end > [360, 175]).all()
    assert_within(corner(), (start + end) / 2, 0.5)
    assert list(corner(gravity="northwest", x=30, y=7) - start) == [30, 7]
    assert list(corner(gravity="southeast", x=30, y=7) - end) == [-30, -7]
    assert list(corner(gravity=[0.25, 0.75]) - corner()) == [-100, 50]
    assert len(lines_of(ink(daemon, "HH", size=20, tile=True, x=10, y=26))) >= 4


@pytest.mark.parametrize("point, offset, moved", [
    ([0.5, 0.9], {"y": 30}, [0.5, 1]), ([0.9, 0.5], {"x": 100}, [1, 0.5]),
    ([0.125, 0.5], {"x": 200}, [0.625, 0.5]), ([0.5, 0.5], {"x": -900}, [0, 0.5])])
def test_an_offset_moves_a_focal_point_and_the_text_stays_whole(daemon, point, offset, moved):
    mask = ink(daemon, "Hello world", size=40, gravity=point, **offset)
    assert_same(mask, ink(daemon, "Hello world", size=40, gravity=moved))
    assert mask.sum() == ink(daemon, "Hello world", size=40).sum()


def test_lines_wrap_and_line_up(daemon):
    def lines(text="HHH H HHHHH HH", **arguments):
        return np.array(lines_of(ink(daemon, text, size=20, width=100, **arguments)))

    assert len(lines()) == 3 and np.ptp(lines()) <= 100
    assert np.ptp(lines().sum(axis=1)) <= 2
    assert np.ptp(lines(gravity="west")[:, 0]) == np.ptp(lines(align="left")[:, 0]) == 0
    assert np.ptp(lines(gravity="east")[:, 1]) <= 1
    assert len(lines("H\nH\r\nH")) == 3
    hebrew = "םםם ם םםםםם םם"
    assert np.ptp(lines(hebrew, gravity="west")[:, 1]) <= 1 < np.ptp(lines(hebrew)[:, 1])
    assert np.ptp(lines(hebrew, align="left")[:, 0]) == 0


@pytest.mark.parametrize("text, arguments, share", [
    ("HH", {}, 0), ("HH", {"align": "center"}, 0.5), ("HH", {"align": "right"}, 1),
    ("םם", {}, 1), ("םם", {"align": "left"}, 0),
    ("HH", {"align": "right", "background": "888"}, 1),
    ("HH", {"gravity": "east", "x": 70, "align": "left"}, 0)])
def test_a_width_is_a_box_in_which_lines_are_aligned(daemon, text, arguments, share):
    arguments = {"size": 20, "gravity": "west", "x": 30, "width": 300} | arguments
    left, _, right, _ = box_of(ink(daemon, text, **arguments))
    assert abs(left - 30 - share * (300 - (right - left))) <= 3


def test_right_to_left_scripts_are_ordered_and_joined(daemon):
    override = "\N{LEFT-TO-RIGHT OVERRIDE}"
    assert_same(ink(daemon, "אבג", size=40), ink(daemon, f"{override}גבא", size=40))
    assert ndimage.label(ink(daemon, "سسسس", size=40))[1] == 1


@pytest.mark.parametrize("arguments", [{}, {"size": 2000}, {"size": 90, "height": 60},
                                       {"size": 50, "gravity": "northwest", "x": 250, "y": 90}])
def test_a_long_text_shrinks_and_is_never_cut_off(daemon, arguments):
    mask = ink(daemon, "O " * 30, **arguments)
    assert ndimage.label(mask < 64)[1] == 1 + 30
    assert np.ptp(box_of(mask)[1::2]) <= arguments.get("height", 200)


def test_characters_that_take_no_room_do_not_shrink_it(daemon):
    padded = "H" + "\N{ZERO WIDTH SPACE}" * 1000
    assert_same(ink(daemon, padded, size=80), ink(daemon, "H", size=80))


def test_a_background_surrounds_it(daemon):
    pixels = send(daemon, "Hg", size=40, color="f00", background="00f").pixels()
    box, letters = (box_of((pixels == colour).all(axis=2)) for colour in ([0, 0, 255], [255, 0, 0]))
    assert (np.subtract(letters, box) * [1, 1, -1, -1] >= 10).all()


def test_emoji_keep_their_colours(daemon):
    reply = send(daemon, "\N{LARGE GREEN CIRCLE}", size=100)
    if b"no installed font" in reply.body:
        pytest.skip("needs fonts-noto-color-emoji")
    red, green, blue = reply.pixels()[100, 200].astype(int)
    assert green > max(red, blue) + 30
    for more in ({}, {"background": "fff"}):
        faint = send(daemon, "\N{LARGE GREEN CIRCLE}", size=100, color="00000080", **more).pixels()
        assert_within(faint[100, 200], (np.array([red, green, blue]) + 255) / 2, 2)


def test_markup_is_drawn_as_it_stands(daemon):
    def width(text):
        return np.ptp(box_of(ink(daemon, text, size=20, font="DejaVu Sans Mono"))[::2])

    for text in ["|<b>x</b>|", "|&amp;&#65;|", "|<span|", "|_x %s %n\\n|"]:
        assert width(text) == width("|" * len(text))


@pytest.mark.parametrize("call, text", [
    ("Part 2: at 12:30:size=20", "Part 2: at 12:30"), ("E=mc2:size=20", "E=mc2"),
    ("size=20:text=see https://a.example/?b=c", "see https://a.example/?b=c"),
    ("Room 1e 5:size=2e 1", "Room 1e 5"), ('"so", 5% & \\:size=20', '"so", 5% & \\')])
def test_a_query_takes_colons_and_signs_as_text(daemon, call, text):
    for query in ["op=" + quote(f"text:{call}"), "pipeline=" + quote(
            '{"ops": [{"op": "text", "size": 2e 1, "text": "%s"}]}'
            % text.replace("\\", "\\\\").replace('"', '\\"'))]:
        resolved = daemon.request("POST", f"/v1/pipeline?{query}").json()["pipeline"]
        assert resolved["ops"] == [{"op": "text", "text": text, "size": 20}]


@pytest.mark.parametrize("arguments, cause", [
    ({"text": " \n"}, "text is empty"),
    ({"text": "a\x1b[31m"}, r"control character U\+001B"),
    ({"text": "a\x85"}, r"control character U\+0085"),
    ({"text": "ü" * 2001}, "2001 characters; shorten it to 2000"),
    ({"text": "a \U0010fffd"}, r"no installed font has the character U\+10FFFD"),
    ({"text": "a\n" * 999 + "\U0010fffd"}, "no installed font has the character"),
    ({"text": "a\n" * 1000}, "does not fit in 400x200 pixels, even at size 6"),
    ({"text": "\u2031" * 2000, "size": 2000, "width": 1}, "does not fit"),
    ({"font": "Comic Sans"}, "the font 'Comic Sans' is not installed"),
    ({"font": "DejaVu Sans Condensed Blod"}, "not installed"),
    ({"font": "DejaVu Sarif"}, "did you mean 'DejaVu Serif'"),
    ({"font": "Sans Bold 12"}, "size=N"),
    ({"gravity": "west", "x": 400}, "outside the image, which is 400x200; bring x nearer to 0"),
    ({"y": -100}, "bring y nearer to 0"),
])
def test_what_cannot_be_drawn_is_refused_with_its_cause(daemon, arguments, cause):
    send(daemon, **{"text": "a"} | arguments).assert_problem(400, "bad_pipeline", cause)


def test_a_megabyte_and_other_encodings_are_refused(daemon):
    assert send(daemon, "a" * (1 << 20)).status in (400, 413)
    daemon.process(png_file.write(PAPER), "op=text:caf%E9").assert_problem(
        400, "bad_pipeline", "UTF-8")


def test_it_follows_questions_and_goes_on_every_frame(daemon):
    film = io.BytesIO()
    first, *others = (Image.new("L", (300, 100), level) for level in (255, 200, 150))
    first.save(film, "GIF", save_all=True, append_images=others)
    query = "op=text:A:size=30&op=crop:200:80:gravity=smart&op=text:B:gravity=west&format=png"
    frames = ImageSequence.Iterator(Image.open(io.BytesIO(
        daemon.process(film.getvalue(), query).content())))
    counts = [(np.asarray(frame.convert("L")) == 0).sum() for frame in frames]
    assert len(counts) == 3 and min(counts) > 50 and np.ptp(counts) < 10


@pytest.mark.concurrency
def test_texts_at_once_are_what_each_is_alone(daemon, cpu_daemon):
    titles = [f"Title {number % 12}" for number in range(48)]
    with ThreadPoolExecutor(8) as pool:
        masks = list(pool.map(lambda title: ink(daemon, title, size=33), titles))
    for title, mask in zip(titles, masks):
        assert_same(mask, ink(cpu_daemon, title, size=33))


@pytest.mark.once
def test_a_text_is_drawn_once_and_a_dead_process_is_replaced():
    def drawers():
        return [child for zygote in processes.children(running.child.pid)
                if "prismd-text" in processes.read_proc(f"/proc/{zygote}/comm")
                for child in processes.children(zygote)]

    with Daemon() as running:
        first = ink(running, "again")
        [drawer] = drawers()
        os.kill(drawer, signal.SIGSTOP)
        assert_same(ink(running, "again"), first)
        assert_within(ink(running, "again", color="00000080"), first / 2, 1.5)
        os.kill(drawer, signal.SIGKILL)
        assert ink(running, "another").any()


@pytest.mark.once
def test_texts_are_booked_before_they_are_drawn():
    def peak_mebibytes():
        status = processes.read_proc(f"/proc/{running.child.pid}/status")
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) >> 10

    def process(side, *calls):
        return running.process(png_file.write(PAPER), {"ops": [f"resize:{side}:fill", *calls]})

    huge = [f"text:{'Wide text ' * 8}{number}:size=1000:background=0001" for number in range(30)]
    with Daemon("--host-memory", "128M") as running:
        before = peak_mebibytes()
        process("2000:2000", *huge).assert_problem(413, "image_too_large", "smaller texts")
        assert peak_mebibytes() - before < 64
        assert process("1200:1200", *huge[:2]).pixels().min() == 0
        assert process("4000:3000", "text:A caption").pixels().min() == 0
        renditions = {f"r{size}": f"op=resize:{size}&op=text:Hi" for size in range(1100, 1116)}
        assert running.process(png_file.write(PAPER), {"renditions": renditions}).status == 200


@pytest.mark.once
@pytest.mark.parametrize("preset, cause", [
    ("op=text:a:font=Nope", "text: the font 'Nope' is not installed"),
    ('{"renditions": {"r": "op=text:\U0010fffd"}}', "rendition 'r': text: no installed font")])
def test_a_preset_that_cannot_be_drawn_is_a_mistake_in_the_settings(tmp_path, preset, cause):
    config = tmp_path / "prismd.conf"
    config.write_text(f"[presets]\ngood = op=text:a:size=2000\nbad = {preset}\n", "utf-8")
    for flags in (["--check"], ["--listen", "127.0.0.1:0"]):
        result = run(*flags, "--backend", BACKEND, "--config", config)
        assert result.returncode != 0 and f"line 3: preset 'bad': {cause}" in result.stderr
