from datetime import timedelta
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hixdr.incidents.model import Attribution
from hixdr.outputs.charts import time_axis, waterfall
from tests.outputs.factories import HOUR, NINE


@given(st.timedeltas(timedelta(0), timedelta(days=30_000)))
def test_any_span_gets_a_few_distinct_ticks_and_shows_an_instant_at_its_end(span):
    axis = time_axis(NINE, NINE + span)

    end = (NINE + span).timestamp()
    bar = axis.bar(end, end)
    assert 1 <= len(axis.ticks) <= 7
    assert all(one[1] != other[1] for one, other in pairwise(axis.ticks))
    assert bar.width > 0 and 0 <= bar.x <= 100 - bar.width


def test_ticks_fall_on_round_times_and_midnight_shows_the_date():
    labels = [label for _, label in time_axis(NINE + HOUR / 7, NINE + 24 * HOUR).ticks]

    assert labels == ["12:00", "18:00", "Mar 5", "06:00"]


def test_the_waterfall_ends_at_the_final_log_odds_even_when_reasons_are_grouped():
    reasons = [Attribution("f", 1, shap, "text") for shap in (5, -2, 1, 1, 1)]

    axis, (up, down, rest) = waterfall(-4, reasons, limit=2)

    assert (up.bar.x, down.bar.x) == (axis.at(-4), axis.at(-1))
    assert (rest.reason.text, rest.reason.shap) == ("3 more, together", 3)
    assert rest.bar.x + rest.bar.width == pytest.approx(axis.at(2))
