"""What `hixdr doctor` finds, and how it is shown."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Literal

from hixdr.errors import HixdrError
from hixdr.outputs.sheet import BOLD, Sheet
from hixdr.outputs.text import encodable
from hixdr.outputs.words import counted

Status = Literal["ok", "warning", "failed"]


@dataclass(frozen=True)
class Result:
    status: Status
    # Whole sentences. For a fault, they say how to fix it.
    text: str
    area: str = ""


Results = Iterator[Result]


def ok(text: str) -> Result:
    return Result("ok", text)


def warning(text: str) -> Result:
    return Result("warning", text)


def failed(text: str) -> Result:
    return Result("failed", text)


def attempt(check: Callable[[], Iterable[Result]]) -> Results:
    """A refusal is that check's result, and the other checks go on."""
    try:
        yield from check()
    except HixdrError as error:
        yield failed(str(error))
    except ImportError as error:
        yield failed(f"A part of hixdr cannot be loaded ({error}). Install hixdr again, where its account can read it.")
    except OSError as error:
        yield failed(f"{error.filename}: {error.strerror}. Check its owner and its mode, and those of its folders.")


def print_table(results: Sequence[Result]) -> None:
    sheet, counts = Sheet(), Counter(result.status for result in results)
    shown = {"ok": "ok", "warning": "warning", "failed": "FAILED"}
    sheet.rows(("Check", "Result", ""), ((each.area, shown[each.status], each.text) for each in results))
    sheet.line()
    sheet.line((f"{counts['failed']} failed, {counted(counts['warning'], 'warning')}, {counts['ok']} passed.", BOLD))
    sheet.print()


def print_json(results: Sequence[Result]) -> None:
    for result in results:
        print(json.dumps({name: encodable(text) for name, text in asdict(result).items()}))
