"""The time-series source-claim array (SRTD, equation 4), and the blocks that solvers read.

`tsc[i, j, k]` is the credibility of source `i`'s `k`-th report on claim `j`. It is a Dask array of
`sparse.COO` chunks, chunked by source, so its cost follows the reports and not its shape.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Protocol
from uuid import uuid4

import dask
import dask.array
import numpy as np
import sparse
from dask.delayed import Delayed

from ..data.arrays import Array, Floats, Ints
from ..data.grouping import group_order

if TYPE_CHECKING:
    import xarray

# A distributed round costs about 27 ms however small its blocks are.
REPORTS_PER_BLOCK = 250_000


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
    order = np.flatnonzero(credibility)
    order = order[group_order(claim[order], claims)]
    order = order[group_order(source[order], sources)]
    source, claim, credibility = source[order], claim[order], credibility[order]

    position = np.arange(len(order), dtype=np.int32)
    opens_pair = np.ones(len(order), np.bool_)
    opens_pair[1:] = (source[1:] != source[:-1]) | (claim[1:] != claim[:-1])
    number = position - np.maximum.accumulate(position * opens_pair)
    depth = int(number.max(initial=0)) + 1

    # As in the paper, blocks start with like numbers of sources; the controller evens their work.
    blocks = max(1, min(blocks or -(-len(order) // REPORTS_PER_BLOCK), sources))
    edges = np.linspace(0, sources, blocks + 1).astype(np.int64)
    starts = np.searchsorted(source, edges)
    chunks = []
    for (low, high), (start, end) in zip(pairwise(edges.tolist()), pairwise(starts), strict=True):
        rows = slice(start, end)
        chunk = sparse.COO(
            np.stack([source[rows] - low, claim[rows], number[rows]], dtype=np.int64),
            credibility[rows].astype(np.float64),
            shape=(high - low, claims, depth),
            sorted=True,
            has_duplicates=False,
        )
        chunks.append(chunk)
    return _assemble(chunks)


def _assemble(chunks: list[sparse.COO]) -> dask.array.Array:
    # Built from a plain graph: concatenating would have `sparse` compile its own operations.
    name = f"tsc-{uuid4().hex}"
    graph = {(name, index, 0, 0): chunk for index, chunk in enumerate(chunks)}
    _, claims, depth = chunks[0].shape
    sizes = (tuple(chunk.shape[0] for chunk in chunks), (claims,), (depth,))
    nothing = np.empty((3, 0), np.int64), np.empty(0)
    meta = sparse.COO(*nothing, shape=(0, 0, 0), sorted=True, has_duplicates=False)
    return dask.array.Array(graph, name, sizes, meta=meta)


def labelled(tsc: dask.array.Array, sources: Array, claims: Array) -> "xarray.DataArray":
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

    def finish(self, _: None) -> tuple["SourceBlock", Floats]:
        """The last step of a fit."""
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


Step = Callable[[SourceBlock, Any], tuple[SourceBlock, Any]]


class Blocks(Protocol):
    """Source blocks, wherever they are kept."""

    def step(self, function: Step, shared: Any) -> list[Any]:
        """Replace each block by the function's first result, and give the second ones in order."""


Hold = Callable[[Sequence[Delayed]], Blocks]


class BlocksInMemory:
    """Blocks kept by the caller, for a fit outside any pipeline."""

    def __init__(self, blocks: Sequence[Delayed]) -> None:
        self._blocks = dask.compute(*blocks, scheduler="synchronous")

    def step(self, function: Step, shared: Any) -> list[Any]:
        self._blocks, partials = zip(*(function(b, shared) for b in self._blocks), strict=True)
        return list(partials)


def source_blocks(tsc: dask.array.Array, prior: float | Floats) -> list[Delayed]:
    """One delayed `SourceBlock` for each of the TSC's chunks."""
    priors = np.broadcast_to(prior, tsc.shape[0]).astype(np.float64)
    parts = np.split(priors, np.cumsum(tsc.chunks[0])[:-1])
    chunks = tsc.to_delayed(optimize_graph=False).ravel()
    block = dask.delayed(SourceBlock.of, name="source-block")
    return [block(chunk, part) for chunk, part in zip(chunks, parts, strict=True)]


def fixed_point_scale(blocks: Blocks) -> float:
    """The finest power of two at which the sum of all reports still fits in 64 bits.

    Partial sums are integers at this scale, so no cut into blocks can change an answer.
    """
    return 2.0 ** (60 - sum(blocks.step(_work, None)).bit_length())


def _work(block: SourceBlock, _: None) -> tuple[SourceBlock, int]:
    return block, block.work
