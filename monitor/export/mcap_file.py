"""MCAP with JSON messages and JSON schemas, which PlotJuggler and Foxglove both read.

Both take a dot as a path separator, so `lateral.shap` becomes the field `shap` of the topic `/lateral`.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from mcap.well_known import MessageEncoding, SchemaEncoding
from mcap.writer import Writer

from monitor import __version__
from monitor.alerts.events import AlertEvent
from monitor.history import History
from monitor.signals import TIME, Block, Channel
from monitor.summary import flat_items

_ALERT_WORDS = ("change", "level", "kind", "subject", "message")


def write_mcap(history: History, path: Path) -> None:
    topics: dict[str, dict[str, Channel]] = defaultdict(dict)
    for channel in history.info.channels:
        group, _, field = channel.name.partition(".")
        topics[f"/{group}" if field else "/signals"][field or group] = channel
    origin_s = min(history.start_s, 0.0)  # MCAP's clock cannot be negative, and training is

    with path.open("wb") as file:
        writer = Writer(file)
        writer.start(library=f"wingsight {__version__}")
        writer.add_metadata("run", {"title": history.info.title, **dict(flat_items(history.info.scenario))})
        ids = {
            topic: _register(writer, topic, {field: _property(channel) for field, channel in fields.items()})
            for topic, fields in topics.items()
        }
        for block in history.blocks():
            stamps = np.rint((block.time - origin_s) * 1e9).astype(np.uint64).tolist()
            streams = [_messages(block, fields) for fields in topics.values()]
            for stamp, *messages in zip(stamps, *streams, strict=True):
                for topic_id, message in zip(ids.values(), messages, strict=True):
                    if message:
                        writer.add_message(topic_id, stamp, msgspec.json.encode(message), stamp)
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


def _property(channel: Channel) -> dict[str, Any]:
    description = f"{channel.title} ({channel.unit})" if channel.unit else channel.title
    if channel.width:
        return {"type": "array", "items": {"type": "number"}, "description": description}
    return {"type": "string" if channel.categories else "number", "description": description}


def _messages(block: Block, fields: dict[str, Channel]) -> Iterator[dict[str, Any]]:
    """JSON has no NaN, so a value that was not sampled is left out. An array keeps its places, with null."""
    columns = []
    for channel in fields.values():
        values = block[channel.name]
        sampled = np.isfinite(values).reshape(len(block), -1).any(axis=1)
        column = values.tolist()
        if channel.categories:
            column = [channel.categories[code] for code in np.where(sampled, values, 0).astype(int).tolist()]
        for row in np.flatnonzero(~sampled).tolist():
            column[row] = None
        columns.append(column)
    for sample in zip(*columns, strict=True):
        yield {field: value for field, value in zip(fields, sample, strict=True) if value is not None}
