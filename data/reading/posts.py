"""Read posts: `check` the files, and `read` anywhere each part that `blocks.plan` makes."""

import difflib
from collections.abc import Iterator, Sequence

import pyarrow as pa

from ..errors import InputError
from ..formats.layout import conditions, plain_layout
from ..schema import KEPT_PREFIX
from .blocks import Part, blocks, decode_head, head_of
from .cells import is_empty, matches
from .decoding import DecodedBlock, decode
from .files import InputFile
from .filters import time_window
from .options import ReadOptions
from .streams import BLOCK_BYTES

_CHECKED_FILES = 32
_HOPELESS_REJECTS = 100  # at the start of a file, with nothing else


def read(part: Part) -> Iterator[DecodedBlock]:
    """A part's posts, in bounded batches."""
    return map(decode, blocks(part))


def check(files: Sequence[InputFile], options: ReadOptions) -> None:
    """Refuse at once what the heads of the files show cannot work.

    Of very many files only some are looked at. Faults in the others surface as they are read.
    """
    check_options(options)
    heads = [head_of(file, options) for file in files[:: len(files) // _CHECKED_FILES + 1]]
    heads = [head for head in heads if head[0].size < BLOCK_BYTES]  # not one huge record
    batches = [decode_head(piece, options) for piece, _ in heads]
    for batch in batches:
        if len(batch.rejects) >= _HOPELESS_REJECTS and not (
            len(batch.posts) or batch.tally.skipped
        ):
            raise InputError(_what_it_holds(batch))
    if not heads or len(heads) < len(files):
        return
    if with_posts := [batch for batch in batches if len(batch.posts)]:
        _refuse_idle_settings(with_posts, options)
    elif all(whole or b.tally.passed_over for (_, whole), b in zip(heads, batches, strict=True)):
        raise InputError(_what_it_holds(min(batches, key=lambda b: len(b.tally.passed_over))))


def check_options(options: ReadOptions) -> None:
    time_window(options)
    for layout in options.layouts:
        for pattern in (layout.omit, *(it[1] for rule in layout.when for it in conditions(rule))):
            try:
                matches(pa.array([""]), pattern or "")
            except pa.ArrowInvalid as error:
                raise InputError(f"layout {layout.name!r}: {pattern!r}: {error}") from None
    names = plain_layout().columns
    own = {
        ours: f"layout {each.name!r}:"
        for each in options.layouts
        if not (each.platform or each.skip)
        for ours in each.columns
    }
    for ours, owner in (own | dict.fromkeys(options.columns, "--column")).items():
        if ours not in names:
            near = difflib.get_close_matches(ours, names, 1)
            advice = f"did you mean {near[0]}?" if near else "ours comes first, as in text=message"
            raise InputError(f"{owner} {ours}: posts have no such column; {advice}")


def _what_it_holds(batch: DecodedBlock) -> str:
    tally = batch.tally
    if tally.passed_over:
        return f"{tally.file}: {tally.passed_over[tally.file]}"
    if len(batch.rejects):
        first = batch.rejects.slice(0, 1).to_pylist()[0]
        return f"{tally.file}: holds no usable posts; line {first['line']}: {first['reason']}"
    if tally.skipped:
        kinds = ", ".join(f"{reason} ({count:,})" for reason, count in tally.skipped.most_common(3))
        return f"{tally.file}: holds no posts, only records of this kind: {kinds}"
    return tally.notes[0] if tally.notes else f"{tally.file}: holds no posts"


def _refuse_idle_settings(heads: Sequence[DecodedBlock], options: ReadOptions) -> None:
    """A setting that would silently do nothing, or leave nothing."""
    name = heads[0].tally.file
    for ours, theirs in (options.columns | {KEPT_PREFIX + k: k for k in options.keep}).items():
        if not any(ours in head.tally.named for head in heads):
            job = "--keep" if ours.startswith(KEPT_PREFIX) else ours
            raise InputError(f"{name}: no column {theirs!r}, which was named for {job}")
    filters = {"time": options.since or options.until, "language": options.language}
    for column, setting in filters.items():
        if setting and all(is_empty(head.posts[column]) for head in heads):
            raise InputError(f"{name}: the posts have no {column} to filter by")
