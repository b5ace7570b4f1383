"""What `pseudonymize` needs from the whole event, and what it does to the run's record."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from dask.bag import Bag

from ...data.arrays import Hashes
from ...data.pseudonyms import Pseudonyms, renamed
from ...data.redaction import COMMON_FROM, handles_in, users_as_words, without_names
from ...deploy.runner import share
from ..analyst import POST_KEYS, named_posts
from ..columns import Columns, summed, whole
from ..event import Event
from ..flow import Flow, combined, each
from ..job import settings_of
from ..posts.records import column
from ..posts.sources import LISTS

_add_users = partial(summed, keys=["handle"], totals=["users"])


def knowing_handles(pseudonyms: Pseudonyms, flow: Flow, records: Bag) -> Pseudonyms:
    """`pseudonyms`, with the event's handles, but for those that are also common words."""
    (found,) = flow.compute("handles", combined(each(list_handles, records), _add_users))
    handles = share(np.sort(Columns(found).handle))
    (used,) = flow.compute("handles", combined(each(count_users, records, handles), _add_users))
    common = Columns(used).handle[Columns(used).users >= COMMON_FROM]
    return replace(pseudonyms, handles=np.setdiff1d(Columns(found).handle, common))


def list_handles(records: pa.Table) -> pa.Table:
    handles = handles_in(*_authors_and_texts(records))
    return pa.table({"handle": handles, "users": np.zeros(len(handles), np.int64)})


def count_users(records: pa.Table, handles: Hashes) -> pa.Table:
    users = users_as_words(*_authors_and_texts(records), handles)
    return pa.table({"handle": handles[users > 0], "users": users[users > 0]})


def _authors_and_texts(records: pa.Table) -> tuple[pa.Array, pa.Array]:
    return whole(column(records, "source")), whole(records["text"])


def pseudonymized(record: dict[str, Any], event: Event, pseudonyms: Pseudonyms) -> dict[str, Any]:
    """The record without the accounts and posts that the event file names, or any file's name."""
    handles = [handle for key in LISTS for handle in getattr(event, key)]
    handles += record.get("timelines", {}).get("authority", ())
    files = {file["name"]: f"file {number}" for number, file in enumerate(record["inputs"], 1)}
    names = pseudonyms.names(handles, list(map(str, named_posts(event)))) | files
    settings = record["settings"] | {"name": record["name"], "ledger": None, "models": None}
    given = settings_of(event)
    settings |= {key: renamed(given[key], names) for key in (*LISTS, *POST_KEYS)}
    quoted = [entry.check.strip() for entry in event.matched]
    quoted += [phrase for entry in event.split for phrase in entry.words]
    names = {
        phrase: pseudonyms.phrases_hidden(phrase, "words") for phrase in quoted if phrase
    } | names
    changed = {key: renamed(record[key], names) for key in ("notes", "inputs")}
    changed["notes"] = without_names(pa.array(changed["notes"], pa.string())).to_pylist()
    if timelines := record.get("timelines"):
        authority = {names[name.lstrip("@")]: w for name, w in timelines["authority"].items()}
        changed["timelines"] = timelines | {"authority": authority}
    return record | changed | {"settings": pseudonyms.phrases_hidden(settings)}
