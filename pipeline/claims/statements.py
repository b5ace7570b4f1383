"""Which post states each claim."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...data.arrays import Floats, Ints
from ...data.grouping import best_in_group, factorize, lookup
from ...scoring.claims.wording import flaws
from ...scoring.classifiers.lexicon import Group, words_in
from ..posts.batches import StoredBatch
from ..posts.corpus import Corpus, Each
from .topics import Topics

_SHORTLIST = 24  # texts of a claim whose wording is looked at
# Under a negative statement, the posts that deny a rumour would count as its support.
_NEGATION = rf"(?i)\b({'|'.join(words_in(Group.NEGATION))})\b".replace("'", r"\pP")
_NEGATIVE = 0.5


def statements(
    corpus: Corpus,
    claim: Ints,
    topics: Topics,
    family: Ints,
    claims: int,
    batches: Sequence[StoredBatch],
    each: Each,
) -> Ints:
    """For each claim, its most typical post that plainly asserts it; -1 if it has no post."""
    texts = corpus.texts
    plain = 0.6 * texts["worth"] - 0.3 * texts["uncertainty"] - texts["correction"]
    plain -= 0.5 * (texts["foreign"] > 0.5)  # stance is judged against the statement, in English
    most_typical = lookup(topics.similarity, best_in_group(claim, topics.similarity, claims)[:, 0])
    typical = topics.similarity / np.maximum(lookup(most_typical, claim), 1e-6)
    fitness = typical + plain[corpus.text] - 0.3 * corpus.is_reply - 0.1 * corpus.is_repost
    # A post that most of the claim repeats is what the claim is about, unless it is a denial.
    repeated = np.bincount(family, minlength=len(family))[family]
    repeated *= (texts["correction"] < 0.3)[corpus.text]
    fitness += 1.5 * np.minimum(repeated / np.bincount(claim + 1)[claim + 1], 1)
    fitness -= 10 * (topics.of_post < 0)

    # Each text once in each claim, by the first of its posts that was itself clustered.
    key = (claim.astype(np.int64) << 32) + 2 * corpus.text.astype(np.int64) + (topics.of_post < 0)
    posts = factorize(key)[1]
    best = best_in_group(claim[posts], fitness[posts], claims, _SHORTLIST)
    rivals = posts[best[(best >= 0) & (best[:, 1:2] >= 0)]]
    fitness[rivals] += 100 - _flaws(texts["row"][corpus.text[rivals]], batches, each)
    return best_in_group(claim, fitness, claims)[:, 0]


def _flaws(rows: Ints, batches: Sequence[StoredBatch], each: Each) -> Floats:
    starts, found = np.cumsum([0, *(batch.texts for batch in batches)]), np.zeros(len(rows))
    order = np.argsort(rows)
    wanted = np.split(order, np.searchsorted(rows[order], starts[1:-1]))

    def read(index: int) -> None:
        local = pa.array(rows[wanted[index]] - starts[index])
        texts = batches[index].strings().texts.take(local).combine_chunks()
        negative = np.asarray(pc.match_substring_regex(texts, _NEGATION))
        found[wanted[index]] = flaws(texts) + _NEGATIVE * negative

    each(read, [index for index, places in enumerate(wanted) if len(places)])
    return found
