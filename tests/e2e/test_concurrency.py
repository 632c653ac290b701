"""Requests in flight together do not touch each other."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import png_file
import reference
from images import assert_within, encode, noise, scene
from reference import BORDERS, random_kernel

pytestmark = pytest.mark.concurrency

CLIENTS = 64
ROUNDS = 3


def own_request(seed):
    """Few kernel sizes, so that different weights meet in one launch."""
    random = np.random.default_rng(seed)
    width, height = random.integers(20, 150, 2)
    pixels = noise(width, height, [1, 3][seed % 2], 16 if seed % 7 == 0 else 8, seed)
    side = [3, 5, 15][seed % 3]
    operation = (dict(op="blur", sigma=random.uniform(0.5, 4)) if seed % 4 == 0
                 else dict(op="convolve", kernel=random_kernel(side, side, seed)))
    return pixels, operation | {"border": list(BORDERS)[seed % len(BORDERS)]}


def run_together(daemon, requests):
    """Sends each request ROUNDS times from a client of its own."""
    start = threading.Barrier(len(requests))

    def client(request):
        start.wait()
        return [daemon.process(*request) for _ in range(ROUNDS)]

    with ThreadPoolExecutor(len(requests)) as pool:
        return list(pool.map(client, requests))


@pytest.mark.parametrize("server", ["daemon", "slicing_daemon"])
def test_each_client_gets_its_own_result(request, daemon, server):
    cases = [own_request(seed) for seed in range(CLIENTS)]
    requests = [(png_file.write(pixels), {"ops": [operation]}) for pixels, operation in cases]
    together = run_together(request.getfixturevalue(server), requests)
    for (pixels, operation), sent, replies in zip(cases, requests, together):
        alone = daemon.process(*sent)
        assert_within(alone.pixels(), reference.apply(pixels, **operation), 1)
        assert all(reply.content() == alone.body for reply in replies)


def test_one_cut_off_file_among_good_ones(daemon, cpu_daemon):
    files = [encode(scene(200 + seed, 120, seed)) for seed in range(32)]
    files[16] = files[16][:len(files[16]) * 6 // 10]
    together = run_together(daemon, [(file, "op=blur:2") for file in files])
    for reply in together.pop(16):
        reply.assert_problem(422, "damaged_image", "JPEG")
    for file, replies in zip(files[:16] + files[17:], together):
        alone = cpu_daemon.process(file, "op=blur:2").content()
        assert all(reply.content() == alone for reply in replies)
        assert all(set(reply.places().values()) == {daemon.place} for reply in replies)


def test_bad_requests_fail_alone(daemon):
    good = [(encode(scene(200, 120, seed)), "op=blur:2") for seed in range(24)]
    jpeg, png = good[0][0], png_file.write(noise(90, 90))
    bad = [
        ((jpeg[:len(jpeg) * 6 // 10], "op=blur:2"), 422),
        ((png[:len(png) // 2], "op=blur:2"), 422),
        ((jpeg, "op=blur:-2"), 400),
        ((b"", "op=blur:2"), 400),
        ((b"no image", "op=blur:2"), 415),
        ((png_file.assemble(60_000, 60_000, 8, 3, b""), "op=blur:2"), 413),
    ]
    together = run_together(daemon, good + [sent for sent, _ in bad])
    for sent, replies in zip(good, together):
        assert {reply.content() for reply in replies} == {daemon.process(*sent).content()}
    for (_, status), replies in zip(bad, together[len(good):]):
        assert {reply.status for reply in replies} == {status}
