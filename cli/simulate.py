"""`truthsift simulate`: a fictional event with known truth."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from ..data.simulation.settings import Scenario

_USUAL = Scenario()


def simulate(
    out: Annotated[Path, Option(help="The folder to write.", show_default=False)],
    posts: Annotated[int, Option(help="How many posts.")] = _USUAL.posts,
    seed: Annotated[int, Option(help="The same seed gives the same event.")] = _USUAL.seed,
    claims: Annotated[
        int | None, Option(help="How many claims.", show_default="grows with the posts")
    ] = None,
    misinformation: Annotated[
        float, Option(help="The share of claims that are false.")
    ] = _USUAL.misinformation,
    one_time: Annotated[
        float, Option(help="Sparsity: about this share of sources post once.")
    ] = _USUAL.one_time,
    collusion: Annotated[
        float, Option(help="The share of posts by accounts that push rumours in concert.")
    ] = _USUAL.collusion,
    variables: Annotated[
        int, Option(help="How many changing facts: counts, flags and categories.")
    ] = _USUAL.variables,
    intervals: Annotated[int, Option(help="The event's length in hours.")] = _USUAL.intervals,
    outlets: Annotated[
        int, Option(help="News sources that report on the variables.")
    ] = _USUAL.outlets,
) -> None:
    """Write a fictional event of any size, with labels that give its truth.

    \b
    Examples:
      truthsift simulate --out event --posts 100000 --variables 3
      truthsift run event/event.toml --out result
    """
    scenario = Scenario(
        posts=posts,
        seed=seed,
        claims=claims,
        misinformation=misinformation,
        one_time=one_time,
        collusion=collusion,
        variables=variables,
        intervals=intervals,
        outlets=outlets,
    )
    from ..data.simulation.event import Simulation
    from ..data.simulation.files import write_event

    write_event(Simulation(scenario), out)
    typer.echo(f"Wrote {posts:,} fictional posts. The event file is {out / 'event.toml'}")
