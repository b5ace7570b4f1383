"""Says why a first run is slow."""

from collections.abc import Callable


def announce_compiling(say: Callable[[str], None]) -> None:
    """Call it only once there is work to do, since it imports numba."""
    from numba.core import event

    class Announcer(event.Listener):
        said = False

        def on_start(self, _: event.Event) -> None:
            if not self.said:
                self.said = True
                say("Compiling for this machine. Each step does this only once.")

        def on_end(self, _: event.Event) -> None:
            pass

    event.register("numba:compile", Announcer())
