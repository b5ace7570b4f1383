"""The feedback controller's rules, as pure functions of measured times.

They follow section 5.4 of the SRTD paper (Zhang et al., "On Scalable and Robust Truth Discovery
in Big Data Social Media Sensing Applications"). The paper adds workers when even rounds are
*faster* than the threshold; that is a slip, and here they are added when rounds are slower.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median

LAG = 2.0  # A block lags when it takes this many times as long as the others' median.
WORTH_SPLITTING = 0.02  # Seconds. Below this, another task costs about what it saves.
WORTH_MOVING = 0.85  # Blocks change workers only if that cuts a round to this share.
BLOCKS_PER_THREAD = 8  # Splitting stops here, whatever the clock says.
STAGE_TARGET = 15.0  # Seconds in which the rest of a text stage should be done.
# Under a deadline, a text stage and a round may each take this share of the time left.
STAGE_SHARE, ROUND_SHARE = 1 / 8, 1 / 50


@dataclass(frozen=True)
class Limits:
    """What the user allows the global knob."""

    minimum: int
    maximum: int
    threads: int = 1  # of one worker
    growth: float = 2.0
    round_target: float = 1.0

    def clamp(self, workers: int) -> int:
        return max(self.minimum, min(workers, self.maximum))


@dataclass(frozen=True)
class Scale:
    workers: int
    reason: str


def laggards(seconds: Sequence[float], threads: int) -> dict[int, str]:
    """The local knob: the blocks to split, slowest first, each with the reason.

    A thread with no block counts as a block that takes no time. A block that fits in one thread's
    share of the round is left whole: started first, it holds nothing up.

    >>> list(laggards([0.1, 0.9, 0.1, 0.1], threads=2))
    [1]
    """
    if threads < 2:
        return {}
    times = [*seconds, *[0.0] * (threads - len(seconds))]
    room = max(0, BLOCKS_PER_THREAD * threads - len(seconds))
    found, share = {}, sum(seconds) / threads
    for index in slowest_first(seconds)[:room]:
        rest = median(times[:index] + times[index + 1 :])
        if seconds[index] < max(LAG * rest, share, WORTH_SPLITTING):
            break
        found[index] = f"it takes {seconds[index]:.3f} s and the other tasks {rest:.3f} s"
    return found


def slowest_first(seconds: Sequence[float]) -> list[int]:
    return sorted(range(len(seconds)), key=lambda index: -seconds[index])


def scale_rounds(
    seconds: float, *, wanted: int, present: int, limits: Limits, time_left: float | None = None
) -> Scale | None:
    """The global knob, after rounds whose blocks were even and that took `seconds` each.

    >>> scale_rounds(3.0, wanted=2, present=2, limits=Limits(1, 10)).workers
    4
    """
    target = limits.round_target
    if time_left is not None:
        target = min(target, max(time_left, 0) * ROUND_SHARE)
    if seconds > target:
        # From those present: workers still in the queue have had no chance to help.
        workers = max(wanted, math.ceil(present * limits.growth))
    elif seconds * limits.growth * 2 < target:  # Even with fewer, rounds stay well inside it.
        workers = min(wanted, math.floor(present / limits.growth))
    else:
        return None
    if (workers := limits.clamp(workers)) == wanted:
        return None
    return Scale(workers, f"even rounds take {seconds:.3f} s and the target is {target:.3f} s")


def scale_stage(
    batches_left: int, seconds_each: float, *, limits: Limits, time_left: float | None = None
) -> Scale:
    """The global knob in a text stage: enough workers to do what is left in good time.

    >>> scale_stage(60, 1.0, limits=Limits(1, 10)).workers
    4
    """
    allowed = STAGE_TARGET if time_left is None else max(time_left * STAGE_SHARE, 1e-3)
    threads = min(batches_left, batches_left * seconds_each / allowed)
    return Scale(
        limits.clamp(math.ceil(threads / limits.threads)),
        f"{batches_left} batches of {seconds_each:.3f} s are to be done in {allowed:.1f} s",
    )


def place(
    seconds: Sequence[float], homes: Sequence[str | None], threads: Mapping[str, int]
) -> list[str]:
    """A worker for each block. A block stays at its home unless moving clearly shortens rounds.

    >>> place([1.0, 1.0], ["a", "a"], {"a": 1, "b": 1})
    ['a', 'b']
    """
    stay, stay_seconds = _fill(seconds, homes, threads, keep=True)
    move, move_seconds = _fill(seconds, homes, threads, keep=False)
    return move if move_seconds < WORTH_MOVING * stay_seconds else stay


def _fill(
    seconds: Sequence[float], homes: Sequence[str | None], threads: Mapping[str, int], *, keep: bool
) -> tuple[list[str], float]:
    """Give blocks, slowest first, to the least busy worker; and say how long a round would take."""
    chosen = {index: home for index, home in enumerate(homes) if keep and home and home in threads}
    load = dict.fromkeys(threads, 0.0)
    for index, home in chosen.items():
        load[home] += seconds[index] / threads[home]
    for index in slowest_first(seconds):
        if index not in chosen:
            home = chosen[index] = min(load, key=lambda at: (load[at], at != homes[index]))
            load[home] += seconds[index] / threads[home]
    return [chosen[index] for index in range(len(seconds))], max(load.values())
