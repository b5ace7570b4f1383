"""Cost per post as an event grows, and two cores against one. It needs about 25 GB of disk.

python benchmarks/scale.py
"""

import tempfile
from pathlib import Path

from harness import TRUTHSIFT, fresh_run, header, process, row

header("Simulated posts", "Cores", "Seconds", "Peak GB", "Time per post, against a million")
for size, cores, repeats in [(10**6, [2], 3), (5 * 10**6, [1, 2], 2), (16_900_000, [2], 1)]:
    with tempfile.TemporaryDirectory() as folder:
        process(TRUTHSIFT, "simulate", "--posts", size, "--out", folder)
        for count in cores:
            pinned = "taskset", "--cpu-list", f"0-{count - 1}"
            cost = fresh_run(Path(folder) / "posts.jsonl", repeats=repeats, prefix=pinned)
            if size == 10**6:
                usual = cost.seconds / size
            ratio = cost.seconds / size / usual
            row(f"{size:,}", count, f"{cost.seconds:.1f}", f"{cost.gigabytes:.2f}", f"{ratio:.2f}x")
