"""The Summary view: verdict, coverage and the operator's log; figures and settings, beside another flight's."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import msgspec
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from monitor.history import History
from monitor.plain_data import flat_items, to_json
from monitor.signals import Command
from monitor.summary import VERDICTS, describe_coverage
from monitor.ui import theme
from monitor.ui.alerts.wording import level_text
from monitor.ui.panel import Panel
from monitor.ui.plots.axes import NO_VALUE, time_text
from monitor.ui.session import Session
from monitor.ui.widgets import PlainLabel, Sheet, box, styled_font, tooltip

_MOST_LOG_LINES = 200


def command_text(command: Command) -> str:
    arguments = dict(command.arguments)
    alerts = arguments.pop("alerts", ())
    named = (
        [" ".join(map(str, key[:2])) for key in alerts if isinstance(key, list | tuple)]
        if isinstance(alerts, list)
        else []
    )
    details = ", ".join([*named, *(f"{name} {value}" for name, value in flat_items(arguments))])
    return f"{command.name}: {details}" if details else command.name


def operator_commands(history: History) -> list[Command]:
    return [event for event in history.events if isinstance(event, Command) and event.name != "tick"]


class Compared(NamedTuple):
    key: str
    ours: str
    theirs: str
    differs: bool


def compared(ours: dict[str, Any], theirs: dict[str, Any]) -> list[Compared]:
    """Each dotted key with its value in both tables, the differences first."""
    tables = [msgspec.json.decode(to_json(table)) for table in (ours, theirs)]  # as a recording would hold them
    first, second = (dict(flat_items(table)) for table in tables)
    values = [
        dict(zip(texts, _leaves(table), strict=False)) for texts, table in zip((first, second), tables, strict=True)
    ]
    rows = [
        Compared(key, first.get(key, NO_VALUE), second.get(key, NO_VALUE), values[0].get(key) != values[1].get(key))
        for key in first | second
    ]
    return sorted(rows, key=lambda row: not row.differs)


def _leaves(table: dict[str, Any]) -> Iterator[Any]:
    for value in table.values():
        yield from _leaves(value) if isinstance(value, dict) else [value]


class OutcomePanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._scroll = Sheet()
        self._shown: object = None
        self.setLayout(box("column", self._scroll))

    def refresh(self) -> None:
        session, history = self.session, self.session.history
        if (shown := (session.running, len(history.events), session.notes, session.info.remarks)) == self._shown:
            return
        self._shown = shown
        summary = history.summary()
        log = [(note.time_s, f"Note: {note.text}") for note in session.notes]
        log += [(command.time_s or 0.0, command_text(command)) for command in operator_commands(history)]
        unknown = "Known when the run ends." if session.running else "Not known for this run."
        serious = [alert for alert in session.alerts if alert.level in ("caution", "warning")]
        sections = {
            "Cautions and warnings": _dated(
                (alert.time_s, f"{level_text(alert.level)}: {alert.message}") for alert in serious
            )
            or ["None."],
            "What was monitored": [
                f"{subject.capitalize()}: {describe_coverage(coverage)}"
                for subject, coverage in summary.monitored.items()
            ]
            or [unknown],
            "Remarks on the data": list(summary.remarks or session.info.remarks),
            "Notes and operator actions": _dated(log) or ["None. N adds a note at the cursor."],
            "File": [str(history.path)] if history.path else [],
        }
        labels = [
            PlainLabel(
                "The run goes on." if session.running else VERDICTS[summary.verdict], bold=True, wrap=True, scale=1.4
            )
        ]
        for title, lines in sections.items():
            if lines:
                labels += [PlainLabel(f"\n{title}", muted=True, bold=True), PlainLabel("\n".join(lines), wrap=True)]
        for label in labels:
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._scroll.set_content(box("column", *labels, None, margin=14, spacing=4))


def _dated(entries: Iterable[tuple[float, str]]) -> list[str]:
    lines = [f"{time_text(time_s)}\t{text}" for time_s, text in sorted(entries)]
    earlier = len(lines) - _MOST_LOG_LINES
    return [f"… and {earlier} earlier", *lines[earlier:]] if earlier > 0 else lines


class _TablePanel(Panel):
    def __init__(self, session: Session, table_of: Callable[[History], dict[str, Any]], when_empty: str) -> None:
        super().__init__(session)
        self._table_of, self._when_empty = table_of, when_empty
        self._shown: object = None
        self.tree = QTreeWidget()
        self.tree.setRootIsDecorated(False)
        self.tree.setHeaderLabels(["Name", "This run", "Overlaid"])
        if header := self.tree.header():
            header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
            header.setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        self.setLayout(box("column", self.tree))

    def refresh(self) -> None:
        session, overlay = self.session, self.session.overlay
        if (shown := (session.running, overlay)) == self._shown:
            return
        self._shown = shown
        self.tree.clear()
        self.tree.setColumnHidden(2, overlay is None)
        ours = self._table_of(session.history)
        rows = compared(ours, self._table_of(overlay.history) if overlay else ours)
        for row in rows or [Compared(self._when_empty, "", "", False)]:
            item = QTreeWidgetItem(self.tree, row[:3])
            for column, text in enumerate(row[:3]):
                item.setToolTip(column, tooltip(text))
                if row.differs:
                    item.setFont(column, styled_font(self.font(), bold=True))
                elif overlay or not column:
                    item.setForeground(column, QColor(theme.current().muted))


class FiguresPanel(_TablePanel):
    def __init__(self, session: Session) -> None:
        super().__init__(session, lambda history: history.summary().metrics, "None until a run has ended in order")


class SettingsPanel(_TablePanel):
    def __init__(self, session: Session) -> None:
        super().__init__(session, lambda history: history.info.scenario, "This run has no scenario")
