"""The pipeline that one would write with Dask and NLTK, in its fastest form.

A bag of dicts, NLTK's tweet tokenizer, VADER and six keywords, then one pass of Jaccard clustering
over an inverted index. It has no hedge classifier, truth step or output. It prints its time after
imports.
"""

import json
import sys
import time
from collections import defaultdict

import dask.bag
from nltk.tokenize import TweetTokenizer
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

DENIALS = ("fake", "false", "debunked", "rumor", "wrong", "not true")


def features(posts):
    tokenizer = TweetTokenizer(preserve_case=False, strip_handles=True)
    vader = SentimentIntensityAnalyzer()
    for post in posts:
        text = post["text"]
        words = {word for word in tokenizer.tokenize(text) if word.isalnum()}
        denies = vader.polarity_scores(text)["neg"] >= 0.6 or any(
            d in text.lower() for d in DENIALS
        )
        yield words, -1 if denies else 1


def cluster(sets):
    firsts, index, labels = [], defaultdict(list), []
    for words in sets:
        shared = defaultdict(int)
        for word in words:
            for claim in index[word]:
                shared[claim] += 1
        near = ((count / (len(words) + len(firsts[c]) - count), c) for c, count in shared.items())
        similarity, claim = max(near, default=(0, 0))
        if similarity < 0.5:
            claim = len(firsts)
            firsts.append(words)
            for word in words:
                index[word].append(claim)
        labels.append(claim)
    return labels


if __name__ == "__main__":
    started = time.perf_counter()
    posts = dask.bag.read_text(sys.argv[1], blocksize="4MB").map(json.loads)
    scored = posts.map_partitions(lambda part: list(features(part))).compute(scheduler="processes")
    cluster(words for words, _ in scored)
    print(time.perf_counter() - started)
