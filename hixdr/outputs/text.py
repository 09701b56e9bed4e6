"""Make hostile text safe to show.

Any string in, the same string out with everything that a terminal or browser would obey spelled as an escape. Nothing
is dropped silently: an escape sequence in a user name is evidence.
"""

import re

# A log line may be megabytes long, and nobody reads past this.
LONGEST = 2_000

_SURROGATE = re.compile("[\ud800-\udfff]")


def visible(text: str, keep: str = "") -> str:
    """Of bounded length, and free of controls, bidi overrides and all else that does not print, bar those in `keep`."""
    shown = text[:LONGEST]
    if not shown.isprintable():
        shown = "".join(each if each.isprintable() or each in keep else _escape(each) for each in shown)
    return shown if len(text) <= LONGEST else f"{shown} [{len(text) - LONGEST:,} more characters]"


def encodable(text: str) -> str:
    """The whole text as valid Unicode, for formats that do their own escaping."""
    return _SURROGATE.sub(lambda match: _escape(match[0]), text)


def _escape(character: str) -> str:
    # Python keeps each byte of a file name that is not UTF-8 as one of these surrogates.
    if "\udc80" <= character <= "\udcff":
        return f"\\x{ord(character) - 0xDC00:02x}"
    return character.encode("unicode_escape").decode("ascii")
