"""`truthsift diff`"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from ..pipeline.result import load
from .summary import claim_line
from .terminal import printable

_SHOWN = 10
_HEADINGS = {
    "flipped": "Flipped verdicts",
    "values": "Changed values",
    "new": "New claims",
    "merged": "Merged claims",
    "split": "Split claims",
    "gone": "Claims that are gone",
}


def diff(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The earlier result folder.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The later one.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print every change, as JSON.")] = False,
) -> None:
    """List new, merged and split claims, flipped verdicts and changed values.

    Example:

      truthsift diff at-noon at-one --json
    """
    results = load(old), load(new)
    from ..pipeline import comparison

    changes = comparison.diff(*results)
    if as_json:
        print(json.dumps(changes, indent=2))
    else:
        print("\n".join(_lines(changes)).strip() or "No claim, verdict or value has changed.")


def _lines(changes: dict[str, list[dict[str, Any]]]) -> Iterator[str]:
    for kind, heading in _HEADINGS.items():
        if count := len(changes[kind]):
            yield f"\n{heading}: {count:,}" + f" (the first {_SHOWN})" * (count > _SHOWN)
        for change in changes[kind][:_SHOWN]:
            if kind == "values":
                yield "  " + printable(
                    "{variable}: {old} -> {new}, {from} to {to}".format(**change)
                )
            elif kind in ("new", "gone"):
                yield claim_line(change)
            else:
                for side, word in (("old", "was"), ("new", "now")):
                    claims = change[side] if isinstance(change[side], list) else [change[side]]
                    yield from (f"  {word}{claim_line(claim)}" for claim in claims[:_SHOWN])
