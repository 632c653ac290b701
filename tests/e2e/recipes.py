"""Takes the blocks of code out of a page of recipes, and runs them as they stand there."""

import os
import re
import subprocess
from pathlib import Path

from harness import PROGRAM, environment

ROOT = Path(__file__).parents[2]


def block(page, title, language):
    """The first of its language under that heading."""
    sections = (ROOT / "docs" / page).read_text().split("\n## ")
    section, = (each for each in sections if each.startswith(title + "\n"))
    return re.search(rf"^```{language}\n(.*?)^```", section, re.M | re.S)[1]


def follow_recipe(page, title, daemon):
    """In the current folder."""
    commands = block(page, title, "sh").replace("localhost:8080", daemon.address)
    path = f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["sh", "-ec", commands], env=environment({"PATH": path}), check=True)
