"""CA-DTD as published: Zhang, Wang and Zhang, "Constraint-Aware Dynamic Truth Discovery in Big
Data Social Media Sensing", IEEE Big Data 2017. docs/timelines.md lists where it had to be read
with care.

>>> from .timed import TimedReports
>>> value = np.array([2, 2, 2, 9, 2, 3, 3, 3, 3, 3])
>>> same, hours = np.zeros(10), np.arange(10)
>>> reports = TimedReports(variable=same, interval=hours, value=value, weight=same + 1, source=same)
>>> CADTD().fit(reports).timelines_.value.tolist()
[2, 2, 2, 2, 2, 3, 3, 3, 3, 3]
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...data.arrays import Bools, Floats
from ...data.grouping import best_in_group
from ..facts import pair_codes
from ..rounds import iterate
from .block import VariableBlock
from .cadtd_base import BlockTasks, DynamicModel, Fusion, Hindsight
from .chain import Chains
from .estimates import BlockEstimates, decoded
from .hmm import HMM, MISSING, baum_welch
from .tally import Tally, TrackRecord

_STAY, _OWN_SYMBOL = 0.9, 0.7  # where Baum-Welch starts, and what its prior pulls toward
_PRIOR_WEIGHT = 20.0  # intervals' worth, for each state
_SMOOTHING = 5.0  # variables' worth of a source's overall record, in each interval's weight


@dataclass(kw_only=True)
class CADTD(DynamicModel):
    """Each interval's winning value is the symbol that a categorical HMM observes."""

    _as_in_paper = True

    def _fusion(self, tally: Tally) -> Fusion:
        return _Opinions(tally).fuse

    def _in_hindsight(self, tasks: BlockTasks, fuse: Fusion) -> Hindsight:
        evidence, start = fuse(None, True)
        observed, readings = evidence, tasks.each(_train_and_decode, evidence)

        def step(_: Floats) -> Floats:
            nonlocal evidence, observed, readings
            if not np.array_equal(evidence, observed):
                observed, readings = evidence, tasks.each(_train_and_decode, evidence)
            evidence, weights = fuse(tasks.gather(map(_on_path, tasks.blocks, readings)), True)
            return weights

        authority, convergence = iterate(step, start, max_iter=self.max_iter, tol=self.tol)
        return Hindsight(readings, observed, authority, convergence)


class _Opinions:
    """Equations 10 and 11. The crowd is one voice, and each complementary source another."""

    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        crowd = tally.by_cell(np.where(tally.complementary, 0.0, tally.weight))
        self._delta = crowd / np.maximum(tally.by_moment(np.abs(crowd)), 1e-300)
        # A turn is one voice on one variable in one interval.
        voice = np.where(tally.complementary, tally.source + 1, 0)
        self._turn, voice, moment = pair_codes(voice, tally.moment[tally.cell])
        self._claims = (tally.weight > 0) & (tally.complementary | self._winners(crowd)[tally.cell])
        self._records = TrackRecord(voice, tally.interval[moment], np.ones(len(voice)))
        self._sitting = pair_codes(voice, tally.interval[moment])[0]

    def fuse(self, belief: Floats | None, hindsight: bool) -> tuple[Floats, Floats]:
        tally, turns = self._tally, np.ones(len(self._sitting))
        weight: Floats = 0.5 * turns
        if belief is not None:
            agrees = np.bincount(self._turn, self._claims & (belief[tally.cell] > 0.5)) > 0
            weight = self._records.share(1.0 * agrees, 0.5, 2, hindsight=hindsight)
            if hindsight:
                here, of = (np.bincount(self._sitting, n)[self._sitting] for n in (agrees, turns))
                weight = (here + _SMOOTHING * weight) / (of + _SMOOTHING)
        authority = weight[self._turn]
        opinion = np.zeros(len(tally.value))
        opinion[tally.cell[~tally.complementary]] = authority[~tally.complementary]
        opinion *= self._delta
        opinion += tally.by_cell(authority * (tally.complementary & self._claims))
        return self._winners(opinion).astype(float), authority

    def _winners(self, scores: Floats) -> Bools:
        """Each interval's highest value, or all that tie for it."""
        best = best_in_group(self._tally.moment, scores, len(self._tally.interval))[:, 0]
        return (scores == scores[best][self._tally.moment]) & (scores > 0)


def _on_path(block: VariableBlock, reading: BlockEstimates) -> Floats:
    """A tie confirms nobody, or the next round would take it for a win."""
    on_path = (reading.value[:, :, None] == block.values[:, None, :]) & ~reading.tied[:, :, None]
    return on_path.ravel()[block.places].astype(float)


@lru_cache(maxsize=32)
def _first_model(states: int) -> tuple[HMM, HMM]:
    def diagonal(share: float) -> Floats:
        rest = (1 - share) / max(states - 1, 1)
        return np.where(np.eye(states, dtype=bool), share if states > 1 else 1.0, rest)

    model = HMM(np.full(states, 1 / states), diagonal(_STAY), diagonal(_OWN_SYMBOL))
    return model, HMM(*(_PRIOR_WEIGHT * part for part in model))


def _train_and_decode(block: VariableBlock, evidence: Floats) -> BlockEstimates:
    variables, _, states = block.shape
    observed = block.spread(evidence)
    symbols = np.where(observed.sum(2) == 1, observed.argmax(2) - 1, MISSING)
    start, moves = (
        np.full((variables, states), -np.inf),
        np.full((variables, states, states), -np.inf),
    )
    emission = np.zeros(block.shape)
    for row in np.flatnonzero(block.sizes > 1).tolist():
        seen, own = symbols[row, : block.lengths[row]], slice(1, block.sizes[row])
        model, prior = _first_model(own.stop - 1)
        trained, _ = baum_welch(model, seen, prior=prior)
        chain = trained.chains(seen)
        start[row, own], moves[row, own, own] = chain.start[0], chain.moves[0]
        emission[row, : len(seen), own] = chain.emission[0]
        # A tie teaches the model nothing, but it still rules out the values that lost.
        ties = np.flatnonzero(observed[row].sum(1) > 1)
        emission[row, ties, own] = np.log(observed[row, ties, own] @ trained.emission.T)
    entry, known = np.zeros(block.shape), np.ones(block.shape, bool)
    chains = Chains(block.lengths, start, emission, entry, moves, known, -np.inf, False)
    return decoded(block, block.constrain(chains, discount=False), hindsight=True)
