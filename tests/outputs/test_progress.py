import io
import sys

import pytest

from hixdr.outputs import progress as module
from hixdr.outputs.progress import progress


@pytest.fixture
def work(monkeypatch):
    """Do two halves of a job that lasts so many seconds on a stopped clock, and return what standard error got."""

    def drawn(seconds, terminal=True, total=100):
        stream, now = io.StringIO(), 0
        stream.isatty = lambda: terminal
        monkeypatch.setattr(sys, "stderr", stream)
        monkeypatch.setattr(module, "monotonic", lambda: now)
        monkeypatch.setenv("TERM", "xterm")
        with progress("[/reading]\x07", total) as advance:
            advance(25)
            now = seconds
            advance(25)
            advance(50)
        return stream.getvalue()

    return drawn


def test_short_work_shows_nothing(work):
    assert work(0.5) == ""


def test_a_pipe_never_gets_a_bar(work):
    assert work(60, terminal=False) == ""


def test_long_work_shows_all_that_was_done_and_erases_the_bar(work):
    drawn = work(2)

    assert r"[/reading]\x07" in drawn
    assert "50%" in drawn and "100%" in drawn
    assert drawn.endswith("\x1b[2K")


def test_work_of_unknown_size_shows_no_percentage(work):
    drawn = work(2, total=None)

    assert "reading" in drawn and "%" not in drawn
