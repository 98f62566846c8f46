"""PX4's ULog.

pyulog reads the definitions and one message of each topic, which gives the layouts; the rest is copied out in bulk.
A damaged file goes to pyulog whole, since it knows how to find its way back into the stream.
"""

import contextlib
import io
from pathlib import Path

import numpy as np
import pyulog

from monitor.contracts import Progress
from monitor.errors import InputError
from monitor.kernels import kernel
from monitor.sources.logs import px4
from monitor.sources.logs.messages import Message, Picker
from monitor.sources.logs.model import Log, Values, counted
from monitor.sources.logs.records import CUT_SHORT, Bytes, Offsets, by_kind, fields_of, gather, load_padded

_FILE_HEADER = 16
_DATA = ord("D")
_DATA_HEADER = np.dtype([("size", "<u2"), ("type", "u1"), ("id", "<u2")])  # the size counts from the id on


def read(path: Path, progress: Progress) -> Log:
    content, size = load_padded(path)
    if not content[:7].tobytes().startswith(pyulog.ULog.HEADER_BYTES) or size < _FILE_HEADER:
        raise InputError(f"{path} is not a ULog file: it does not start with ULog's header.")
    offsets, end, intact = _index(content, size)
    progress(0.2)
    remarks = [CUT_SHORT] if intact and end < size else []
    ulog, topics = _in_bulk(path, content, offsets, progress) if intact else (None, None)
    if ulog is None or topics is None:
        ulog = _parse(path, content[:size].tobytes())
        topics = [topic.data for topic in ulog.data_list]
        if ulog.file_corruption:
            remarks.append("The log is damaged; the messages that could not be read are left out.")
    if ulog.dropouts:
        lost_s = sum(dropout.duration for dropout in ulog.dropouts) / 1000
        remarks.append(f"The logger reports {counted(len(ulog.dropouts), 'dropout')}, {lost_s:.2f} s in all.")
    messages = [_message(topic, fields) for topic, fields in zip(ulog.data_list, topics, strict=True)]
    picker = Picker(path, [message for message in messages if message], remarks)
    px4.pick_signals(picker)
    picker.log.start_s = ulog.start_timestamp / 1e6
    return picker.log


@kernel()
def _index(content: Bytes, size: int) -> tuple[Offsets, int, bool]:
    """Where each whole message starts, where the last ends, and whether each had a letter for its type."""
    offsets = np.empty(size // 4 + 1, np.int64)
    count, at = 0, _FILE_HEADER
    while at + 3 <= size:
        length = np.int64(content[at]) + 256 * np.int64(content[at + 1])
        if length == 0 or not 65 <= content[at + 2] <= 90:
            return offsets[:count].copy(), at, False
        if at + 3 + length > size:
            break
        offsets[count] = at
        count += 1
        at += 3 + length
    return offsets[:count].copy(), at, True


def _in_bulk(
    path: Path, content: Bytes, offsets: Offsets, progress: Progress
) -> tuple[pyulog.ULog, list[dict[str, Values]] | None]:
    headers = gather(content, offsets, _DATA_HEADER)
    is_data = headers["type"] == _DATA
    data_rows = np.flatnonzero(is_data)
    rows_by_id = {id_: data_rows[rows] for id_, rows in by_kind(headers["id"][is_data]).items()}
    shown = ~is_data
    shown[[rows[0] for rows in rows_by_id.values()]] = True
    spans = zip(offsets[shown].tolist(), headers["size"][shown].tolist(), strict=True)
    ulog = _parse(path, b"".join([content.data[:_FILE_HEADER], *(content.data[at : at + 3 + n] for at, n in spans)]))
    if ulog.file_corruption or ulog.has_data_appended:
        return ulog, None
    topics = []
    for topic in ulog.data_list:
        rows = rows_by_id[topic.msg_id]
        if np.ptp(headers["size"][rows]):
            return ulog, None
        dtype = np.dtype([(name, values.dtype) for name, values in topic.data.items()])
        topics.append(fields_of(gather(content, offsets[rows] + _DATA_HEADER.itemsize, dtype)))
        progress(0.2 + 0.8 * len(topics) / len(ulog.data_list))
    return ulog, topics


def _parse(path: Path, content: bytes) -> pyulog.ULog:
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # its warnings would spoil --json
            return pyulog.ULog(io.BytesIO(content))
    except Exception as error:  # which kinds pyulog raises for a malformed file depends on its version
        raise InputError(f"{path} is not a readable ULog file: {error}.") from error


def _message(topic: pyulog.ULog.Data, fields: dict[str, Values]) -> Message | None:
    if "timestamp" not in fields:
        return None
    text = {field.field_name for field in topic.field_data if field.type_str == "char"}
    numbers = {name: values for name, values in fields.items() if name not in text and "_padding" not in name}
    return Message(topic.name, topic.multi_id, numbers.pop("timestamp") / 1e6, numbers)
