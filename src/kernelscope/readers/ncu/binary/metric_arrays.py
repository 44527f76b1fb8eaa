"""Decodes a launch's thousands of metric messages with NumPy instead of a Python step for each.

ncu writes each one as `name id, value, per-instance values`, so the name and the value sit in its first bytes and the
bulky rest is never touched. A message written any other way goes through protobuf.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelscope.readers.ncu.binary import schema

# Protobuf tags: field number << 3 | wire type.
_NAME_TAG, _VALUE_TAG = 0x08, 0x12
_DOUBLE_TAG, _UINT32_TAG, _UINT64_TAG = 0x19, 0x20, 0x28
# Holds the longest plain start: tag, 3 bytes of id, tag, length, tag, 10 bytes of varint.
_HEAD = 17
_MAX_ID = 2**31 - 1

Bytes = NDArray[np.uint8]


class MetricArrays(NamedTuple):
    name_ids: NDArray[np.int32]
    values: NDArray[np.float64]
    """NaN for text, and for a metric that has only per-instance values."""
    text_ids: NDArray[np.int32]
    """Positions in the decoder's `texts`, or -1."""


class MetricDecoder:
    def __init__(self) -> None:
        self.texts: dict[bytes, int] = {}
        # Every launch repeats the same long lists of metric names as text.
        self._text_messages: dict[bytes, tuple[int, float, int]] = {}

    def decode(self, messages: list[bytes]) -> MetricArrays:
        count = len(messages)
        heads = np.array(messages, dtype=f"S{_HEAD}").view(np.uint8).reshape(count, _HEAD)
        name_ids, name_length = _varints(heads[:, 1:4])
        # From the value's tag on, whatever the length of the id before it.
        field = np.where((name_length == 1)[:, None], heads[:, 2:15], heads[:, 3:16])
        long_ids = name_length == 3
        field[long_ids] = heads[long_ids, 4:17]
        size, kind, payload = field[:, 1], field[:, 2], field[:, 3:]
        plain = (heads[:, 0] == _NAME_TAG) & (name_length > 0) & (field[:, 0] == _VALUE_TAG)

        values = np.full(count, np.nan)
        done = plain & (kind == _DOUBLE_TAG) & (size == 9)
        values[done] = payload[done, :8].view("<f8")[:, 0]
        integers = np.flatnonzero(plain & ((kind == _UINT64_TAG) | (kind == _UINT32_TAG)))
        numbers, length = _varints(payload[integers])
        values[integers] = numbers
        done[integers] = (length > 0) & (length + 1 == size[integers])

        arrays = MetricArrays(name_ids.astype(np.int32), values, np.full(count, -1, np.int32))
        rest = np.flatnonzero(~done).tolist()
        if rest:
            decoded = [self._decode_one(messages[index]) for index in rest]
            arrays.name_ids[rest], arrays.values[rest], arrays.text_ids[rest] = zip(*decoded, strict=True)
        return arrays

    def _decode_one(self, message: bytes) -> tuple[int, float, int]:
        if decoded := self._text_messages.get(message):
            return decoded
        metric = schema.parse("Metric", message)
        name_id = min(metric.name_id, _MAX_ID)
        for field, value in metric.value.ListFields():
            if field.name != "text":
                return name_id, value, -1
            self._text_messages[message] = name_id, np.nan, self.texts.setdefault(value, len(self.texts))
            return self._text_messages[message]
        return name_id, np.nan, -1


def _varints(rows: Bytes) -> tuple[NDArray[np.uint64], NDArray[np.intp]]:
    """The varint that starts each row, and its length in bytes: 0 where it does not end within the row."""
    numbers = (rows[:, 0] & 0x7F).astype(np.uint64)
    length = np.ones(len(rows), np.intp)
    unfinished = np.flatnonzero(rows[:, 0] > 0x7F)
    for position in range(1, rows.shape[1]):
        if not len(unfinished):
            break
        digits = rows[unfinished, position]
        numbers[unfinished] |= (digits & 0x7F).astype(np.uint64) << np.uint64(7 * position)
        length[unfinished] = position + 1
        unfinished = unfinished[digits > 0x7F]
    length[unfinished] = 0
    return numbers, length
