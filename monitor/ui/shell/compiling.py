"""Tells the window when numba is compiling, which takes seconds and is no stall."""

from dataclasses import dataclass
from functools import cache
from typing import Any


@dataclass
class Compiling:
    depth: int = 0  # above 0 while anything compiles; numba's own lock orders the changes
    done: int = 0


COMPILING = Compiling()


@cache
def watch_compiler() -> None:
    """Call it off the GUI thread: it imports numba."""
    from numba.core import event

    class Counter(event.Listener):
        def on_start(self, happening: Any) -> None:
            COMPILING.depth += 1

        def on_end(self, happening: Any) -> None:
            COMPILING.depth = max(COMPILING.depth - 1, 0)
            COMPILING.done += 1

    event.register("numba:compile", Counter())


def compiling_text() -> str:
    if not COMPILING.depth:
        return ""
    return f"Compiling kernels: {COMPILING.done} functions done. Only the first start has to wait for this."
