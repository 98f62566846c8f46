"""A run in the formats that other tools read."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from monitor.errors import InputError
from monitor.paths import replacing

if TYPE_CHECKING:
    from monitor.history import History


class Format(NamedTuple):
    label: str
    module: str
    function: str  # takes a History and the path to write


FORMATS = {
    ".csv": Format("CSV", "monitor.export.tables", "write_csv"),
    ".parquet": Format("Parquet", "monitor.export.tables", "write_parquet"),
    ".mcap": Format("MCAP, for PlotJuggler and Foxglove", "monitor.export.mcap_file", "write_mcap"),
    ".acmi": Format("Tacview", "monitor.export.acmi", "write_acmi"),
    ".npz": Format("SHAP arrays", "monitor.export.npz", "write_npz"),
}


def format_of(path: Path) -> Format:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"Cannot export to {path.name}: the name must end in one of {', '.join(FORMATS)}.")
    return FORMATS[path.suffix.lower()]


def export(history: "History", path: Path) -> None:
    """The format follows from the ending. Any file at `path` is replaced, once the new one is whole."""
    chosen = format_of(path)
    with replacing(path) as scratch:
        getattr(importlib.import_module(chosen.module), chosen.function)(history, scratch)
