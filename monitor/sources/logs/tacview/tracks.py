"""Two aircraft of a recorded engagement, on one time base."""

from dataclasses import dataclass

import numpy as np

from monitor.signals import Floats

_EQUATOR_RADIUS_M = 6_378_137.0
_ECCENTRICITY_SQUARED = 6.694379990e-3


@dataclass(frozen=True)
class Track:
    """One row a sample, in a flat frame that both aircraft share. NaN is what the file does not give."""

    id: str
    label: str
    position_m: Floats  # north, east, down
    velocity_m_s: Floats  # north, east, down, from the last two positions
    attitude_deg: Floats  # roll, pitch, and yaw clockwise from north


@dataclass(frozen=True)
class Pair:
    time_s: Floats  # strictly increasing from 0, while both aircraft exist
    episode: Floats  # steps where the file's time starts again
    own: Track
    opponent: Track


def flat_frame(
    latitude_deg: Floats, longitude_deg: Floats, origin_latitude_deg: float, origin_longitude_deg: float
) -> tuple[Floats, Floats, Floats]:
    """North and east, in metres, on the plane that touches WGS 84 at the origin, and true north's bearing there."""
    latitude, origin = np.radians(latitude_deg), np.radians(origin_latitude_deg)
    longitude = np.radians((longitude_deg - origin_longitude_deg + 180) % 360 - 180)
    from_axis, above_equator = _on_ellipsoid(latitude)
    origin_from_axis, origin_above_equator = _on_ellipsoid(np.asarray(origin))
    outward = from_axis * np.cos(longitude) - origin_from_axis
    north = (above_equator - origin_above_equator) * np.cos(origin) - outward * np.sin(origin)
    return north, from_axis * np.sin(longitude), -np.degrees(longitude * np.sin(origin))


def _on_ellipsoid(latitude: Floats) -> tuple[Floats, Floats]:
    radius = _EQUATOR_RADIUS_M / np.sqrt(1 - _ECCENTRICITY_SQUARED * np.sin(latitude) ** 2)
    return radius * np.cos(latitude), radius * (1 - _ECCENTRICITY_SQUARED) * np.sin(latitude)
