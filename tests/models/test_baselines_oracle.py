"""The static baselines against numbers from truthdiscovery and crowd-kit."""

import csv
import json

import numpy as np
import pytest
from scipy.special import expit

from truthsift.models.observations import Observations
from truthsift.models.registry import create

METHODS = {
    "sums": ("sums", {}),
    "average_log": ("avglog", {}),
    "investment": ("investment", {}),
    "pooled_investment": ("pooled-investment", {}),
    "truthfinder": ("truthfinder", {"exclusion": 0.0}),
    "truthfinder_exclusive": ("truthfinder", {}),
    "crh_soft": ("crh-soft", {}),
    "majority_vote": ("vote", {}),
    "dawid_skene": ("dawid-skene", {}),
}


@pytest.mark.parametrize("table", ["dense_binary", "multi_value", "sparse_binary"])
@pytest.mark.parametrize("reference", METHODS)
def test_scores_match_the_reference(shared, table, reference):
    with (shared / "oracle" / f"{table}.csv").open() as file:
        columns = np.array(list(csv.reader(file))[1:]).T
    (sources, source), (objects, thing), (values, value) = (
        np.unique(column, return_inverse=True) for column in columns
    )
    observations = Observations(source=source, object=thing, value=value)
    facts = observations.facts
    name, settings = METHODS[reference]
    cases = json.loads((shared / "oracle" / f"{table}.expected.json").read_text())[reference]
    assert cases
    for rounds, expected in cases.items():
        loop = {} if name == "vote" else {"max_iter": int(rounds), "tol": 0.0}
        found = create(name, **settings, **loop).fit(observations).beliefs_
        assert found.convergence.rounds == int(rounds)
        belief = [
            expected["belief"][objects[cell]][values[code]]
            for cell, code in zip(facts.cell, facts.value, strict=True)
        ]
        np.testing.assert_allclose(
            expit(found.belief) if name == "truthfinder" else found.belief,
            belief,
            rtol=1e-9,
            atol=1e-9 if name == "dawid-skene" else 1e-12,
        )
        if "trust" in expected:
            trust = [expected["trust"][each] for each in sources]
            np.testing.assert_allclose(found.trust, trust, rtol=1e-9, atol=1e-12)
