"""Turns the body of /v1/ops into the manual's page of operations."""

import json
import textwrap
from typing import Any

Description = dict[str, Any]

INTRODUCTION = """\
<!-- Written by "make manual" from the tables in src/ops/. Change those, not this page. -->

# Operations

[Pipelines](pipelines.md) shows how to write a request, and covers borders, transparency and
accuracy. Arguments are in positional order. `GET /v1/ops` gives this page as JSON, with any
[site filters](site-filters.md). Each picture on the right is prismd's result for the one on its
left.\
"""

# The operations that need something other than the plain scene to show their effect.
STARTING_PICTURES = {
    "median": "speckled",
    "bilateral": "grainy",
    "denoise": "grainy",
    "guided": "grainy",
    "deconvolve": "blurred",
    "tophat": "specks",
    "blackhat": "scan",
    "binarize": "scan",
    "deskew": "scan",
    "perspective": "slanted",
    "combine": "vignetted",
    "levels": "faded",
    "equalize": "faded",
    "autocontrast": "faded",
    "clahe": "faded",
    "trim": "framed",
    "flatten": "cutout",
}


def example_query(operation: Description) -> str:
    """The second image lies in the source-root of this folder's settings."""
    second = "&with.flat=local:///flat.png" if operation["name"] == "combine" else ""
    return f"op={operation['example']}{second}"


def before_path(name: str) -> str:
    return f"pictures/before/{STARTING_PICTURES.get(name, 'scene')}.png"


def after_path(name: str) -> str:
    return f"pictures/after/{name}.png"


def default_of(argument: Description) -> str:
    default = argument.get("default", "required" if argument["required"] else "none")
    return default if isinstance(default, str) else json.dumps(default)


def takes_of(argument: Description) -> str:
    # The daemon lists its own watermarks, which here are only the manual's.
    if argument["name"] == "image":
        return "the name of a watermark or a second image"
    return str(argument["takes"])


def table(arguments: list[Description]) -> str:
    rows = [f"| `{argument['name']}` | {takes_of(argument)} | {default_of(argument)} "
            f"| {argument['summary']} |" for argument in arguments]
    return "\n".join(["| Name | Takes | Default | Meaning |", "|---|---|---|---|", *rows])


def wrap(text: str) -> str:
    return textwrap.fill(text, 100, break_on_hyphens=False, break_long_words=False)


def section(operation: Description) -> list[str]:
    name, example = operation["name"], operation["example"]
    pictures = f"![Before]({before_path(name)}) ![After {name}]({after_path(name)})"
    blocks = [f"## {name}", f"{operation['summary']}.", pictures, f"`op={example}`"]
    if operation["args"]:
        blocks.append(table(operation["args"]))
    return blocks + [wrap(text) for text in operation.get("details", "").split("\n\n") if text]


def page(listing: Description) -> str:
    names = ", ".join(f"[{each['name']}](#{each['name']})" for each in listing["ops"])
    blocks = [INTRODUCTION, wrap(f"{names}, and the [output keys](#output-keys).")]
    for operation in listing["ops"]:
        blocks += section(operation)
    return "\n\n".join([*blocks, "## Output keys", table(listing["output"])]) + "\n"
