"""MCAP with JSON messages and JSON schemas, which PlotJuggler and Foxglove both read.

Both take a dot as a path separator, so `lateral.shap` becomes the field `shap` of the object `lateral`.
"""

from pathlib import Path
from typing import Any, TypeAlias

import msgspec
import numpy as np
from mcap.well_known import MessageEncoding, SchemaEncoding
from mcap.writer import Writer

from monitor import __version__
from monitor.alerts.events import AlertEvent
from monitor.history import History
from monitor.plain_data import flat_items
from monitor.signals import TIME, Block, Channel

Node: TypeAlias = "Channel | dict[str, Node]"

_ROWS_AT_ONCE = 256  # more would leave the garbage collector a great many lists to walk
_ALERT_WORDS = ("change", "level", "kind", "subject", "message")


def write_mcap(history: History, path: Path) -> None:
    fields = _nested(history.info.channels)
    origin_s = min(history.start_s, 0.0)  # MCAP's clock cannot be negative, and training is

    with path.open("wb") as file:
        writer = Writer(file)
        writer.start(library=f"wingsight {__version__}")
        writer.add_metadata("run", {"title": history.info.title, **dict(flat_items(history.info.scenario))})
        signals_id = _register(writer, "/signals", _schema(fields)["properties"])
        for block in history.blocks(rows=_ROWS_AT_ONCE):
            stamps = np.rint((block.time - origin_s) * 1e9).astype(np.uint64).tolist()
            for stamp, message in zip(stamps, _column(block, fields), strict=True):
                writer.add_message(signals_id, stamp, msgspec.json.encode(message), stamp)
        properties = {TIME: {"type": "number"}} | {word: {"type": "string"} for word in _ALERT_WORDS}
        alerts_id = _register(writer, "/alerts", properties)
        for event in history.events:
            if isinstance(event, AlertEvent):
                stamp = max(round((event.time_s - origin_s) * 1e9), 0)
                data = msgspec.json.encode({name: getattr(event, name) for name in properties})
                writer.add_message(alerts_id, stamp, data, stamp)
        writer.finish()


def _register(writer: Writer, topic: str, properties: dict[str, Any]) -> int:
    schema = msgspec.json.encode({"type": "object", "properties": properties})
    schema_id = writer.register_schema(f"wingsight.{topic[1:]}", SchemaEncoding.JSONSchema, schema)
    return writer.register_channel(topic, MessageEncoding.JSON, schema_id)


def _nested(channels: tuple[Channel, ...]) -> dict[str, Node]:
    names = {channel.name for channel in channels}
    fields: dict[str, Any] = {}
    for channel in channels:
        group, _, field = channel.name.partition(".")
        if field and group not in names:
            fields.setdefault(group, {})[field] = channel
        else:
            fields[channel.name] = channel
    return fields


def _schema(node: Node) -> dict[str, Any]:
    if not isinstance(node, Channel):
        return {"type": "object", "properties": {name: _schema(child) for name, child in node.items()}}
    description = f"{node.title} ({node.unit})" if node.unit else node.title
    if node.width:
        return {"type": "array", "items": {"type": "number"}, "description": description}
    return {"type": "string" if node.categories else "number", "description": description}


def _column(block: Block, node: Node) -> list[Any]:
    """JSON has no NaN, so a value that was not sampled is left out. An array keeps its places, with null."""
    if not isinstance(node, Channel):
        samples = zip(*(_column(block, child) for child in node.values()), strict=True)
        return [{name: value for name, value in zip(node, row, strict=True) if value is not None} for row in samples]
    values = block[node.name]
    sampled = np.isfinite(values).reshape(len(block), -1).any(axis=1)
    column = values.tolist()
    if node.categories:
        column = [node.categories[code] for code in np.where(sampled, values, 0).astype(int).tolist()]
    for row in np.flatnonzero(~sampled).tolist():
        column[row] = None
    return column
