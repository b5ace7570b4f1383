"""A quicker start for the command. A library may not do these things to its caller's process."""

import gc
import sys
from collections.abc import Callable


def prepare(say: Callable[[str], None]) -> None:
    """Call it once there is work to do, before the heavy imports."""
    # The imports make many objects that live for good, and are not worth searching for garbage.
    gc.set_threshold(200_000)
    _spare_pandas()
    _announce_compiling(say)


def _spare_pandas() -> None:
    """Arrow imports pandas, which a run does not use, to see whether its arguments come from it."""

    class NoPandas:
        def find_spec(self, name: str, *_: object) -> None:
            if name == "pandas":
                raise ImportError(name)

    sys.meta_path.insert(0, finder := NoPandas())
    try:
        import pyarrow

        pyarrow.array([])
    finally:
        sys.meta_path.remove(finder)


def _announce_compiling(say: Callable[[str], None]) -> None:
    from numba.core import event

    class Announcer(event.Listener):
        said = False

        def on_start(self, _: event.Event) -> None:
            if not self.said:
                self.said = True
                say("Compiling for this machine. Only the first run after installing does this.")

        def on_end(self, _: event.Event) -> None:
            pass

    event.register("numba:compile", Announcer())
