"""Text for a terminal.

Lines are wrapped here and handed to rich as finished segments. So rich never parses a log's text as markup, an address
is never cut to fit a column, and thousands of incidents print at once.
"""

import textwrap
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from hixdr.outputs.text import visible

_WIDEST = 120  # Prose is hard to follow on longer lines.
_LABEL = 8

PLAIN = Style()
BOLD = Style(bold=True)
DIM = Style(dim=True)
SEVERITY = {
    "critical": Style(color="red", bold=True, reverse=True),
    "high": Style(color="red", bold=True),
    "medium": Style(color="yellow", bold=True),
    "low": Style(color="cyan"),
}


class Sheet:
    """Lines bound for one stream. All text passes through `line`, which makes it safe."""

    def __init__(self, *, stderr: bool = False) -> None:
        self._console = Console(stderr=stderr)
        self._segments: list[Segment] = []
        self.width = min(self._console.width, _WIDEST)

    def line(self, *pieces: tuple[str, Style]) -> None:
        self._segments += [Segment(visible(text), style) for text, style in pieces]
        self._segments.append(Segment.line())

    def paragraphs(self, texts: Iterable[str], label: str = "", indent: int = 0, hang: int = 0) -> None:
        """Wrap each text beside the label, which is shown once."""
        margin = indent + (_LABEL if label else 0)
        wrapper = textwrap.TextWrapper(
            max(self.width - margin, 20), subsequent_indent=" " * hang, break_long_words=False, break_on_hyphens=False
        )
        for text in texts:
            for row in wrapper.wrap(visible(text)):
                self.line((" " * indent, PLAIN), (label.ljust(margin - indent), DIM), (row, PLAIN))
                label = ""

    def rows(self, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        """A table whose last column wraps. A cell that names a severity takes its colour."""
        table = [[visible(cell) for cell in row] for row in (header, *rows)]
        widths = [max(len(row[column]) for row in table) + 2 for column in range(len(header) - 1)]
        # With no room beside the other columns, the last one goes below them.
        indent = sum(widths) if self.width - sum(widths) >= 30 else 2
        for number, (*cells, last) in enumerate(table):
            style = PLAIN if number else DIM
            pieces = [(cell.ljust(width), SEVERITY.get(cell, style)) for cell, width in zip(cells, widths, strict=True)]
            lines = textwrap.wrap(last, self.width - indent, break_long_words=False, break_on_hyphens=False)
            if lines and (indent == sum(widths) or sum(widths) + len(last) <= self.width):
                pieces.append((lines.pop(0), style))
            self.line(*pieces)
            for line in lines:
                self.line((" " * indent + line, style))

    def print(self) -> None:
        # Left to write by itself, rich answers a closed pipe with status 1, which here means a failed check.
        with self._console.capture() as capture:
            self._console.print(Segments(self._segments), end="", crop=False)
        encoding = self._console.encoding
        self._console.file.write(capture.get().encode(encoding, "backslashreplace").decode(encoding))
        self._console.file.flush()


def print_rows(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    sheet = Sheet()
    sheet.rows(header, rows)
    sheet.print()
