"""GPUs that fail, are full, or are several. Without a real one, the faulty daemon has two fakes."""

import ctypes
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import png_file
from harness import BACKEND, FAULTY_PROGRAM, PATIENCE_SECONDS, Daemon, Reply, run, wait_for
from images import encode, noise, scene
from metrics_page import scrape
from site_files import filter_file

FAULTY_WIDTH = 666
ILLEGAL_ACCESS, HUNG_LAUNCH = 1, 2
TARGET = "/v1/process?op=blur:1&format=jpeg"
PHOTO = encode(scene(640, 480), quality=95)
TWO_GPUS = "0,0" if BACKEND == "cuda" else "all"

pytestmark = pytest.mark.skipif(not FAULTY_PROGRAM.exists(), reason="prismd-faulty is not built")
with_fakes = pytest.mark.skipif(BACKEND == "cuda", reason="needs the two fake GPUs")


def faulty(*flags, backend="cuda", **options):
    return Daemon(*flags, backend=backend, program=FAULTY_PROGRAM, **options)


def begin_upload(daemon, image):
    """The request is accepted, and lacks its last byte."""
    connection = daemon.open_socket()
    connection.sendall(f"POST {TARGET} HTTP/1.1\r\nHost: x\r\nContent-Length: {len(image)}\r\n\r\n"
                       .encode() + image[:-1])
    wait_for(lambda: daemon.status()["memory"]["bodies"]["used"] == len(image) - 1)
    return connection


def finish_upload(connection, image):
    with connection:
        connection.sendall(image[-1:])
        return Reply.from_socket(connection)


@pytest.mark.parametrize("fault, real_cause", [(ILLEGAL_ACCESS, "illegal memory access"),
                                               (HUNG_LAUNCH, "has not finished")])
def test_a_fault_ends_the_process_and_costs_no_accepted_request(fault, real_cause, cpu_daemon):
    poison = png_file.write(noise(FAULTY_WIDTH, fault))
    with faulty() as daemon:
        daemon.exit_status = 1
        assert daemon.request("POST", TARGET, PHOTO).places()["filter"] == "gpu"
        if (fault, BACKEND) == (HUNG_LAUNCH, "cuda"):
            # A hang shows after 30 s, when a silent upload that began first would be cut off.
            with begin_upload(daemon, poison) as poisoned:
                poisoned.sendall(poison[-1:])
                time.sleep(3)
                waiting = begin_upload(daemon, PHOTO)
                first = Reply.from_socket(poisoned)
        else:
            waiting = begin_upload(daemon, PHOTO)
            first = daemon.request("POST", TARGET, poison)

        wait_for(lambda: daemon.request("GET", "/readyz").status == 503)
        assert daemon.status()["devices"][0]["lost"] and scrape(daemon)("gpus") == 0
        assert scrape(daemon)("fallbacks_total", reason="device_lost") == 1
        for image, reply in (poison, first), (PHOTO, finish_upload(waiting, PHOTO)):
            assert reply.content() == cpu_daemon.request("POST", TARGET, image).content()
            assert reply.places()["filter"] == "cpu"
        assert daemon.child.wait(PATIENCE_SECONDS) == 1
        assert (real_cause if BACKEND == "cuda" else "the fake GPU died") in daemon.log()


def test_a_job_too_large_for_the_device_runs_on_the_cpu(cpu_daemon):
    large = encode(scene(1500, 1200))
    with faulty("--device-memory", "6M") as daemon:
        reply = daemon.request("POST", TARGET, large)
        assert reply.places()["filter"] == "cpu"
        assert reply.content() == cpu_daemon.request("POST", TARGET, large).content()
        assert scrape(daemon)("fallbacks_total", reason="device_memory") == 1


@pytest.mark.concurrency
def test_several_gpus_share_the_work_and_agree(site):
    site.write("logo.png", png_file.write(noise(20, 10, 4)))
    site.write("prismd.conf", "[watermarks]\nlogo = logo.png\n")
    target, image = TARGET + "&op=watermark:logo", encode(scene(96, 64))
    if BACKEND == "cuda":
        site.add_filters(dim=filter_file("return window(0, 0) / 2;"))
        target, image = target + "&op=dim&op=median:20", PHOTO
    with faulty("--config", site.config, "--devices", TWO_GPUS) as daemon:
        assert len(daemon.status()["devices"]) == 2
        results = set()

        def both_have_worked():
            with ThreadPoolExecutor(8) as pool:
                replies = list(pool.map(lambda _: daemon.request("POST", target, image), range(8)))
            results.update((reply.content(), reply.places()["filter"]) for reply in replies)
            metric = scrape(daemon)
            return metric("batch_jobs_sum", device="0") and metric("batch_jobs_sum", device="1")

        wait_for(both_have_worked)
        assert [place for _, place in results] == ["gpu"]


@with_fakes
@pytest.mark.parametrize("devices, full, gpus, logged", [
    ("all", "0", 1, "not using GPU 0: .*out of memory"),
    ("all", "01", 0, "using the CPU, because .*out of memory"),
    (" 1 , 0", "", 2, "backend fake"),
    ("0,1", "1", 0, "GPU 1: .*out of memory"),
    ("2", "", 0, "devices names GPU 2, but the driver shows 2"),
])
def test_the_gpus_that_can_be_used_are(devices, full, gpus, logged):
    with faulty("--devices", devices, backend="auto", variables={"TEST_FULL_GPUS": full}) as daemon:
        metric = scrape(daemon)
        assert (metric("gpus"), metric("gpu_missing")) == (gpus, gpus == 0)
        reply = daemon.request("POST", TARGET, PHOTO)
        assert reply.places()["filter"] == ("gpu" if gpus else "cpu")
        assert re.search(logged, daemon.log())


@pytest.mark.parametrize("devices", ["first", "0,,1", "-1", ",".join("0" * 17)])
def test_a_bad_list_of_devices_is_a_mistake_in_the_settings(devices):
    result = run("--check", f"--devices={devices}")
    assert result.returncode == 2 and "devices takes all, or" in result.stderr


@contextmanager
def all_device_memory():
    """Held by this process."""
    driver, context, pointer = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_uint64()
    assert driver.cuInit(0) == driver.cuCtxCreate_v2(ctypes.byref(context), 0, 0) == 0
    for size in 1 << 33, 1 << 28, 1 << 21:
        while driver.cuMemAlloc_v2(ctypes.byref(pointer), ctypes.c_size_t(size)) == 0:
            pass
    try:
        yield
    finally:
        driver.cuCtxDestroy_v2(context)


@pytest.mark.gpu
@pytest.mark.skipif("PYTEST_XDIST_WORKER" in os.environ, reason="takes the whole GPU; run it alone")
def test_another_process_takes_all_device_memory(site):
    site.write("logo.png", png_file.write(noise(2000, 2000, 4)))
    with site.daemon() as daemon:
        expected = daemon.request("POST", TARGET, PHOTO).content()
        with all_device_memory():
            site.write("prismd.conf", "[watermarks]\nlogo = logo.png\n")
            assert "each job will upload its watermark" in daemon.reload()
            assert daemon.process(PHOTO, "op=blur:1&format=jpeg").content() == expected
            daemon.process(PHOTO, "op=watermark:logo&op=median:9&op=clahe&format=png").content()
            with Daemon(backend="auto") as latecomer:
                assert re.search("using the CPU, because .*memory", latecomer.log())
                assert latecomer.request("POST", TARGET, PHOTO).content() == expected
            assert run("--backend=cuda", "--listen=127.0.0.1:0").returncode == 1
