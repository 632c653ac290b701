"""The playground while the daemon restarts or hangs."""

import signal

import pytest

from browser import PICTURE
from harness import Daemon, wait_for

pytestmark = pytest.mark.once

HASTEN_TIME_OUTS = """
const [timeout, later] = [AbortSignal.timeout, setTimeout];
AbortSignal.timeout = (milliseconds) => timeout.call(AbortSignal, milliseconds / 50);
window.setTimeout = (act, milliseconds, ...rest) => later(act, milliseconds / 10, ...rest);
"""


def test_the_page_recovers_from_a_restart_by_itself(blank_page):
    page = blank_page
    with Daemon() as first:
        page.go(first)
        page.settle()
    page.choose("in.png", PICTURE)
    assert "did not reach prismd" in page.text("#problem")
    with Daemon(listen=first.address):
        wait_for(lambda: page.text("#result-facts").startswith("PNG · 64×40"))
        page.settle()
        assert page.text("#trouble") == ""


def test_a_frozen_daemon_times_out_and_can_be_tried_again(blank_page):
    page = blank_page
    with Daemon() as daemon:
        page.go(daemon)
        page.settle()
        page.driver.execute_script(HASTEN_TIME_OUTS)
        daemon.child.send_signal(signal.SIGSTOP)
        try:
            page.choose("in.png", PICTURE)
            assert "has not answered for 10 seconds" in page.text("#problem")
            assert page.text("#retry") == "Try again"
        finally:
            daemon.child.send_signal(signal.SIGCONT)
        page.evaluate("retry.click()")
        wait_for(lambda: page.text("#result-facts").startswith("PNG · 64×40"))


def test_a_file_that_is_gone_is_not_taken_for_an_outage(page):
    page.choose("in.png", PICTURE)
    (page.folder / "in.png").unlink()
    page.add("invert")
    page.settle()
    assert page.text("#trouble") == "in.png has been changed or removed. Choose it again."
