"""Inputs that break naive algorithms, beside an ordinary one of the same size.

python benchmarks/hard_inputs.py REAL_POSTS.jsonl.gz...
"""

import itertools
import os
import random
import sys
import tempfile
from pathlib import Path

import streams
from harness import fresh_run, header, row
from streams import post, write

SIZE = int(os.environ.get("POSTS", 500_000))
TEN_WORDS = "police confirm several people injured after large explosion near station"
COUNT = '[[variable]]\nname = "dead"\nkind = "count"\nabout = ["dead", "killed"]\n'


def cases(real, folder):
    rng, text, numbers = random.Random(0), streams.spliced(real), range(SIZE)
    usual = list(streams.reposts(real, SIZE, originals=0.5, text=text))

    def file(posts, name="posts.jsonl"):
        return write(folder / name, posts)

    def word(number):
        return "".join(chr(97 + int(digit)) for digit in str(number))

    def replies(parent):
        return (
            post(
                n,
                text(rng) if n % 100_000 == 0 else f"@a wow {word(n)}",
                reply_to=str(10**17 + parent(n)),
            )
            for n in numbers
        )

    yield "The usual: real words, half distinct", file(usual)
    yield "Every post the same", file(post(n, TEN_WORDS) for n in numbers)
    yield "Every post distinct", file(post(n, text(rng)) for n in numbers)
    yield "Every post sharing ten words", file(post(n, f"{TEN_WORDS} {word(n)}") for n in numbers)
    few = (" ".join(map(word, rng.sample(range(300), 6))) for _ in numbers)
    yield (
        "Ten words, and six of 300 others",
        file(post(n, f"{TEN_WORDS} {more}") for n, more in enumerate(few)),
    )
    yield "One source", file(each | {"source": "one"} for each in usual)
    yield "One claim", file(each | {"claim": "one"} for each in usual)
    yield "Reply chains 100,000 deep", file(replies(lambda n: n - 1 if n % 100_000 else -1))
    yield "Replies that form a loop", file(replies(lambda n: (n + 1) % SIZE))
    yield "One huge gzip", file(usual, "posts.jsonl.gz")
    (folder / "small").mkdir()
    for number, group in itertools.groupby(numbers, lambda n: n * 10_000 // SIZE):
        file((usual[n] for n in group), f"small/{number}.jsonl")
    yield "10,000 small files", folder / "small"
    step = 3652 * 86_400 / SIZE
    file(each | {"time": post(n, "", n * step)["time"]} for n, each in enumerate(usual))
    (folder / "event.toml").write_text(f'inputs = ["posts.jsonl"]\n{COUNT}')
    yield "Ten years of hourly intervals", folder / "event.toml"


if __name__ == "__main__":
    header(f"{SIZE:,} posts", "Seconds", "Peak GB", "Against the usual")
    usual = None
    with tempfile.TemporaryDirectory() as scratch:
        for name, posts in cases(streams.real_posts(map(Path, sys.argv[1:])), Path(scratch)):
            cost = fresh_run(posts)
            usual = usual or cost.seconds
            row(
                name, f"{cost.seconds:.1f}", f"{cost.gigabytes:.2f}", f"{cost.seconds / usual:.2f}x"
            )
