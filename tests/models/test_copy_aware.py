import numpy as np
import pytest

from truthsift.models.observations import Observations
from truthsift.models.registry import create
from truthsift.models.tables.copying import independence


def table_of(seed, values, accuracies, copiers=0, fidelity=1.0, coverage=1.0, objects=200):
    """Independent sources, then copiers of one that is right four times in ten."""
    random = np.random.default_rng(seed)
    truth = random.integers(values, size=objects)

    def answers(accuracy):
        wrong = random.random(objects) > accuracy
        return (truth + wrong * random.integers(1, values, objects)) % values

    original = answers(0.4)
    copies = [
        np.where(random.random(objects) < fidelity, original, answers(0.5)) for _ in range(copiers)
    ]
    grid = np.array([*map(answers, accuracies), *copies])
    source, thing = np.nonzero(random.random(grid.shape) < coverage)
    table = Observations(source=source, object=thing, value=grid[source, thing])
    return table, truth[table.cell_object]


def accuracy(name, table, truth):
    return (create(name).fit_predict(table) == truth).mean()


@pytest.mark.parametrize(
    "shape",
    [
        {"values": 2, "copiers": 10},
        {"values": 50, "copiers": 10},
        {"values": 5, "copiers": 300},
        {"values": 5, "copiers": 10, "fidelity": 0.95},
        {"values": 5, "copiers": 10, "coverage": 0.7},
        {"values": 50, "copiers": 6, "objects": 20},
    ],
    ids=str,
)
def test_a_majority_of_copiers_does_not_win(shape):
    tables = [table_of(seed, accuracies=[0.85] * 5, **shape) for seed in range(5)]
    assert np.mean([accuracy("vote", *each) for each in tables]) < 0.6
    assert min(accuracy("copy-aware", *each) for each in tables) > 0.85


def test_copiers_share_one_voice_and_accurate_sources_keep_theirs():
    table, _ = table_of(1, 5, [0.9] * 5, copiers=8)
    facts = table.facts
    contested = facts.choices[facts.claim_cell] > 1
    own = independence(facts)
    assert own[contested & (facts.source < 5)].mean() > 0.9
    assert own[contested & (facts.source >= 5)].mean() == pytest.approx(1 / 8, abs=0.02)


@pytest.mark.parametrize("values", [2, 4, 60])
def test_without_copiers_it_is_at_least_the_vote(values):
    tables = [table_of(seed, values, np.linspace(0.45, 0.9, 9), coverage=0.5) for seed in range(5)]
    ours, vote = (np.mean([accuracy(n, *each) for each in tables]) for n in ("copy-aware", "vote"))
    assert ours >= vote


def test_one_unconfirmed_report_is_not_certain():
    lone = create("copy-aware").fit(Observations(source=[0], object=[0], value=[0]))
    assert 0.5 < lone.probabilities_[0] < 0.9


@pytest.mark.parametrize("values", [2, 500])
def test_claims_that_nobody_checks_earn_no_trust(values):
    table, _ = table_of(3, values, [0.5, 0.85, 0.85, 0.85])
    alone = np.arange(200, 5000)
    padded = Observations(
        source=np.r_[table.source, 0 * alone],
        object=np.r_[table.object, alone],
        value=np.r_[table.value, alone % values],
    )
    assert create("copy-aware").fit(padded).source_reliability_[0] == pytest.approx(0.5, abs=0.1)


def test_time_helps_where_values_last_and_does_no_harm_where_they_do_not():
    random = np.random.default_rng(2)
    truth = np.vstack([np.repeat([[1, 4]] * 5, 40, axis=1), random.integers(6, size=(5, 80))])
    when, thing, source = np.indices((80, 10, 5)).reshape(3, -1)
    right = random.random(len(when)) < 0.65
    value = np.where(right, truth[thing, when], random.integers(6, size=len(when)))
    table = Observations(source=source, object=thing, value=value, interval=when)
    alone, timed = (create(n).fit_predict(table) for n in ("copy-aware", "copy-aware-ca-dtd"))
    assert (timed != truth.ravel())[:400].sum() < (alone != truth.ravel())[:400].sum() / 3
    np.testing.assert_array_equal(timed[400:], alone[400:])
