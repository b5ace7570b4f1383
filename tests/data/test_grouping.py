from itertools import permutations

import numpy as np
import pyarrow as pa

from truthsift.data.grouping import best_in_group, factorize, group_order, positions
from truthsift.data.hashing import hash_strings
from truthsift.data.identity import id_order

KEYS = np.random.default_rng(0).integers(-40, 40, 1000)


def test_factorize_numbers_by_first_appearance():
    seen = list(dict.fromkeys(KEYS.tolist()))
    codes, first = factorize(KEYS)
    assert codes.tolist() == [seen.index(key) for key in KEYS]
    assert first.tolist() == [KEYS.tolist().index(key) for key in seen]


def test_positions():
    assert positions(np.array([7, 3, 9]), np.array([3, 7, 3])).tolist() == [1, 0, -1]
    for keys, among in permutations([KEYS, KEYS[:0], KEYS[:60], KEYS[60:70]], 2):
        expected = [list(among).index(key) if key in among else -1 for key in keys]
        assert positions(keys, among).tolist() == expected


def test_group_order_is_a_stable_sort():
    assert group_order(KEYS + 40, 80).tolist() == np.argsort(KEYS, kind="stable").tolist()


def test_best_in_group_breaks_ties_by_position():
    best = best_in_group(np.array([0, 0, -1, 0, 2]), np.array([1.0, 5, 9, 5, 0]), 3, keep=2)
    assert best.tolist() == [[1, 3], [-1, -1], [4, -1]]


def test_hashes_are_distinct_and_ignore_layout():
    strings = pa.array([str(n) for n in range(200_000)] + ["\0" * n for n in range(1, 20)])
    hashes = hash_strings(strings)
    assert len(np.unique(hashes)) == len(strings)
    pieces = pa.chunked_array([strings.slice(5, 10), strings.slice(15, 5)])
    assert hash_strings(pieces).tolist() == hashes[5:20].tolist()
    assert hash_strings(strings.slice(5, 3)).tolist() == hashes[5:8].tolist()


def test_ids_sort_by_their_number():
    for ids in (["p9", "p10", "p552792358073683968"], ["a", "ab", "b"]):
        assert np.all(np.diff(id_order(pa.chunked_array([ids])).astype(float)) > 0)
