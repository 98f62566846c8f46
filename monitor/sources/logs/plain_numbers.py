"""A fast path for the usual large log: rows of short, unquoted numbers. Anything else is left to pyarrow."""

import numpy as np
from numpy.typing import NDArray

from monitor.kernels import kernel
from monitor.signals import Floats

# Up to these, digits and power of ten are both exact doubles, so one division or product rounds correctly.
_MOST_DIGITS = 15
_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])
_ZERO, _NINE, _MINUS, _PLUS, _LINE_FEED, _RETURN, _SMALL_E, _CAPITAL_E = b"09-+\n\reE"


def parse_plain(content: bytes, width: int, separator: str, mark: str) -> Floats | None:
    """The table by column, with NaN for an empty cell, or None if it holds anything else."""
    if not content.endswith(b"\n") or separator in (" ", mark):
        return None
    text = np.frombuffer(content, np.uint8)
    rows = int(np.count_nonzero(text == _LINE_FEED))
    if rows * width > len(text):
        return None
    table = np.empty((width, rows))
    return table if _fill(text, ord(separator), ord(mark), table) else None


@kernel()
def _fill(text: NDArray[np.uint8], separator: int, mark: int, table: Floats) -> bool:
    """Every row ends in a line feed, which stops each scan, so none runs off the end."""
    width, rows = table.shape
    at = np.uint64(0)  # unsigned, which spares each look-up the test for a negative index
    one = np.uint64(1)
    for row in range(rows):
        for column in range(width):
            start, negative = at, text[at] == _MINUS
            at += np.uint64(negative)
            digits = count = power = 0
            while _ZERO <= text[at] <= _NINE:
                digits, count, at = 10 * digits + (int(np.int64(text[at])) - _ZERO), count + 1, at + one
            if text[at] == mark:
                at += one
                while _ZERO <= text[at] <= _NINE:
                    digits, count, at = 10 * digits + (int(np.int64(text[at])) - _ZERO), count + 1, at + one
                    power -= 1
            if count and (text[at] == _SMALL_E or text[at] == _CAPITAL_E):
                sign = -1 if text[at + one] == _MINUS else 1
                at += one + np.uint64(text[at + one] == _MINUS or text[at + one] == _PLUS)
                exponent, first = 0, at
                while _ZERO <= text[at] <= _NINE and exponent < 100:
                    exponent, at = 10 * exponent + (int(np.int64(text[at])) - _ZERO), at + one
                if at == first:
                    return False
                power += sign * exponent
            if count > _MOST_DIGITS or abs(power) >= len(_POWERS_OF_TEN) or (not count and at != start):
                return False
            value = digits / _POWERS_OF_TEN[-power] if power < 0 else digits * _POWERS_OF_TEN[power]
            table[column, row] = (-value if negative else value) if count else np.nan
            is_last = column == width - 1
            at += np.uint64(is_last and text[at] == _RETURN)
            if text[at] != (_LINE_FEED if is_last else separator):
                return False
            at += one
    return True
