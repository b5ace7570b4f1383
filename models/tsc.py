"""The time-series source-claim array (SRTD, equation 4), and the blocks that solvers read.

`tsc[i, j, k]` is the credibility of source `i`'s `k`-th report on claim `j`. It is a Dask array of
`sparse.COO` chunks, chunked by source, so its cost follows the reports and not its shape.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol, cast
from uuid import uuid4

import dask
import dask.array
import numpy as np
import sparse
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Alias

from ..data.arrays import Array, Floats, Ints
from ..data.errors import InputError
from ..data.grouping import factorize_pairs, group_order

if TYPE_CHECKING:
    import xarray

# A distributed round costs about 27 ms however small its blocks are.
REPORTS_PER_BLOCK = 250_000
Prior = float | Floats | dask.array.Array  # of every source, or of each


def build_tsc(
    source: Ints,
    claim: Ints,
    credibility: Floats,
    shape: tuple[int, int] | None = None,
    blocks: int | None = None,
) -> dask.array.Array:
    """The TSC of reports given in time order. `shape` is the number of sources and of claims.

    Reports that score zero are left out, or a question would erase an earlier denial.
    """
    sources, claims = shape or (int(source.max(initial=-1)) + 1, int(claim.max(initial=-1)) + 1)
    rows = np.flatnonzero(credibility)
    depth = most_reports(source[rows], claim[rows])
    # As in the paper, blocks start with like numbers of sources; the controller evens their work.
    blocks = max(1, min(blocks or -(-len(rows) // REPORTS_PER_BLOCK), sources))
    edges = np.linspace(0, sources, blocks + 1).astype(np.int64)
    block, sizes = np.searchsorted(edges[1:-1], source[rows], "right"), np.diff(edges).tolist()
    ends = np.cumsum(np.bincount(block, minlength=blocks))
    parts = zip(np.split(rows[group_order(block, blocks)], ends[:-1]), edges, sizes, strict=False)
    made = (
        partial(tsc_chunk, source[at] - low, claim[at], credibility[at], (size, claims, depth))
        for at, low, size in parts
    )
    return tsc_of([dask.delayed(chunk)() for chunk in made], sizes, claims, depth)


def most_reports(source: Ints, claim: Ints) -> int:
    """The length of the third axis: the most reports that one source makes on one claim."""
    return int(np.bincount(factorize_pairs(source, claim)[0]).max(initial=1))


def storage_order(source: Ints, claim: Ints) -> Ints:
    """By source, then claim, and otherwise as they stand."""
    order = group_order(claim, int(claim.max(initial=0)) + 1)
    return order[group_order(source[order], int(source.max(initial=0)) + 1)]


def tsc_chunk(
    source: Ints, claim: Ints, credibility: Floats, shape: tuple[int, int, int]
) -> sparse.COO:
    """Some sources' reports, with each source's reports on a claim in time order."""
    order = storage_order(source, claim)
    source, claim, position = source[order], claim[order], np.arange(len(order))
    opens_pair = np.ones(len(order), np.bool_)
    opens_pair[1:] = (source[1:] != source[:-1]) | (claim[1:] != claim[:-1])
    number = position - np.maximum.accumulate(position * opens_pair)
    coordinates = np.stack([source, claim, number], dtype=np.int64)
    data = credibility[order].astype(np.float64)
    return sparse.COO(coordinates, data, shape=shape, sorted=True, has_duplicates=False)


def tsc_of(
    chunks: Sequence[Delayed], sources: Sequence[int], claims: int, depth: int
) -> dask.array.Array:
    """The array of these chunks, each with so many `sources`. None is built until it is needed."""
    # Built from a plain layer: concatenating would have `sparse` compile its own operations.
    name = f"tsc-{uuid4().hex}"
    keys = [(name, index, 0, 0) for index in range(len(chunks))]
    layer: dict[Any, Alias] = {
        key: Alias(key, chunk.key) for key, chunk in zip(keys, chunks, strict=True)
    }
    nothing = np.empty((3, 0), np.int64), np.empty(0)
    meta = sparse.COO(*nothing, shape=(0, 0, 0), sorted=True, has_duplicates=False)
    graph = HighLevelGraph.from_collections(name, layer, cast(Any, chunks))
    return dask.array.Array(graph, name, (tuple(sources), (claims,), (depth,)), meta=meta)


def with_names(tsc: dask.array.Array, sources: Array, claims: Array) -> "xarray.DataArray":
    """The TSC with names. Reduce it with `skipna=False`, or xarray makes it dense."""
    import xarray

    return xarray.DataArray(
        tsc,
        dims=("source", "claim", "report"),
        coords={"source": sources, "claim": claims},
        name="credibility",
    )


@dataclass(frozen=True)
class SourceBlock:
    """One chunk's reports by source, claim and time, with its sources' present reliability."""

    source: Ints  # counted from the block's first
    claim: Ints
    credibility: Floats
    prior: Floats
    reliability: Floats

    @staticmethod
    def of(chunk: sparse.COO, prior: Floats) -> "SourceBlock":
        source, claim = chunk.coords[:2].astype(np.int32)
        return SourceBlock(source, claim, chunk.data, prior, prior)

    @property
    def work(self) -> int:
        return len(self.claim)

    def __sizeof__(self) -> int:
        """Dask moves results by their size."""
        return sum(array.nbytes for array in vars(self).values())

    def finish(self, _: None) -> tuple["SourceBlock", Floats]:
        """A step that only gives the reliabilities."""
        return self, self.reliability

    def split(self) -> tuple["SourceBlock", ...]:
        """Two halves of like work. A source is never divided."""
        if not self.work or self.source[0] == self.source[-1]:
            return (self,)
        middle = self.source[self.work // 2]
        sides = {
            int(side): int(np.searchsorted(self.source, side)) for side in (middle, middle + 1)
        }
        edge, cut = min(sides.items(), key=lambda side: abs(2 * side[1] - self.work))
        return self._part(slice(0, edge), slice(0, cut)), self._part(
            slice(edge, None), slice(cut, None)
        )

    def _part(self, sources: slice, reports: slice) -> "SourceBlock":
        return replace(
            self,
            source=self.source[reports] - np.int32(sources.start),
            claim=self.claim[reports],
            credibility=self.credibility[reports],
            prior=self.prior[sources],
            reliability=self.reliability[sources],
        )


BlockFunction = Callable[[SourceBlock, Any], tuple[SourceBlock, Any]]


class Blocks(Protocol):
    """Source blocks, wherever they are kept."""

    def step(self, function: BlockFunction, shared: Any) -> list[Any]:
        """Replace each block by the function's first result, and give the second ones in order."""

    def total(self, function: BlockFunction, shared: Any) -> Any:
        """The same, but give the sum of the second ones."""


