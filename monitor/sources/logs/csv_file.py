"""CSV and its relatives, as programs write them and as spreadsheets save them."""

import csv
import io
import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TextIO

import pyarrow as pa
import pyarrow.csv

from monitor.contracts import Progress
from monitor.errors import InputError
from monitor.sources.logs.cells import Cells, Numbers, cells_for, decimal_marks, is_number
from monitor.sources.logs.csv_layout import Layout, find_layout, is_comment, split_rows
from monitor.sources.logs.limits import MAX_LINE_CHARACTERS, check_channel_count, check_value_count
from monitor.sources.logs.model import Column, Log, Topic, counted
from monitor.sources.logs.names import with_vectors

PIECE_CHARACTERS = 4 << 20
_THREADS = min(4, os.cpu_count() or 1)
_HEAD_LINES = 300
_HEAD_CHARACTERS = 200_000


def read(path: Path, progress: Progress) -> Log:
    columns, remarks = read_columns(path, progress)
    return Log([Topic(None, with_vectors(columns))], remarks)


def read_columns(path: Path, progress: Progress) -> tuple[list[Column], list[str]]:
    size = path.stat().st_size
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        try:
            head = _head(file)
            check_channel_count(path, max(line.count(mark) for line in head for mark in ",;\t"))
            table = _Table(find_layout(head))
            for piece in _in_parallel(table.parse, _pieces("".join(head[table.layout.skipped_lines :]), file)):
                table.add(piece)
                check_value_count(path, table.rows * len(table.cells))
                progress(file.buffer.tell() / size)
        except InputError as error:
            if str(error).startswith(str(path)):
                raise
            raise InputError(f"{path}: {error}.") from error
    return table.finish()


def _head(file: TextIO) -> list[str]:
    lines: list[str] = []
    characters = 0
    while len(lines) < _HEAD_LINES and (characters < _HEAD_CHARACTERS or len(lines) < 20) and (line := _line(file)):
        lines.append(line)
        characters += len(line)
    if not lines or "\0" in lines[0]:
        raise InputError("it is not UTF-8 text. If it is a table, save it as CSV in UTF-8" if lines else "it is empty")
    return lines


