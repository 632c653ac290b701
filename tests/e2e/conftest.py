"""End-to-end tests of the daemon at $PRISMD, on the back end that $TEST_BACKEND names."""

import os

import pytest

pytest.register_assert_rewrite("browser", "harness", "images")

from browser import blank_page, chromium, page  # noqa: E402, F401
from harness import BACKEND, PROGRAM, Daemon  # noqa: E402
from origin import Origin  # noqa: E402
from site_files import SiteFiles  # noqa: E402

PRESETS = """\
[presets]
soft = op=blur:1.5&op=sharpen:1:0.8&format=png
soft-json = {"ops": [{"op": "blur", "sigma": 1.5}, {"op": "sharpen", "amount": 0.8}], \
"format": "png"}
"""


def pytest_addoption(parser):
    parser.addoption("--few-cases", action="store_true",
                     help="run only the first, middle and last case of each arithmetic test")


def pytest_collection_modifyitems(config, items):
    cases = {}
    for item in items:
        if config.getoption("--few-cases") and item.get_closest_marker("arithmetic"):
            cases.setdefault(item.function, []).append(item)
    dropped = {item for group in cases.values() for item in group[1:-1]
               if item is not group[len(group) // 2]}
    config.hook.pytest_deselected(items=list(dropped))
    items[:] = [item for item in items if item not in dropped]


def pytest_configure():
    if not PROGRAM.is_file():
        raise pytest.UsageError(f"{PROGRAM} is missing: build it, or set PRISMD")
    if BACKEND not in ("cpu", "cuda"):
        raise pytest.UsageError(f"TEST_BACKEND must be cpu or cuda, not {BACKEND}")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and BACKEND != "cuda":
        pytest.skip("needs a GPU and TEST_BACKEND=cuda")


def fail_if_skipped(report):
    """With TEST_REQUIRE_TOOLS, only the lack of a folder of test images excuses a skip."""
    if not (report.skipped and os.environ.get("TEST_REQUIRE_TOOLS")):
        return
    reason = report.longrepr[2]
    if not reason.endswith(("TEST_CORPUS is not set", "TEST_CASES is not set")):
        report.outcome, report.longrepr = "failed", f"TEST_REQUIRE_TOOLS is set. {reason}"


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    fail_if_skipped((yield).get_result())


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if not item.get_closest_marker("gpu"):
        fail_if_skipped(report)


@pytest.fixture(scope="session")
def daemon(tmp_path_factory):
    config = tmp_path_factory.mktemp("daemon") / "prismd.conf"
    config.write_text(PRESETS)
    with Daemon("--config", config) as running:
        yield running


@pytest.fixture(scope="session")
def cpu_daemon():
    with Daemon(backend="cpu") as running:
        yield running


@pytest.fixture(scope="session")
def slicing_daemon():
    with Daemon("--max-launch-ms", "0.01") as running:
        yield running


@pytest.fixture(scope="module")
def origin():
    with Origin() as running:
        yield running


@pytest.fixture
def site(tmp_path):
    return SiteFiles(tmp_path)
