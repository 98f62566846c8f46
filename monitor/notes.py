"""Notes and review actions, kept in a file beside the recording or log so that the recording never changes."""

from pathlib import Path

import msgspec

from monitor.errors import InputError
from monitor.paths import companion, replacing
from monitor.signals import Command

FORMAT_VERSION = 1
MAX_FILE_BYTES = 16 << 20


class Note(msgspec.Struct, frozen=True, order=True):
    time_s: float
    text: str


class Notes(msgspec.Struct):
    format_version: int = FORMAT_VERSION
    notes: list[Note] = []
    commands: list[Command] = []  # acknowledged or shelved when no worker was there to record it


def load_notes(recording: Path) -> Notes:
    path = companion(recording, "notes")
    if not path.exists():
        return Notes()
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than 16 MB, the limit for notes.")
        notes = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=Notes)
    except (OSError, ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise InputError(f"Cannot read the notes in {path}: {error}.") from error
    if notes.format_version > FORMAT_VERSION:
        raise InputError(f"{path} has format version {notes.format_version}; update Wingsight to open it.")
    return notes


def save_notes(recording: Path, notes: Notes) -> None:
    load_notes(recording)  # never write over notes that could not be read
    with replacing(companion(recording, "notes")) as scratch:
        scratch.write_bytes(msgspec.json.format(msgspec.json.encode(notes)))
