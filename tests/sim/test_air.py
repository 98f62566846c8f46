import numba
import numpy as np
import pytest

from sim.air import GUST_NOISE, TURBULENCE, next_gust, set_turbulence


@numba.njit
def fill(air, noise, gusts):
    for row in range(len(noise)):
        gust = next_gust(air, noise[row])
        for axis in range(4):
            gusts[row, axis] = gust[axis]


def test_gusts_have_the_dryden_strength_and_correlation():
    sigma, scale, span, step, count = 1.5, 100.0, 16.0, 1.0, 1_000_000
    air, gusts = np.zeros(1, TURBULENCE).view(np.recarray)[0], np.empty((count, 4))
    set_turbulence(air, sigma, scale, span, step)
    fill(air, np.random.default_rng(0).standard_normal(4 * count).view(GUST_NOISE), gusts)

    frequency = np.linspace(0, 200, 400_001)
    roll_spectrum = sigma**2 / scale * 0.8 * (np.pi * scale / (4 * span)) ** (1 / 3)
    roll_variance = np.trapezoid(roll_spectrum / (1 + (4 * span * frequency / np.pi) ** 2), frequency)
    assert gusts.std(axis=0) == pytest.approx([sigma, sigma, sigma, np.sqrt(roll_variance)], rel=0.03)
    for distance in (50, 100, 200):
        measured = (gusts[distance:, :3] * gusts[:-distance, :3]).mean(axis=0) / sigma**2
        along = np.exp(-distance / scale)
        across = along * (1 - distance / (2 * scale))
        assert measured == pytest.approx([along, across, across], abs=0.04)
