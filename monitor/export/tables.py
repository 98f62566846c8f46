"""CSV and Parquet: one row a sample, under the recording's column names."""

from pathlib import Path

import msgspec
import pyarrow.csv
import pyarrow.parquet

from monitor.arrow_columns import schema_of, to_batch
from monitor.history import History
from monitor.plain_data import to_json
from monitor.signals import Block, Channel
from monitor.spreadsheets import as_text

_ROWS_PER_GROUP = 1 << 15


def write_csv(history: History, path: Path) -> None:
    """A vector becomes one column for each element. A value that was not sampled is an empty cell."""
    flat = [
        Channel(as_text(name), categories=tuple(map(as_text, channel.categories)), integer=channel.integer)
        for channel in history.info.channels
        for name in channel.element_names
    ]
    schema = schema_of(flat)
    with pyarrow.csv.CSVWriter(str(path), schema) as writer:
        for block in history.blocks():
            columns = (column for c in history.info.channels for column in block[c.name].reshape(len(block), -1).T)
            writer.write_batch(to_batch(Block(dict(zip(schema.names, columns, strict=True))), flat, schema))


def write_parquet(history: History, path: Path) -> None:
    """Vectors stay lists. The run's description and its alerts go in the file's metadata, as JSON."""
    channels = history.info.channels
    schema = schema_of(channels, {"run": msgspec.json.encode(history.info), "summary": to_json(history.summary())})
    words = [channel.name for channel in channels if channel.categories]
    with pyarrow.parquet.ParquetWriter(str(path), schema, use_dictionary=words) as writer:
        for block in history.blocks(rows=_ROWS_PER_GROUP):
            writer.write_batch(to_batch(block, channels, schema))
