import numpy as np
import pytest

from agents import tasks


def test_a_mission_passes_through_its_knots_and_holds_both_ends():
    lap = tasks.mission(60.0, [(10, 5), (30, 105), (40, 55)], [], 0.0)
    assert lap["height"][[0, 500, 1000, 1500, 2000, -1]] == pytest.approx([5, 5, 55, 105, 55, 55])
    np.testing.assert_allclose(lap["climb"], np.gradient(lap["height"], tasks.PERIOD_S), atol=0.02)
    assert not lap["bank"].any()


def test_each_surface_is_dithered_at_its_own_frequency():
    lap = tasks.mission(270.0, [], [], 0.2)
    for surface, hertz in tasks.DITHER_HZ.items():
        spectrum = np.abs(np.fft.rfft(np.degrees(lap[surface]))) * 2 / len(lap)
        assert (spectrum.argmax() / 270, spectrum.max()) == pytest.approx((hertz, 0.2))
