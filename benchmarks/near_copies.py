"""Near copies among 100,000 posts, tokenizing included, beside rensa's MinHash. One thread each.

pip install rensa; python benchmarks/near_copies.py REAL_POSTS.jsonl.gz...
"""

import os
import re
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import streams
from harness import best_seconds, header, row

from truthsift.data.grouping import factorize
from truthsift.data.hashing import hash_strings
from truthsift.scoring.evidence.copies import first_near_copy
from truthsift.scoring.text.content import word_sets
from truthsift.scoring.text.tokens import tokenize

NOT_WORDS, WORD = re.compile(r"^rt @\S+|https?://\S+|@\w+"), re.compile(r"\w+(?:'\w+)?")


def ours(texts):
    text, first = factorize(hash_strings(texts))
    sets, hashes = word_sets(tokenize(texts.take(first)))
    frequency = np.bincount(sets.entries >> 1, minlength=len(hashes))
    sets = sets.take(np.arange(len(sets)), np.argsort(np.argsort(frequency)))
    near = first_near_copy(sets, np.count_nonzero(frequency < 2)) >= 0
    return near[text] | ((first[text] != np.arange(len(text))) & (sets.sizes > 0)[text])


def minhash(texts):
    from rensa import RMinHashDeduplicator

    sets = [list(set(WORD.findall(NOT_WORDS.sub(" ", text.lower())))) for text in texts]
    seen = RMinHashDeduplicator(threshold=0.9, num_perm=128, use_lsh=True)
    is_new = seen.add_pairs([(str(number), words) for number, words in enumerate(sets)])
    return ~np.array(is_new) & np.array(list(map(bool, sets)))


if __name__ == "__main__":
    os.environ["RAYON_NUM_THREADS"] = "1"
    real = streams.real_posts(map(Path, sys.argv[1:]))
    header("Posts", "truthsift, s", "rensa, s", "Ratio", "Share of our copies that rensa finds")
    for name, posts in {
        "Real": real[:100_000],
        "80% reposts": streams.reposts(real, 100_000),
    }.items():
        texts = [post["text"] for post in posts]
        column = pa.array(texts)
        (mine, exact), (theirs, found) = (
            best_seconds(lambda column=column: ours(column)),
            best_seconds(lambda texts=texts: minhash(texts)),
        )
        row(
            name,
            f"{mine:.3f}",
            f"{theirs:.3f}",
            f"{theirs / mine:.1f}x",
            f"{found[exact].mean():.3f}",
        )
