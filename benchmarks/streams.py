"""Inputs for the benchmarks, built from real posts, so that their words are not the simulator's."""

import gzip
import json
import random
from datetime import UTC, datetime, timedelta

START = datetime(2030, 1, 1, tzinfo=UTC)


def real_posts(paths):
    """Posts from gzipped JSON Lines files in the plain layout, in time order."""
    posts = [
        json.loads(line)
        for path in paths
        for line in gzip.decompress(path.read_bytes()).splitlines()
    ]
    return sorted(posts, key=lambda post: (post["time"], post["id"]))


def post(number, text, seconds=None, **fields):
    time = START + timedelta(seconds=number / 10 if seconds is None else seconds)
    return {
        "id": str(10**17 + number),
        "source": f"account{number if number % 4 else number // 4 % 9973}",
        "time": f"{time:%Y-%m-%dT%H:%M:%SZ}",
        "text": text,
        "reply_to": None,
        "repost_of": None,
        "source_verified": number % 50 == 0,
        "source_followers": number % 5000,
        "source_created": "2020-01-01T00:00:00Z",
    } | fields


def reposts(real, size, originals=0.2, text=None):
    """Some originals, and "RT" copies of them chosen by preferential attachment."""
    rng, reposted, written = random.Random(0), [], 0
    for number in range(size):
        if written <= originals * number:
            made = post(number, text(rng) if text else real[written % len(real)]["text"])
            reposted.append(made)
            written += 1
        else:
            original = rng.choice(reposted)
            reposted.append(original)
            copied = f"RT @{original['source']}: {original['text']}"
            made = post(number, copied, repost_of=original["id"])
        yield made


def spliced(real):
    """Makes endless distinct texts: the start of one real post and the end of another."""
    words = [post["text"].split() for post in real if len(post["text"].split()) > 9]

    def text(rng):
        first, second = rng.choice(words), rng.choice(words)
        return " ".join(first[: len(first) // 2] + second[len(second) // 2 :])

    return text


def write(path, posts):
    with gzip.open(path, "wt", 1) if path.suffix == ".gz" else path.open("w") as file:
        file.writelines(json.dumps(post) + "\n" for post in posts)
    return path
