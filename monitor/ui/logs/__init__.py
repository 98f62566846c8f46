"""The questions that opening a log can raise."""

from dataclasses import replace
from pathlib import Path

from PyQt6.QtWidgets import QWidget

from monitor.sources.logs import AircraftNeeded, ChoiceNeeded, LogOptions, MappingNeeded
from monitor.ui.logs.aircraft_dialog import AircraftDialog
from monitor.ui.logs.mapping_dialog import MappingDialog


def ask(parent: QWidget | None, path: Path, options: LogOptions, question: ChoiceNeeded) -> LogOptions | None:
    """On the GUI thread: the options to open the log with, or None if the user cancels."""
    if isinstance(question, AircraftNeeded):
        picker = AircraftDialog(parent, path, question.aircraft)
        answer = replace(options, pair=picker.pair()) if picker.exec() else None
        picker.deleteLater()
        return answer
    assert isinstance(question, MappingNeeded)
    dialog = MappingDialog(parent, question)
    answer = replace(options, map_file=dialog.saved_map) if dialog.exec() else None
    dialog.deleteLater()
    return answer
