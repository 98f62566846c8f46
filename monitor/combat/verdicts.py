"""A reviewer's verdicts on a run's warnings, kept in a file beside the recording."""

from pathlib import Path
from typing import Literal

import msgspec

from monitor.contracts import Level
from monitor.errors import InputError
from monitor.paths import companion, replacing

FORMAT_VERSION = 1
MAX_FILE_BYTES = 16 << 20

Ruling = Literal["justified", "nuisance", ""]


class Verdict(msgspec.Struct, frozen=True):
    time_s: float  # with the level, it names the alert
    level: Level
    verdict: Ruling = ""
    note: str = ""


class _Version(msgspec.Struct):
    format_version: int


class _File(_Version):
    verdicts: list[Verdict]


def load_verdicts(recording: Path) -> dict[tuple[float, Level], Verdict]:
    path = companion(recording, "review")
    if not path.exists():
        return {}
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than 16 MB, the limit for verdicts.")
        text = path.read_text(encoding="utf-8-sig")
        if (version := msgspec.json.decode(text, type=_Version).format_version) > FORMAT_VERSION:
            raise InputError(f"{path} has format version {version}, which needs a newer Wingsight.")
        verdicts = msgspec.json.decode(text, type=_File).verdicts
    except (OSError, ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise InputError(f"Cannot read the verdicts in {path}: {error}.") from error
    return {(verdict.time_s, verdict.level): verdict for verdict in verdicts}


def save_verdict(recording: Path, verdict: Verdict) -> None:
    """The file is read again first, so that verdicts from another window, or a damaged file, are never overwritten."""
    verdicts = load_verdicts(recording) | {(verdict.time_s, verdict.level): verdict}
    kept = [each for _, each in sorted(verdicts.items()) if each.verdict or each.note]
    with replacing(companion(recording, "review")) as scratch:
        scratch.write_bytes(msgspec.json.format(msgspec.json.encode(_File(FORMAT_VERSION, kept))))
