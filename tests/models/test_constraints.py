"""Constrained decoding against brute force, with the constraints checked as they are declared."""

import itertools
import math
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from truthsift.data.errors import InputError
from truthsift.data.variables import Frequency, GlobalPath, Order, Plugin, SpatialTemporal
from truthsift.models.dynamic.chain import Chains
from truthsift.models.dynamic.layout import lay_out
from truthsift.models.dynamic.tally import Tally
from truthsift.models.dynamic.timed import Domain, TimedReports

START, HOUR = datetime(1970, 1, 1, tzinfo=UTC), timedelta(hours=1)
STEPS, VALUES = 6, "abc"
KM_PER_DEGREE = 6371 * math.pi / 180
KINDS = ["order", "path", "frequency", "travel", "plugin"]
COMBINATIONS = [c for size in range(1, 6) for c in itertools.combinations(KINDS, size)]


def draw(kind, rng):
    if kind == "order":
        return Order(direction=str(rng.choice(["up", "down"])))
    if kind == "path":
        first = START + int(rng.integers(STEPS)) * HOUR - HOUR / 2 * int(rng.integers(2))
        forbid = rng.choice(list(VALUES), rng.integers(1, 3), replace=False).tolist()
        return GlobalPath(forbid=forbid, start=first, end=first + int(rng.integers(1, 3)) * HOUR)
    if kind == "frequency":
        return Frequency(changes=int(rng.integers(1, 4)), within=f"{rng.integers(2, 7)}h")
    if kind == "travel":
        return SpatialTemporal(km=rng.uniform(20, 120), softness=40)
    table = {pair: rng.choice([0, 0.3, 0.5, 0.7, 1]) for pair in itertools.permutations(VALUES, 2)}
    return Plugin(function=lambda before, after: table[before, after])


def obeys(rule, path, hours, east):
    steps = list(itertools.pairwise(path))
    if isinstance(rule, Order):
        return list(path) == sorted(path, reverse=rule.direction == "down")
    if isinstance(rule, GlobalPath):
        return not any(
            value in rule.forbid and rule.start <= START + hour * HOUR < rule.end
            for value, hour in zip(path, hours, strict=False)
        )
    if isinstance(rule, Frequency):
        changes = [hours[t] for t, (a, b) in enumerate(steps, 1) if a != b]
        within = int(rule.within[:-1])
        return all(sum(t <= u < t + within for u in changes) <= rule.changes for t in changes)
    built_up = 0
    for t, (a, b) in enumerate(steps, 1):
        if a == b:
            hardness = 0
        elif isinstance(rule, Plugin):
            hardness = rule.function(a, b)
        else:
            km = abs(east[a] - east[b]) * KM_PER_DEGREE
            hardness = 1 / (1 + math.exp(-(km - rule.km) / rule.softness))
        built_up = hardness and hardness + built_up * (hours[t] == hours[t - 1] + 1)
        if built_up >= 1:
            return False
    return True


def block_of(rules, east, hours):
    places = [(0.0, east[value]) for value in VALUES]
    domain = Domain(name="x", labels=VALUES, closed=True, constraints=rules, coordinates=places)
    none = np.zeros(len(hours))
    reports = TimedReports(variable=none, interval=hours, value=none, weight=none + 1, source=none)
    return lay_out(reports, Tally.of(reports, {}), {0: domain}, as_in_paper=False)[0]


@pytest.mark.parametrize("kinds", COMBINATIONS, ids="+".join)
def test_decoding_equals_brute_force(kinds, monkeypatch):
    rng, bound = np.random.default_rng(COMBINATIONS.index(kinds)), 0
    for trial in range(10):
        rules = [draw(kind, rng) for kind in kinds for _ in range(1 + (trial % 3 == 2))]
        east = dict(zip(VALUES, rng.uniform(0, 1.5, 3), strict=True))
        gaps = rng.integers(1, 3, STEPS) if {"path", "frequency"}.isdisjoint(kinds) else 1
        hours = np.cumsum(np.ones(STEPS, int) * gaps).tolist()
        block = block_of(rules, east, hours)
        names = [None, *(VALUES[code] for code in block.values[0, 1:])]
        start, (emission, entry) = rng.normal(size=4), rng.normal(size=(2, STEPS, 4)) * 2
        # The paper's chains weigh each move; the default's may stay at no cost.
        moves, stay = (rng.normal(size=(4, 4)), -np.inf) if trial % 2 else (np.zeros((4, 4)), 0.0)
        given = moves[None].copy() if trial % 2 else np.empty((1, 0, 0))
        known = np.ones(block.shape, bool)
        chains = Chains(
            block.lengths,
            start[None],
            emission[None].copy(),
            entry[None],
            given,
            known,
            stay,
            False,
        )
        chains = block.constrain(chains, discount=False)

        scores, best = {(): 0.0}, []
        for t in range(STEPS):
            grown = {}
            for (path, score), j in itertools.product(scores.items(), (1, 2, 3)):
                step = moves[path[-1], j] + entry[t, j] if t else start[j]
                step = max(step, stay) if t and path[-1] == j else step
                if all(obeys(rule, [names[s] for s in (*path, j)], hours, east) for rule in rules):
                    grown[*path, j] = score + step + emission[t, j]
            scores = grown
            best.append(max(scores, key=scores.get, default=(0,)))
        bound += len(scores) < 3**STEPS
        assert block.decode(chains, hindsight=False)[0].tolist() == [path[-1] for path in best]
        for width in (1, 32):  # a first search that drops paths, and one that need not
            monkeypatch.setattr("truthsift.models.dynamic.decoding._FEW_PATHS", width)
            if scores:
                assert tuple(block.decode(chains, hindsight=True)[0]) == best[-1]
                continue
            with pytest.raises(InputError, match=f"'x'.* in interval {hours[best.index((0,))]} "):
                block.decode(chains, hindsight=True)
    assert bound >= 5


def test_the_path_that_the_papers_pruning_would_lose():
    # The best way into b has used up its hardness, so only the second best can go on to c.
    block = block_of([Plugin(function=lambda a, b: 0.6)], dict.fromkeys(VALUES, 0), [0, 1, 2])
    emission = np.array([[[0, 1, 0, -9], [0, -9, 0, -9], [0, -9, -9, 0]]], float)
    zeros, known = np.zeros(block.shape), np.ones(block.shape, bool)
    chains = Chains(
        block.lengths, zeros[:, 0], emission, zeros, np.empty((1, 0, 0)), known, 0.0, False
    )
    path = block.decode(block.constrain(chains, discount=False), hindsight=True)
    assert block.codes(path).tolist() == [[1, 1, 2]]
