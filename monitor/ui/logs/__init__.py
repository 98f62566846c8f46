"""The questions that opening a log can raise."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PyQt6.QtWidgets import QDialog, QWidget

from monitor.sources.logs import AircraftNeeded, ChoiceNeeded, LogOptions, MappingNeeded
from monitor.ui.dialogs import show_dialog
from monitor.ui.logs.aircraft_dialog import AircraftDialog
from monitor.ui.logs.mapping_dialog import MappingDialog


def ask(
    parent: QWidget, path: Path, options: LogOptions, question: ChoiceNeeded, answered: Callable[[LogOptions], object]
) -> QDialog:
    """`answered` gets the options to open the log with, unless the user cancels."""
    if isinstance(question, AircraftNeeded):
        picker = AircraftDialog(parent, path, question.aircraft)
        picker.accepted.connect(lambda: answered(replace(options, pair=picker.pair())))
        return show_dialog(picker)
    assert isinstance(question, MappingNeeded)
    mapper = MappingDialog(parent, question)
    mapper.accepted.connect(lambda: answered(replace(options, map_file=mapper.saved_map)))
    return show_dialog(mapper)
