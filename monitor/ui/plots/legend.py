"""A time plot's heading: its title, then each trace with its value at the cursor."""

from collections.abc import Sequence

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QFontMetrics, QPainter
from PyQt6.QtWidgets import QWidget

from monitor.history import History
from monitor.ui import theme
from monitor.ui.plots.axes import value_text
from monitor.ui.plots.curves import Trace, draw_swatch
from monitor.ui.session import Session
from monitor.ui.widgets import styled_font

_MARGIN, _SWATCH, _GAP = 8, 11, 4
_LONGEST_LABEL = 200


class Legend:
    """Clicking an entry hides its trace. Each value has room of a fixed width, so that nothing jumps."""

    def __init__(self, plot: QWidget, title: str, traces: Sequence[Trace]) -> None:
        self.hidden: set[Trace] = set()
        self._plot, self._title = plot, title
        self._traces = [trace for trace in traces if trace.label]
        self._entries: list[tuple[Trace, QRectF, str, int]] = []
        self._laid_out_for: tuple[int, int, int] | None = None

    def toggle_at(self, position: QPointF) -> None:
        self.hidden ^= {trace for trace, place, _, _ in self._entries if place.contains(position)}

    def readings(self, session: Session, trace: Trace) -> list[str]:
        """The value, then its change since the second cursor, then the overlaid flight's value."""
        value = _value(session.history, trace, session.cursor_s)
        texts = [value_text(value)]
        if session.second_cursor_s is not None:
            texts.append(f"Δ{value_text(value - _value(session.history, trace, session.second_cursor_s))}")
        if overlay := session.overlay:
            texts.append(f"({value_text(_value(overlay.history, trace, session.cursor_s - overlay.shift_s))})")
        return texts

    def draw(self, painter: QPainter, session: Session) -> int:
        """Returns the height that it took."""
        plot, colours = self._plot, theme.current()
        metrics, bold = plot.fontMetrics(), styled_font(plot.font(), bold=True)
        self._lay_out(QFontMetrics(bold), 1 + (session.second_cursor_s is not None) + (session.overlay is not None))
        painter.setFont(bold)
        painter.setPen(QColor(colours.text))
        title = QFontMetrics(bold).elidedText(self._title, Qt.TextElideMode.ElideMiddle, plot.width() - 2 * _MARGIN)
        painter.drawText(_MARGIN, 3 + metrics.ascent(), title)
        painter.setFont(plot.font())
        for trace, place, label, label_width in self._entries:
            hidden = trace in self.hidden
            swatch = QRectF(place.left(), place.top(), _SWATCH, place.height())
            draw_swatch(painter, swatch, colours.border if hidden else trace.colour, trace.style)
            x, baseline = int(swatch.right()) + _GAP, int(place.top()) + metrics.ascent()
            painter.setPen(theme.faded(colours.muted, 0.5 if hidden else 1.0))
            painter.drawText(x, baseline, label)
            if not hidden:
                painter.setPen(QColor(colours.text))
                painter.drawText(x + label_width + _GAP, baseline, " ".join(self.readings(session, trace)))
        return int(self._entries[-1][1].bottom() if self._entries else 3 + metrics.height()) + 3

    def _lay_out(self, title_metrics: QFontMetrics, readings: int) -> None:
        plot, metrics = self._plot, self._plot.fontMetrics()
        if self._laid_out_for == (key := (plot.width(), plot.height(), readings)):
            return
        self._laid_out_for, self._entries = key, []
        room = metrics.horizontalAdvance("−0.000" + " Δ−0.000" * (readings - 1))
        x, y = _MARGIN + title_metrics.horizontalAdvance(self._title) + 12, 3
        for trace in self._traces:
            label = metrics.elidedText(trace.label, Qt.TextElideMode.ElideMiddle, _LONGEST_LABEL)
            label_width = metrics.horizontalAdvance(label)
            width = _SWATCH + 2 * _GAP + label_width + room
            if x + width > plot.width():
                x, y = _MARGIN, y + metrics.height()
            if y > max(plot.height() * 0.4, 3 + metrics.height()):
                break
            self._entries.append((trace, QRectF(x, y, width, metrics.height()), label, label_width))
            x += width + 6


def _value(history: History, trace: Trace, time_s: float) -> float:
    row = history.row_at(time_s)
    if not (len(history) and history.has(trace.name) and abs(time_s - history.time[row]) <= history.info.gap_s):
        return float("nan")
    return float(history.read_rows([trace.name], row, row + 1)[trace.name][0]) * trace.scale
