"""Take the records out of JSON that is not one record to a line.

An array, pretty-printed objects or an indexer's search response in, a line per record out. Only one record is looked at
at a time, so a document of any size streams, and a broken record costs only itself.
"""

import json
import re
from collections.abc import Iterator

from hixdr.adapters.lines import LONGEST_LINE, OVERLONG

_RESPONSE = rb'\{\s*(?="(?:took|_scroll_id|pit_id|timed_out|_shards|hits|rawResponse)")[^\[]{0,8192}?"hits"\s*:\s*\['
_TITLE = rb"(?:\xef\xbb\xbf)?(?:[^{\[\n]*\n){0,3}\s*"
_DOCUMENT = re.compile(_TITLE + rb"(?:\[\s*\{|\{[ \t\r]*\n|" + _RESPONSE + rb")")
_RESPONSE_START = re.compile(_RESPONSE)
_OPENING = re.compile(rb"[{\]]")
_LOOK_AHEAD = 1 << 14
_DECODER = json.JSONDecoder()


def is_document(head: bytes) -> bool:
    return _DOCUMENT.match(head) is not None


class _Window:
    """The part of the content that is being looked at."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = pieces
        self._ended = False
        self.text = b""
        self.at = 0

    def reach(self, length: int) -> None:
        """Have that many bytes ahead, or all that are left."""
        if self._ended or len(self.text) - self.at >= length:
            return
        behind = min(self.at, _LOOK_AHEAD)  # to see how the record at hand is indented
        parts = [self.text[self.at - behind :]]
        missing = 2 * length + behind - len(parts[0])
        while missing > 0 and not self._ended:
            piece = next(self._pieces, None)
            self._ended = piece is None
            parts.append(piece or b"")
            missing -= len(parts[-1])
        self.text, self.at = b"".join(parts), behind

    def seek(self, pattern: re.Pattern[bytes]) -> bool:
        """Move to the pattern's next match, or to the end."""
        while not (found := pattern.search(self.text, self.at)):
            if self._ended:
                self.at = len(self.text)
                return False
            self.at = max(self.at, len(self.text) - _LOOK_AHEAD)
            self.reach(2 * _LOOK_AHEAD)
        self.at = found.start()
        self.reach(_LOOK_AHEAD)
        return True


def lines(pieces: Iterator[bytes]) -> Iterator[bytes]:
    window = _Window(pieces)
    in_response = False
    while window.seek(_OPENING):
        if window.text.startswith(b"]", window.at):
            window.at += 1
            if in_response:
                window.seek(_RESPONSE_START)  # past any aggregations, to the next page of a scroll
        elif response := _RESPONSE_START.match(window.text, window.at):
            window.at, in_response = response.end(), True
        else:
            yield _take_record(window).translate(None, b"\r\n") + b"\n"


def _take_record(window: _Window) -> bytes:
    length = _measure(window)
    start = window.at
    if length is not None and length <= LONGEST_LINE:
        window.at += length
        return window.text[start : window.at]
    # The next record begins with the same indent as this one, or else after a comma.
    before = window.text[max(0, start - 80) : start].rpartition(b"\n")[2]
    following = re.compile(rb",\s*\{" if before.strip() else rb"\n" + before + rb"\{")
    end = following.search(window.text, start, start + LONGEST_LINE)
    broken = OVERLONG.encode() if length else window.text[start : end.start() if end else start + LONGEST_LINE]
    window.seek(following)
    return broken


def _measure(window: _Window) -> int | None:
    """The length of the object at hand, or of as much of it as is past the limit. None if it is broken."""
    length = _LOOK_AHEAD // 4
    while True:
        window.reach(length)
        # In Latin-1 a character is a byte, so the parser's positions are those in the content.
        text = window.text[window.at : window.at + length].decode("latin-1")
        try:
            return _DECODER.raw_decode(text)[1]
        except json.JSONDecodeError as error:
            runs_on = error.msg.startswith("Unterminated") or error.pos > length - len("\\ud83d\\ude00") - 1
            if len(text) < length or not runs_on:
                return None
        except (RecursionError, ValueError):
            return None
        if length > LONGEST_LINE:
            return length
        length = min(8 * length, LONGEST_LINE + 1)