Hold = Callable[[Sequence[Delayed]], Blocks]


class BlocksInMemory:
    """Blocks kept by the caller, for a fit outside any pipeline."""

    def __init__(self, blocks: Sequence[Delayed]) -> None:
        self._blocks = dask.compute(*blocks, scheduler="synchronous")

    def step(self, function: BlockFunction, shared: Any) -> list[Any]:
        self._blocks, partials = zip(*(function(b, shared) for b in self._blocks), strict=True)
        return list(partials)

    def total(self, function: BlockFunction, shared: Any) -> Any:
        return sum(self.step(function, shared))


def source_blocks(tsc: dask.array.Array, prior: Prior) -> list[Delayed]:
    """One delayed `SourceBlock` for each of the TSC's chunks."""
    if tsc.numblocks[1:] != (1, 1):
        raise InputError("the TSC must be chunked by source alone")
    parts: Any
    if isinstance(prior, dask.array.Array):
        parts = prior.rechunk(tsc.chunks[:1]).to_delayed(optimize_graph=False)
    else:
        priors = np.broadcast_to(prior, tsc.shape[0]).astype(np.float64)
        parts = np.split(priors, np.cumsum(tsc.chunks[0])[:-1])
    chunks = tsc.to_delayed(optimize_graph=False).ravel()
    block = dask.delayed(SourceBlock.of, name="source-block")
    return [block(chunk, part) for chunk, part in zip(chunks, parts, strict=True)]


def fixed_point_scale(blocks: Blocks) -> float:
    """The finest power of two at which the sum of all reports still fits in 64 bits.

    Partial sums are integers at this scale, so no cut into blocks can change an answer.
    """
    return 2.0 ** (60 - blocks.total(_work, None).bit_length())


def _work(block: SourceBlock, _: None) -> tuple[SourceBlock, int]:
    return block, block.work