def _line(file: TextIO) -> str:
    line = file.readline(MAX_LINE_CHARACTERS)
    if len(line) == MAX_LINE_CHARACTERS and "\0" not in line:
        raise InputError(f"a line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
    return line


def _pieces(head: str, file: TextIO) -> Iterator[str]:
    while piece := head + file.read(PIECE_CHARACTERS) + _line(file):
        head = ""
        if '"' in piece and piece.count('"') % 2:  # a quoted cell goes on in the next lines
            for _ in range(100):
                piece += (line := _line(file))
                if line.count('"') % 2:
                    break
        yield piece


class _Piece(NamedTuple):
    columns: list[pa.Array]  # numbers where all cells are plain ones, otherwise text
    damaged_lines: int
    cut: bool


def _in_parallel(parse: Callable[[str], _Piece], texts: Iterator[str]) -> Iterator[_Piece]:
    """In order, and only a few pieces ahead, so that the file is never in memory whole."""
    with ThreadPoolExecutor(_THREADS) as pool:
        pending: deque[Future[_Piece]] = deque()
        for text in texts:
            pending.append(pool.submit(parse, text))
            if len(pending) > _THREADS:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


class _Table:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.rows = 0
        self._damaged = 0
        self._cut = False
        numbers = [cell.strip() for cells in layout.sample for cell in cells if is_number(cell)]
        marks = decimal_marks(numbers)
        mark = marks.pop() if len(marks) == 1 else None
        names = _distinct(layout.names)
        self.cells: list[Cells] = [cells_for(*pair, mark) for pair in zip(names, layout.sample, strict=True)]
        self._plain = [isinstance(cells, Numbers) and mark != "," for cells in self.cells]

    def parse(self, text: str) -> _Piece:
        """Runs on several threads at once, so it changes nothing."""
        text, cut = (text, False) if text.endswith("\n") else self._without_cut_row(text)
        try:
            table, damaged = self._split(text, self.layout.separator), 0
        except pa.ArrowInvalid:
            text, damaged = self._squared(text)
            table = self._split(text, ",")
        columns = []
        for chunked, plain in zip(table.columns, self._plain, strict=True) if table.num_rows else ():
            column = chunked.chunk(0) if chunked.num_chunks == 1 else pa.concat_arrays(chunked.chunks)
            with suppress(pa.ArrowInvalid):
                column = column.cast(pa.float64()) if plain else column
            columns.append(column)
        return _Piece(columns, damaged, cut)

    def add(self, piece: _Piece) -> None:
        for cells, column in zip(self.cells, piece.columns, strict=False):
            cells.add(column)
        self.rows += len(piece.columns[0]) if piece.columns else 0
        self._damaged += piece.damaged_lines
        self._cut |= piece.cut

    def finish(self) -> tuple[list[Column], list[str]]:
        columns = [column for cells in self.cells if (column := cells.column())]
        remarks = ["The log is cut short: its last row is incomplete and was left out."] if self._cut else []
        if self._damaged:
            remarks.append(f"Dropped {counted(self._damaged, 'line')} with the wrong number of cells.")
        unnamed = {cells.name for cells, name in zip(self.cells, self.layout.names, strict=True) if not name}
        columns = [c for c in columns if c.channel.name not in unnamed or (c.values == c.values).any()]
        return columns, remarks + [remark for cells in self.cells for remark in cells.remarks()]

    def _split(self, text: str, separator: str) -> pa.Table:
        """Every cell as text: `Cells` converts a column at a time, so one odd cell slows only its own."""
        content = text.encode() or b"\n"
        if separator == " " or b"\0" in content:
            raise pa.ArrowInvalid("needs tidying")
        names = [str(index) for index in range(len(self.cells))]
        return pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=names, block_size=len(content) + 1, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )

    def _squared(self, piece: str) -> tuple[str, int]:
        """The piece with every row at full width. Many short rows omit empty cells; a rare one is damaged."""
        width = len(self.cells)
        rows = split_rows(list(io.StringIO(piece.replace("\0", "?"))), self.layout.separator)
        rows = [row for row in rows if any(cell.strip() for cell in row) and not is_comment(row)]
        short = sum(len(row) < width for row in rows)
        shortest = 2 if short > max(2, len(rows) // 10) else max(i for i, n in enumerate(self.layout.names) if n) + 1
        kept = [(row + [""] * width)[:width] for row in rows if len(row) >= shortest and not any(row[width:])]
        text = io.StringIO()
        csv.writer(text).writerows(kept)
        return text.getvalue(), len(rows) - len(kept)

    def _without_cut_row(self, piece: str) -> tuple[str, bool]:
        """A last line without a line end is whole unless it lacks cells, or digits that every row above it has."""
        whole, _, last = piece.rstrip("\0").rpartition("\n")
        above = [row for row in split_rows(whole.rsplit("\n", 20)[-20:], self.layout.separator) if row]
        cells = next(iter(split_rows([last], self.layout.separator)), [])
        cut = False
        if above and cells:
            decimals = {_decimals(row[-1]) for row in above}
            lacks_digits = len(above) > 4 and len(decimals) == 1 and _decimals(cells[-1]) < min(decimals)
            cut = lacks_digits or len(cells) < min(map(len, above))
        return (f"{whole}\n" if cut else f"{whole}\n{last}\n"), cut


def _decimals(cell: str) -> int:
    return len(cell.replace(",", ".").partition(".")[2]) if cell else -1


def _distinct(names: list[str]) -> list[str]:
    distinct: dict[str, None] = {}
    for number, name in enumerate(names, start=1):
        distinct[f"{name} (column {number})" if name in distinct else name or f"column {number}"] = None
    return list(distinct)
