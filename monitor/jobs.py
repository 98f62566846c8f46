"""What the user asked to see: a run to fly now, or a file to look back on."""

import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

from monitor.contracts import Progress, Source, no_progress, part_of
from monitor.history import CACHE_BYTES, PAGE_ROWS, History
from monitor.notes import load_notes
from monitor.paths import cache_folder
from monitor.pipeline import Pipeline
from monitor.recording import SUFFIX, Recorder
from monitor.scenario import load_scenario
from monitor.sources.logs import LogOptions, open_log
from monitor.sources.logs.formats import RECORDING


@dataclass(frozen=True)
class LiveJob:
    title: str
    open: Callable[[Progress], Source]  # called on the worker thread
    out: Path | None = None  # None records to the user's data folder
    force: bool = False
    record: bool = True
    demo: bool = False  # the window paces it and adds captions


@dataclass(frozen=True)
class ReplayJob:
    path: Path
    other: Path | None = None  # overlaid
    options: LogOptions | None = None


Job: TypeAlias = LiveJob | ReplayJob


def scenario_job(name: str, overrides: Iterable[str] = (), seed: int | None = None, demo: bool = False) -> LiveJob:
    """The scenario is read on the worker thread, so that the window need not wait for numba to import."""
    overrides = tuple(overrides)
    return LiveJob(Path(name).stem, lambda progress: load_scenario(name, overrides).open(seed), demo=demo)


def is_recording(path: Path) -> bool:
    """By its ending or, since `--out` takes any name, by the marker that starts an Arrow stream."""
    if path.suffix.lower() == SUFFIX:
        return True
    try:
        with path.open("rb") as file:
            return file.read(4) in RECORDING.signatures
    except OSError:
        return False


def load_history(path: Path, options: LogOptions | None = None, progress: Progress = no_progress) -> History:
    """A recording as it was recorded, or a log as the pipeline judges it, with the actions taken in review."""
    history = History.open(path, progress) if is_recording(path) else _judge_log(path, options, progress)
    history.add_events(load_notes(path).commands)
    return history


def _judge_log(path: Path, options: LogOptions | None, progress: Progress) -> History:
    source = open_log(path, options, part_of(progress, 0, 0.5))
    return history_of(source, part_of(progress, 0.5, 0.5), path)


def history_of(source: Source, progress: Progress = no_progress, path: Path | None = None) -> History:
    """Run a source to its end through the pipeline. A large run is spooled to disk for as long as its History lives."""
    info, spool = source.info, None
    if (info.end_s or 0) / info.period_s * sum(channel.width or 1 for channel in info.channels) * 8 > CACHE_BYTES:
        cache_folder().mkdir(parents=True, exist_ok=True)
        spool = TemporaryDirectory(prefix="spool-", dir=cache_folder())
    pipeline = Pipeline(source, Recorder(Path(spool.name) / f"run{SUFFIX}") if spool else None)
    history = History(pipeline.info, path)
    if spool:
        weakref.finalize(history, spool.cleanup)
    try:
        while (update := pipeline.step(PAGE_ROWS)) is not None:
            history.append(update)
            progress(update.info.fraction_done(history.start_s, history.end_s))
    finally:
        history.append(pipeline.close())
    history.final_summary = pipeline.summary()
    return history
