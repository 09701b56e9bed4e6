"""Window numbers.

A window is a quarter hour of `hixdr.seen`. A crowded quarter is cut into slices by record count, so that a flood
cannot fill memory; a window's number is its quarter times `QUARTER` plus its slice.
"""

from datetime import UTC, datetime

MICROS = 1_000_000
QUARTER_MICROS = 900 * MICROS

QUARTER = 1 << 12
HOUR = 4 * QUARTER
DAY = 24 * HOUR

MAX_WINDOW_RECORDS = 400_000


def start_of(window: int) -> datetime:
    return datetime.fromtimestamp(window // QUARTER * QUARTER_MICROS / MICROS, UTC)
