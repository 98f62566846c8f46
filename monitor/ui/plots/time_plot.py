"""Signals of one unit against the run's time, with their values at the cursor.

It paints itself from `History.envelope`. A scrolling pyqtgraph plot spends about 2.5 ms a frame on its scene and axes
before it draws any data, and five of those would leave nothing of a 16 ms frame.
"""

from collections.abc import Sequence

import numpy as np
from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QWheelEvent

from monitor.signals import Floats
from monitor.ui import theme
from monitor.ui.plots.axes import steady_range, tick_step, tick_text, ticks
from monitor.ui.plots.curves import Trace, draw_band, draw_curve
from monitor.ui.plots.legend import Legend
from monitor.ui.plots.time_canvas import LEFT_MARGIN, TimeCanvas
from monitor.ui.session import Session
from monitor.ui.widgets import tooltip

__all__ = ["TimePlot", "Trace"]

Points = tuple[Floats, Floats]


class TimePlot(TimeCanvas):
    """It follows the session by itself. Traces whose channel the run lacks are left out."""

    def __init__(
        self,
        session: Session,
        title: str,
        unit: str,
        traces: Sequence[Trace],
        *,
        least_span: float = 0.0,  # keeps noise from filling the plot when nothing happens
        limits: tuple[float, float] | None = None,  # the range never grows beyond these
        help: str = "",
    ) -> None:
        super().__init__(session)
        self.title = f"{title} ({unit})" if unit else title
        self.traces = [trace for trace in traces if session.history.has(trace.name)]
        self.range: tuple[float, float] | None = None
        self._least_span, self._limits = least_span, limits
        self._magnified = 1.0
        self._legend = Legend(self, self.title, self.traces)
        self._points: dict[str, Points] = {}
        self._overlaid: dict[str, Points] = {}
        self._fetched: object = None
        self.setAccessibleName(self.title)
        self.setToolTip(tooltip(help))

    def draw(self, painter: QPainter) -> None:
        shown = [trace for trace in self.traces if trace not in self._legend.hidden]
        self._fetch(shown)
        self.header_height = self._legend.draw(painter, self.session)
        area = self.area
        self.draw_time_grid(painter)
        self._draw_value_axis(painter, area)
        painter.setClipRect(area)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for trace in shown:
            if trace.band:
                (time, low), (_, high) = (self._points[name] for name in trace.band)
                draw_band(
                    painter, self.x_of(time), *(self.y_of(edge * trace.scale) for edge in (low, high)), trace.colour
                )
            if trace.name in self._overlaid:
                time, values = self._overlaid[trace.name]
                draw_curve(painter, self.x_of(time), self.y_of(values * trace.scale), trace.colour, "overlaid")
        for trace in reversed(shown):
            time, values = self._points[trace.name]
            draw_curve(painter, self.x_of(time), self.y_of(values * trace.scale), trace.colour, trace.style)
        painter.setClipping(False)
        self.draw_marks(painter)
        if len(self.session.history) and all(np.isnan(self._points[trace.name][1]).all() for trace in shown):
            painter.setPen(QColor(theme.current().muted))
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, "No values in this stretch")

    def y_of(self, values: Floats) -> Floats:
        (low, high), area = self._value_range(), self.area
        with np.errstate(over="ignore"):
            return area.bottom() - (values - low) * (area.height() / (high - low))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and event.position().y() < self.header_height:
            if event.button() == Qt.MouseButton.LeftButton:
                self._legend.toggle_at(event.position())
                self.update()
        else:
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        if event and event.position().y() < self.header_height:
            self.mousePressEvent(event)
        else:
            self._magnified = 1.0
            super().mouseDoubleClickEvent(event)

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if event and event.position().x() < LEFT_MARGIN:
            self._magnified = min(max(self._magnified * 1.25 ** (event.angleDelta().y() / 120), 1.0), 1e4)
            self.update()
        else:
            super().wheelEvent(event)

    def _value_range(self) -> tuple[float, float]:
        """Magnifying closes in on zero where that is in range, and otherwise on the middle."""
        low, high = self.range or (-1.0, 1.0)
        about = 0.0 if low < 0 < high else (low + high) / 2
        return about + (low - about) / self._magnified, about + (high - about) / self._magnified

    def _fetch(self, shown: list[Trace]) -> None:
        session, pixels = self.session, int(self.area.width())
        history, overlay, (start_s, end_s) = session.history, session.overlay, session.view
        wanted = (session.view, min(history.end_s, end_s), pixels, overlay, shown)
        if wanted == self._fetched:
            return
        self._fetched = wanted
        names = [name for trace in shown for name in (trace.name, *(trace.band or ()))]
        self._points = {name: history.envelope(name, start_s, end_s, pixels) for name in names}
        self._overlaid = {}
        for trace in shown:
            if overlay and trace.style in ("solid", "thin") and overlay.history.has(trace.name):
                shift_s = overlay.shift_s
                time, values = overlay.history.envelope(trace.name, start_s - shift_s, end_s - shift_s, pixels)
                self._overlaid[trace.name] = (time + shift_s, values)
        drawn = [
            points[trace.name][1] * trace.scale
            for trace in shown
            for points in (self._points, self._overlaid)
            if trace.name in points
        ]
        if self._limits:
            drawn = [values.clip(*self._limits) for values in drawn]
        self.range = steady_range(self.range, drawn, self._least_span)

    def _draw_value_axis(self, painter: QPainter, area: QRectF) -> None:
        colours, metrics = theme.current(), self.fontMetrics()
        low, high = self._value_range()
        step = tick_step(high - low, max(area.height() / 17, 4) if area.height() < 110 else area.height() / 26)
        values = ticks(low, high, step)
        for value, y in zip(values, self.y_of(np.array(values)).round().tolist(), strict=True):
            painter.setPen(QColor(colours.grid if value else colours.border))
            painter.drawLine(QLineF(area.left(), y, area.right(), y))
            text = tick_text(value, step)
            baseline = min(max(y + metrics.capHeight() / 2, area.top() + metrics.capHeight()), area.bottom() + 3)
            painter.setPen(QColor(colours.muted))
            painter.drawText(QPointF(max(area.left() - 5 - metrics.horizontalAdvance(text), 1), baseline), text)
