"""A round of SRTD on 10 million reports, beside the same equations in plain NumPy.

python benchmarks/srtd_round.py
"""

from functools import partial

import numpy as np
from harness import best_seconds, header, row

from truthsift.deploy.runner import Runner
from truthsift.models import SRTD, build_tsc

REPORTS, SOURCES, CLAIMS, ROUNDS = 10_000_000, 8_000_000, 100_000, 10


def in_numpy(source, claim, credibility):
    """Sorts once, and returns a function that runs some rounds."""
    order = np.lexsort((claim, source))
    source, claim, credibility = source[order], claim[order], credibility[order]
    last = np.flatnonzero(np.append((np.diff(source) != 0) | (np.diff(claim) != 0), True))
    pair = np.searchsorted(last, np.arange(len(source)))
    age, size = last[pair] - np.arange(len(source)) + 1, np.abs(credibility)
    who, what, sign = source[last], claim[last], np.sign(credibility[last])

    def fit(rounds):
        reliability, truth = np.full(SOURCES, 0.5), np.full(CLAIMS, 0.5)
        contribution = np.bincount(pair, size * reliability[source] ** age)
        for _ in range(rounds):
            right = np.bincount(
                who, contribution * np.where(sign > 0, truth[what], 1 - truth[what]), SOURCES
            )
            weight = np.bincount(who, contribution, SOURCES)
            np.divide(right, weight, out=reliability, where=weight > 0)
            contribution = np.bincount(pair, size * reliability[source] ** age)
            truth = 0.5 + 0.5 * np.tanh(np.bincount(what, sign * contribution, CLAIMS) / 2)
        return truth

    return fit


def per_round(fit):
    """Set-up cancels out of the difference between a long fit and a short one."""
    (short, _), (long, truth) = (best_seconds(partial(fit, n), 2) for n in (1, 1 + ROUNDS))
    return (long - short) / ROUNDS, truth


def in_truthsift(tsc, runner, rounds):
    return SRTD(max_iter=rounds, tol=0).fit(tsc, partial(runner.hold, "rounds")).claim_scores_


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    source = np.concatenate(
        [np.arange(SOURCES), rng.integers(0, SOURCES // 10, REPORTS - SOURCES) * 10]
    )
    reports = source, (CLAIMS * rng.random(REPORTS) ** 3).astype(int), rng.uniform(-0.4, 1, REPORTS)
    theirs, expected = per_round(in_numpy(*reports))
    tsc = build_tsc(*reports, shape=(SOURCES, CLAIMS))
    header("Threads", "truthsift, s", "NumPy, s", "Ratio", "Largest difference")
    for threads in (1, 2):
        ours, truth = per_round(partial(in_truthsift, tsc, Runner(threads)))
        row(
            threads,
            f"{ours:.3f}",
            f"{theirs:.3f}",
            f"{theirs / ours:.1f}x",
            f"{np.abs(truth - expected).max():.0e}",
        )
