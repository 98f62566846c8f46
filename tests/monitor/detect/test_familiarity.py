import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.detect.familiarity import Familiarity
from monitor.detect.persistence import Persistence


def test_novelty_is_the_fifth_nearest_distance_over_a_limit_that_one_in_a_hundred_pass():
    samples, held_out, fresh = np.random.default_rng(0).normal(size=(3, 1000, 3)) * [1, 1000, 0]
    familiar = Familiarity.fit(samples, held_out)
    gaps = (fresh[:50, None, :2] - samples[:, :2]) / samples[:, :2].std(axis=0)
    np.testing.assert_allclose(
        familiar.novelty(fresh[:50]) * familiar.limit, np.sort(np.linalg.norm(gaps, axis=2))[:, 4]
    )
    assert np.mean(familiar.novelty(fresh) > 1) == pytest.approx(0.01, abs=0.01)
    assert np.isnan(familiar.novelty(np.array([[np.nan, 0, 0], [np.inf, 0, 0]]))).all()


def flags(text):
    return np.array([letter == "1" for letter in text])


def test_a_signal_comes_on_at_three_of_four_and_off_at_one_or_a_restart():
    held = Persistence().update(flags("101101000111111"), flags("100000000000100"))
    np.testing.assert_array_equal(held, flags("000111100001001"))


@given(st.lists(st.booleans(), min_size=2), st.data())
def test_persistence_ignores_where_blocks_end(values, data):
    values, cut, split = np.array(values), data.draw(st.integers(1, len(values) - 1)), Persistence()
    parts = [split.update(part, part & False) for part in (values[:cut], values[cut:])]
    np.testing.assert_array_equal(np.concatenate(parts), Persistence().update(values, values & False))
