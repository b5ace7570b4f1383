"""Labelled files to the close reader's examples, each among the texts labelled with it."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import pyarrow as pa

from ...scoring.classifiers.text_models import ASSETS
from ...scoring.reader.examples import Example
from ...scoring.reader.questions import Setting
from .examples import columns_of, public_posts, scene_lines

# What each role in a made-up scene says of the scene's claim, or which other claim it states.
_ROLES: dict[str, dict[str, Any]] = {
    "claim": {"stance": "support", "states": True, "checkable": True},
    "asserts": {"stance": "support", "states": True, "checkable": True},
    "denies": {"stance": "deny", "states": True, "checkable": True},
    "asks": {"stance": "query"},
    "mentions": {"stance": "comment"},
    "rival": {"claim": "rival", "stance": "support", "states": True, "checkable": True},
    "same story": {"claim": "other", "question": None, "states": True, "checkable": True},
    "chatter": {"stance": "comment", "story": None, "checkable": False},
    "reply asserts": {"stance": "support", "setting": Setting.REPLY},
    "reply denies": {"stance": "deny", "setting": Setting.REPLY},
    "reply asks": {"stance": "query", "setting": Setting.REPLY, "checkable": False},
    "reply": {"stance": "comment", "setting": Setting.REPLY, "checkable": False},
}
_SORTING = "event", "claim", "stance", "story", "question"
_LARGE_SCENE = 150
_OF_ONE_RUMOUR = 400  # posts of each stance, since one rumour is most of Qazvinian's set


def with_rehearsal(new: list[Example], known: list[Example]) -> list[Example]:
    """`new`, and about as many of the `known`, so that those are not forgotten.

    Small scenes are taken whole or not at all. A large one is thinned, and keeps its first text.
    """
    scenes = defaultdict(list)
    for example in known:
        scenes[example.scene].append(example)
    step, rehearsed = max(1, len(known) // len(new)), []
    for number, scene in enumerate(scenes.values()):
        rehearsed += scene[::step] if len(scene) > _LARGE_SCENE else scene * (number % step == 0)
    return new + rehearsed


def written_scenes() -> list[Example]:
    """The made-up texts: scenes around one claim each, and whole events sorted into claims."""
    scenes = [
        Example(
            row["text"], row["scene"], row["scene"], "main", None, "story", "question"
        )._replace(**_ROLES[row["role"]])
        for row in scene_lines()
    ]
    events = columns_of(ASSETS / "model-events.csv", "text", *_SORTING).to_pylist()
    return scenes + [_sorted_post(row["text"], row) for row in events]


def _sorted_post(text: str, row: dict[str, Any]) -> Example:
    return Example(
        text,
        row["event"],
        row["event"],
        row["claim"],
        row["stance"] or "comment",
        row["story"],
        row["question"],
        tuple((row.get("also") or "").split()),
        states=row["stance"] in ("support", "deny"),
        checkable=None if row["stance"] in ("query", "comment") else row["claim"] is not None,
    )


def public_scenes(data: Path) -> list[Example]:
    """The public posts that were sorted into claims, and the pairs that only the reader learns."""
    posts = public_posts(data)
    text_of = dict(zip(posts["id"].to_pylist(), posts["text"].to_pylist(), strict=True))
    rows = columns_of(ASSETS / "model-grouped.csv", "post_id", "also", *_SORTING).to_pylist()
    grouped = [_sorted_post(text_of[r["post_id"]], r) for r in rows if r["post_id"] in text_of]
    pairs = columns_of(data / "qazvinian/pairs.csv.gz", "claim", "text", "stance").to_pylist()
    kinds: dict[tuple[str, str], dict[str, dict[str, Any]]] = {}
    for row in pairs:
        kinds.setdefault((row["claim"], row["stance"]), {})[row["text"].split("http")[0]] = row
    kept = [row for kind in kinds.values() for row in list(kind.values())[:_OF_ONE_RUMOUR]]
    return grouped + paired_scenes(pa.Table.from_pylist([r | {"event": "qazvinian"} for r in kept]))


def paired_scenes(examples: pa.Table) -> list[Example]:
    """From rows of a text, its claim and its stance: each claim with its texts is a scene."""
    claims: dict[str, Example] = {}
    texts = []
    for row in examples.to_pylist():
        event, text, claim, parent = row["event"], row["text"], row["claim"], row.get("parent")
        scene, checkable = f"{event}: {claim or text}", row.get("checkable")
        if row["stance"] is None:
            if checkable is not None:
                texts.append(Example(text, event, scene, checkable=checkable))
            continue
        stated = Example(claim, event, scene, "main", "support", states=True)
        claims.setdefault(scene, stated)
        if text != claim:
            setting = Setting.REPLY if parent == claim else Setting.THREAD
            setting = Setting.ALONE if parent is None else setting
            read = Example(text, event, scene, "main", row["stance"], setting=setting)
            texts.append(read._replace(checkable=checkable))
        elif row["stance"] == "deny":  # its replies were labelled toward the rumour that it denies
            claims[scene] = stated._replace(stance="deny")
    return [*claims.values(), *texts]
