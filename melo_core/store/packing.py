"""Plain data with arrays in it as one compressed text, and back within limits."""

import base64
import binascii
import json
import math
import zlib
from typing import Any

import numpy as np

from ..base.errors import MeloError
from .forms import Damaged

# For all that one file holds. Two structures of the largest size that is read take half of each.
MOST_TEXT_BYTES, MOST_ARRAY_BYTES = 300_000_000, 1_000_000_000


def pack(data: Any) -> str:
    return _compressed(json.dumps(data, separators=(",", ":"), allow_nan=False, default=_array_record).encode())


def _array_record(array: np.ndarray) -> dict[str, Any]:
    return {"dtype": array.dtype.str, "shape": list(array.shape), "data": _compressed(array.tobytes())}


def _compressed(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data, 1)).decode()


class Unpacker:
    """Unpacks the parts of one file, and refuses it as soon as they pass a limit."""

    def __init__(self) -> None:
        self._text_left, self._arrays_left = MOST_TEXT_BYTES, MOST_ARRAY_BYTES

    def unpack(self, text: str) -> Any:
        """What `pack` was given."""
        data = _expanded(text, self._text_left + 1)
        self._text_left -= len(data)
        if self._text_left < 0:
            raise _too_large(f"{MOST_TEXT_BYTES // 10**6} MB of text")
        return json.loads(data, object_hook=self.array)

    def array(self, record: dict[str, Any]) -> Any:
        """The array that a record describes. Any other record is left as it is."""
        if record.keys() != {"dtype", "shape", "data"}:
            return record
        dtype = np.dtype(record["dtype"])
        size = dtype.itemsize * math.prod(record["shape"])
        self._arrays_left -= abs(size)
        if self._arrays_left < 0:
            raise _too_large(f"{MOST_ARRAY_BYTES // 10**9} GB of numbers")
        return np.frombuffer(bytearray(_expanded(record["data"], size + 1)), dtype).reshape(record["shape"])


def _expanded(text: str, most_bytes: int) -> bytes:
    expander = zlib.decompressobj()
    try:
        data = expander.decompress(base64.b64decode(text), max(most_bytes, 1))
    except (binascii.Error, zlib.error):
        raise Damaged("its packed part cannot be unpacked") from None
    if len(data) < most_bytes and not expander.eof:
        raise Damaged("its packed part is cut short")
    return data


def _too_large(limit: str) -> MeloError:
    return MeloError(f"The saved result unpacks to more than the limit of {limit}, so MELO did not save it as it is.")
