"""Read recordings and logs off the GUI thread, and put to the operator the questions that a log raises."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import QObject
from PyQt6.QtWidgets import QFileDialog, QWidget

from monitor.contracts import Progress, no_progress
from monitor.history import History
from monitor.jobs import is_recording, load_history
from monitor.recording import SUFFIX
from monitor.sources.logs import LOG_PATTERNS, ChoiceNeeded, LogOptions
from monitor.ui.background import Background
from monitor.ui.shell.compiling import watch_compiler

SCENARIO_SUFFIX = ".toml"


def ask_for_files(parent: QWidget, title: str, scenarios: bool = False, several: bool = False) -> list[Path]:
    patterns = " ".join((f"*{SUFFIX}", *LOG_PATTERNS, *([f"*{SCENARIO_SUFFIX}"] if scenarios else [])))
    kinds = f"{'Scenarios, recordings' if scenarios else 'Recordings'} and logs ({patterns});;All files (*)"
    if several:
        return [Path(name) for name in QFileDialog.getOpenFileNames(parent, title, "", kinds)[0]]
    return [Path(name)] if (name := QFileDialog.getOpenFileName(parent, title, "", kinds)[0]) else []


def load(
    owner: QObject,
    window: QWidget,
    path: Path,
    options: LogOptions | None,
    done: Callable[[History], object],
    failed: Callable[[Exception | None], object],  # with None if the operator declined to answer
    progress: Progress = no_progress,
) -> None:
    """Deleting `owner` cancels it."""
    asking = dataclasses.replace(options or LogOptions(), interactive=True)

    def read(told: Progress) -> History:
        if not is_recording(path):
            watch_compiler()
        return load_history(path, asking, told)

    def ask_or_fail(error: Exception) -> None:
        if not isinstance(error, ChoiceNeeded):
            failed(error)
            return
        from monitor.ui.logs import ask

        if answer := ask(window, path, asking, error):
            load(owner, window, path, answer, done, failed, progress)
        else:
            failed(None)

    Background(owner).run(read, done, ask_or_fail, progress)
