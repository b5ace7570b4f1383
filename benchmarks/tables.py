"""`resolve` beside truthdiscovery and crowd-kit: a data frame in, truths out, the same rounds.

The peers pin old versions of our own dependencies, so they go in a folder of their own:

    pip install --no-deps --target /tmp/peers truthdiscovery crowd-kit attrs bidict
    PYTHONPATH=/tmp/peers python benchmarks/tables.py [ROWS]

Our time includes writing the result folder and reading the truths back as a data frame.
"""

import sys
from types import ModuleType

import numpy as np
import pandas as pd
from harness import best_seconds, header, row

from truthsift.pipeline import resolve

ROUNDS = 20


def answers(rows):
    """Ten answers to each object, from a thousand or so per worker, of four values."""
    random = np.random.default_rng(0)
    workers, objects = max(rows // 1000, 20), rows // 10
    thing = np.repeat(np.arange(objects), 10)
    worker = (random.integers(workers, size=objects)[thing] + np.arange(len(thing)) % 10) % workers
    right = random.random(len(thing)) < random.beta(4, 2, workers)[worker]
    value = random.integers(4, size=objects)[thing] + ~right * random.integers(1, 4, len(thing))
    columns = {"source": worker, "object": thing, "value": value % 4}
    named = {name: np.char.add(name[0], codes.astype(str)) for name, codes in columns.items()}
    return pd.DataFrame(named).sample(frac=1, random_state=0, ignore_index=True)


def truthdiscovery(algorithm):
    # Its drawing module needs Cairo, and takes no part in the work.
    sys.modules["truthdiscovery.graphs"] = ModuleType("graphs")
    import truthdiscovery as peer

    def fit(frame):
        data = peer.Dataset(zip(*(frame[name].tolist() for name in frame), strict=True))
        result = getattr(peer, algorithm)(iterator=peer.FixedIterator(ROUNDS)).run(data)
        assert result.iterations == ROUNDS
        return pd.Series({name: max(got, key=got.get) for name, got in result.belief.items()})

    return fit


def crowd_kit():
    from crowdkit.aggregation import DawidSkene

    def fit(frame):
        model = DawidSkene(n_iter=ROUNDS, tol=-np.inf)
        labels = model.fit_predict(frame.set_axis(["worker", "task", "label"], axis=1))
        assert len(model.loss_history_) == ROUNDS
        return labels

    return fit


def ours(frame, method):
    return resolve(frame, method=method, parameters={"max_iter": ROUNDS, "tol": 0}).truths


def main(rows=1_000_000):
    frame = answers(rows)
    print(f"{len(frame):,} rows, {ROUNDS} rounds\n")
    header("Method", "truthsift (s)", "Peer", "Peer (s)", "Ratio", "Same truths")
    for method, peer, fit in (
        ("sums", "truthdiscovery", truthdiscovery("Sums")),
        ("avglog", "truthdiscovery", truthdiscovery("AverageLog")),
        ("dawid-skene", "crowd-kit", crowd_kit()),
    ):
        seconds, truths = best_seconds(lambda method=method: ours(frame, method))
        theirs, labels = best_seconds(lambda fit=fit: fit(frame), repeats=1)
        same = (truths["object"].map(labels) == truths["value"]).mean()
        ratio = f"{theirs / seconds:.1f}x"
        row(method, f"{seconds:.2f}", peer, f"{theirs:.2f}", ratio, f"{same:.2%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
