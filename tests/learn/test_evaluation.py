import polars as pl
import pytest

from hixdr.learn.evaluation import ranking


def test_the_figures_are_those_worked_out_by_hand():
    episodes = pl.DataFrame({"attacked": [False, True, False, True], "score": [0.1, 0.35, 0.38, 1.0]})

    ranked = ranking(episodes)

    assert ranked.roc_auc == 0.75
    assert ranked.average_precision == pytest.approx((1 + 2 / 3) / 2)
    assert ranked.calibration_error == pytest.approx((0.1 + 2 * (0.5 - 0.365) + 0) / 4)
