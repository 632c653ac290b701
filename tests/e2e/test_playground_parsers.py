"""Properties of the playground's parsers, which run in Node without a page."""

import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.mark.once
@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_properties():
    script = Path(__file__).with_name("playground_parsers.mjs")
    result = subprocess.run(["node", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
