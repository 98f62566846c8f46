"""Draw a signal's points as a line, as cheaply as Qt allows."""

import itertools
from dataclasses import dataclass
from typing import Literal

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPen, QPolygonF
from pyqtgraph.functions import create_qpolygonf, ndarray_from_qpolygonf

from monitor.signals import Floats
from monitor.ui import theme

Style = Literal["solid", "thin", "reference", "ghost", "overlaid"]

_DASHES = {"reference": (6, 4), "overlaid": (2, 3)}
_MOST_BREAKS = 64  # with more, a signal is sampled more slowly than the rows come, and its samples are drawn as dots
_FAR_PX = 1e5  # Qt's rasteriser overflows well beyond this


@dataclass(frozen=True)
class Trace:
    name: str  # a scalar channel, or an element such as `lateral.shap[3]`
    label: str  # empty keeps it out of the legend
    colour: str
    style: Style = "solid"
    scale: float = 1.0
    band: tuple[str, str] | None = None  # the channels that bound an interval around it


def draw_curve(painter: QPainter, x: Floats, y: Floats, colour: str, style: Style) -> None:
    """In pixels. NaN breaks the line, and a sample between two NaNs is a dot."""
    stretches = _stretches(y)
    pen = QPen(QColor(colour), 0)
    if style in _DASHES:
        pen.setDashPattern(_DASHES[style])
    points = _polygon(x, y)
    lone = stretches[:, 1] - stretches[:, 0] <= (2 if len(stretches) > _MOST_BREAKS else 1)
    lines = [points.mid(start, stop - start) for start, stop in stretches[~lone].tolist()]
    painter.setPen(pen)
    # A pen wider than a pixel costs 30 to 100 times as much, so a bolder line is a hairline drawn again beside itself.
    ratio = device.devicePixelRatioF() if (device := painter.device()) else 1.0
    shifts = [(0.0, 0.0)]
    if ratio > 1.4:
        shifts += [(0.0, 1 / ratio), (1 / ratio, 0.0)] if style == "solid" else [(0.5 / ratio, 0.5 / ratio)]
    elif style == "solid":
        shifts.append((0.4, 0.4))
    for right, down in shifts:
        painter.translate(right, down)
        for line in lines:
            painter.drawPolyline(line)
        painter.translate(-right, -down)
    short = x[stretches[:, 1] - 1] - x[stretches[:, 0]] < 1
    if (dotted := stretches[lone | short]).size:
        rows = np.concatenate([dotted[:, 0], dotted[:, 1] - 1])
        painter.setPen(QPen(pen.color(), 2.0, cap=Qt.PenCapStyle.SquareCap))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.drawPoints(_polygon(x[rows], y[rows]))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)


def draw_band(painter: QPainter, x: Floats, low: Floats, high: Floats, colour: str) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.faded(colour, 0.16))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    for start, stop in itertools.islice(_stretches(low + high).tolist(), _MOST_BREAKS):
        along = x[start:stop]
        outline = np.concatenate([low[start:stop], high[start:stop][::-1]])
        painter.drawPolygon(_polygon(np.concatenate([along, along[::-1]]), outline))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(Qt.BrushStyle.NoBrush)


def draw_swatch(painter: QPainter, place: QRectF, colour: str, style: Style) -> None:
    pen = QPen(QColor(colour), 1.0 if style == "ghost" else 2.0, cap=Qt.PenCapStyle.FlatCap)
    if style in _DASHES:
        pen.setDashPattern([2, 1])
    painter.setPen(pen)
    middle = round(place.center().y())
    painter.drawLine(QPointF(place.left(), middle), QPointF(place.right(), middle))


def _stretches(values: Floats) -> np.ndarray:
    """The start and stop of each run of values that are not NaN."""
    known = np.zeros(len(values) + 2, bool)
    np.equal(values, values, out=known[1:-1])
    return np.flatnonzero(known[1:] != known[:-1]).reshape(-1, 2)


def _polygon(x: Floats, y: Floats) -> QPolygonF:
    polygon: QPolygonF = create_qpolygonf(len(x))
    points = ndarray_from_qpolygonf(polygon)
    points[:, 0], points[:, 1] = x, y
    points.clip(-_FAR_PX, _FAR_PX, out=points)
    return polygon
