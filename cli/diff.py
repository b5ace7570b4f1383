"""`truthsift diff`"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from ..pipeline.result import load
from .summary import claim_line
from .terminal import printable

Change = dict[str, Any]
_HEADINGS = {"flipped": "Flipped verdicts", "value": "Changed values", "new": "New rumours"}
_COUNTED = ("new", "gone", "merged", "split")


def diff(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The earlier result folder.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The later one.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print every change, as JSON.")] = False,
) -> None:
    """List the news between two results: new rumours, flipped verdicts and changed values.

    Example:

      truthsift diff at-noon at-one --json
    """
    results = load(old), load(new)
    from ..pipeline import comparison

    changes = comparison.diff(*results)
    if as_json:
        print(json.dumps(changes, indent=2))
    elif any(changes.values()):
        print("\n".join(_lines(changes)).strip())
    else:
        print("No claim, verdict or value has changed.")


def _lines(changes: dict[str, list[Change]]) -> Iterator[str]:
    for kind, heading in _HEADINGS.items():
        if items := [item for item in changes["news"] if item["kind"] == kind]:
            yield f"\n{heading}: {len(items):,}"
            yield from map(_line, items)
    if not changes["news"]:
        yield "No news."
    counts = ", ".join(f"{len(changes[kind]):,} {kind}" for kind in _COUNTED)
    counts += f", {len(changes['flipped']):,} with another verdict"
    yield f"\nAmong claims of every size: {counts}."
    yield f"Stretches of timelines that differ: {len(changes['values']):,}. --json lists them all."


def _line(item: Change) -> str:
    if item["kind"] == "value":
        since = f"{item['time'][:16].replace('T', ' ')} UTC"
        change = f"{item['variable']}: {item['was'] or 'unknown'} -> {item['value']}"
        return f"  {printable(change)}, since {since}"
    why = f"was {item['was']}" if item["kind"] == "flipped" else item["priority_reason"]
    line = claim_line(item | {"verdict": item["status"]})
    return f"{line}\n{'':44}({printable(why or item['reason'], 88)})"
