"""A progress bar for work that turns out to be long.

It appears on standard error only on a terminal and after a second of work, and leaves nothing behind. Until then rich
is not even imported, so a short scan pays nothing for it.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic

from hixdr.outputs.text import visible

QUIET_SECONDS = 1.0


@contextmanager
def progress(label: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with each amount done. Without a total, the bar only shows that work goes on."""
    due = monotonic() + QUIET_SECONDS
    on_terminal = sys.stderr.isatty()
    done = 0
    move: Callable[[int], None] | None = None

    def advance(amount: int) -> None:
        nonlocal done, move
        done += amount
        if move:
            move(done)
        elif on_terminal and monotonic() >= due:
            move = stack.enter_context(_bar(label, total, done))

    with ExitStack() as stack:
        yield advance


@contextmanager
def _bar(label: str, total: int | None, done: int) -> Iterator[Callable[[int], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=4) as bar:
        task = bar.add_task(visible(label), total=total, completed=done)
        yield lambda completed: bar.update(task, completed=completed)
