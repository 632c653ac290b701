#!/usr/bin/python3
"""Draws the results that throughput.py wrote with --json, as SVG on standard output."""

import argparse
import json
from html import escape
from pathlib import Path
from typing import Any

WIDTH, NAME_END, BAR_START, LONGEST_BAR = 720, 240, 250, 390
ROW, GAP, TITLE = 20, 14, 40
OURS, THEIRS = "#2a6fdb", "#9aa3ad"


def rates_of(result: Any) -> dict[str, float]:
    rates = {"prismd, over HTTP": result["rate"]}
    if result["nvjpeg"]:
        rates["nvJPEG, decoding only"] = max(route["rate"] for route in result["nvjpeg"])
    return rates | {name: peer["rate"] for name, peer in result["peers"].items()}


def draw_workload(result: Any, top: int) -> list[str]:
    rates = rates_of(result)
    parts = [f'<text x="12" y="{top + 13}" font-weight="bold">{escape(result["workload"])}</text>']
    for index, (name, rate) in enumerate(rates.items()):
        y, length = top + index * ROW, LONGEST_BAR * rate / max(rates.values())
        parts += [
            f'<text x="{NAME_END}" y="{y + 13}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{BAR_START}" y="{y + 1}" width="{length:.1f}" height="{ROW - 4}" '
            f'fill="{THEIRS if index else OURS}"/>',
            f'<text x="{BAR_START + length + 6:.0f}" y="{y + 13}">{rate:,.0f}</text>',
        ]
    return parts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parts, top = [], TITLE
    for result in json.loads(parser.parse_args().results.read_text())["results"]:
        parts += draw_workload(result, top)
        top += ROW * len(rates_of(result)) + GAP
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{top}" '
          'font-family="sans-serif" font-size="13" fill="#1c2127">',
          '<rect width="100%" height="100%" fill="white"/>',
          '<text x="12" y="22">Images a second; each workload has its own scale</text>',
          *parts, "</svg>", sep="\n")


if __name__ == "__main__":
    main()
