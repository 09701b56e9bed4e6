"""The one kind of error that users see without a traceback."""

import shlex
import sys


class HixdrError(Exception):
    """Bad usage or unusable input. The message says where, what is wrong and what to do."""


def missing_extra(extra: str, needed_by: str) -> HixdrError:
    # A bare `pip` is seldom that of hixdr's environment, and ".[extra]" works only in a checkout.
    command = f"{shlex.quote(sys.executable)} -m pip install 'hixdr[{extra}]'"
    return HixdrError(f'{needed_by} needs the extra "{extra}". Run: {command}')
