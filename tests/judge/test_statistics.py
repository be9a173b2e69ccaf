import numpy as np
import pytest
from scipy import stats

from relmine.contract.base import Table
from relmine.judge.holdout import measure
from relmine.judge.statistics import evidence, fisher_p, holm, wilson_interval


def tables():
    rng = np.random.default_rng(0)
    yield from ((0, 0, 4, 5), (4, 5, 0, 0), (79, 457, 76, 17939))
    for most in 3, 30, 3000:
        yield from rng.integers(0, most, (40, 4)).tolist()


def test_fisher_agrees_with_scipy():
    for tp, fp, fn, tn in tables():
        expected = stats.fisher_exact([[tp, fp], [fn, tn]], alternative="greater").pvalue
        assert fisher_p(Table(tp=tp, fp=fp, fn=fn, tn=tn)) == pytest.approx(expected, rel=1e-8, abs=1e-300)


def test_the_interval_and_the_g_statistic_agree_with_scipy():
    for tp, fp, fn, tn in tables():
        if tp + fp:
            expected = stats.binomtest(tp, tp + fp).proportion_ci(method="wilson")
            assert wilson_interval(tp, tp + fp) == pytest.approx(tuple(expected))
        if tp * tn > fp * fn:
            g = stats.chi2_contingency([[tp, fp], [fn, tn]], False, "log-likelihood").statistic
            assert evidence(tp, fp, fn, tn) == pytest.approx(g, abs=1e-8)
        else:
            assert evidence(tp, fp, fn, tn) == 0


def test_holm_steps_down_and_never_falls():
    assert holm([0.04, 0.005, 0.03, 0.7]) == pytest.approx([0.09, 0.02, 0.09, 0.7])
    assert holm([0.6, 0.7]) == [1, 1]


def test_held_out_figures_are_for_the_class_that_the_search_favoured():
    table = Table(tp=15, fp=5, fn=10, tn=70)
    held_up, reversed_, empty = measure([table, table, Table(tp=0, fp=0, fn=25, tn=75)], [True, False, True])
    assert (held_up.precision, held_up.recall, held_up.lift) == (0.75, 0.6, 3)
    assert held_up.lift_interval == pytest.approx((2.125, 3.553), abs=1e-3)
    assert held_up.p_adjusted == 3 * held_up.p_value < 1e-6
    assert (reversed_.precision, reversed_.p_adjusted) == (0.25, 1)
    assert (empty.lift, empty.p_value) == (0, 1)
