"""The command-line options that the benchmarks share."""

import argparse
import os
import shlex
from pathlib import Path

from inputs import find_photos


def photo_folder(text: str) -> list[Path]:
    photos = find_photos(Path(text))
    if not photos:
        raise argparse.ArgumentTypeError(f"no photographs in {text}")
    return photos


def positive_count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def common_parser(description: str | None, backend: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, epilog="PRISMD names the daemon (default: build/prismd).")
    corpus = os.environ.get("TEST_CORPUS")
    parser.add_argument("--photos", type=photo_folder, metavar="FOLDER", required=not corpus,
                        default=f"{corpus}/photos", help="default: $TEST_CORPUS/photos")
    parser.add_argument("--backend", default=backend, help="default: %(default)s")
    parser.add_argument("--flags", type=shlex.split, default=[],
                        help="more flags for the daemon, as in --flags='--threads 8'")
    parser.add_argument("--seconds", type=float, default=3,
                        help="of each measurement (default: %(default)s)")
    return parser
