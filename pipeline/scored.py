"""The event once each post is on its claim and scored: what timelines and verdicts start from."""

from dataclasses import dataclass

import pyarrow as pa
from dask.bag import Bag
from dask.delayed import Delayed

from .cache import Cache
from .claims.assignment import Claims
from .close_reading.listening import CloseReading
from .flow import Flow
from .posts.sources import Sources


@dataclass(frozen=True)
class Scored:
    """The bags and delayed values are on the workers. All else grows only with the claims."""

    flow: Flow
    records: Bag
    posts: Bag  # of `SCORED`
    texts: Bag
    sources: Sources
    claims: Claims
    statements: Delayed  # of `STATEMENTS`
    stated: pa.Table  # the same, here
    tallies: pa.Table  # of `TALLIES`
    dated: int  # how many posts have a time
    given: frozenset[str]  # the columns that the input has
    close: CloseReading
    memos: Cache | None  # where tasks may keep their results for the next run
