"""Frozen dataclasses as JSON-safe builtins, and back, so that results and sessions are stored whole.

A record is keyed by field names, so renaming a stored field needs a migration. A new field needs only a default.
"""

import base64
import dataclasses
import json
import math
import types
import typing
import zlib
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

_NUMBER, _SAME = "#", "#same"  # an object that occurs twice is stored once, and is one object again when read
_CLASS_OF_SEQUENCE = {list: list, set: set, frozenset: frozenset}


def to_record(value: Any) -> Any:
    """Builtins for a dataclass, array, container or scalar. Fields with `metadata={"stored": False}` are left out.

    >>> from melo_core.base.options import Options
    >>> from_record(Options, to_record(Options(chain_map=(("A", "B"),)))).chain_map
    (('A', 'B'),)
    """
    return _encoded(value, {})


def from_record(kind: Any, record: Any) -> Any:
    """The value that `to_record` was given. `kind` is its type or, for a dict, a dict of the type of each key."""
    return _decoded(kind, record, {})


def pack(record: Any) -> str:
    """A record as compressed ASCII text."""
    return _compressed(json.dumps(record, separators=(",", ":")).encode())


def unpack(text: str) -> Any:
    return json.loads(_expanded(text))


def _encoded(value: Any, seen: dict[int, int]) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, np.ndarray):
        return {"dtype": value.dtype.str, "shape": list(value.shape), "data": _compressed(value.tobytes())}
    if dataclasses.is_dataclass(value):
        if id(value) in seen:
            return {_SAME: seen[id(value)]}
        number = seen[id(value)] = len(seen)
        names = [field.name for field in dataclasses.fields(value) if field.metadata.get("stored", True)]
        return {_NUMBER: number} | {name: _encoded(getattr(value, name), seen) for name in names}
    if isinstance(value, Mapping):
        return [[_encoded(key, seen), _encoded(item, seen)] for key, item in value.items()]
    return [_encoded(item, seen) for item in value]


def _decoded(kind: Any, record: Any, seen: dict[int, Any]) -> Any:
    if record is None:
        return None
    if isinstance(kind, dict):
        return {key: _decoded(kind[key], item, seen) for key, item in record if key in kind}
    origin, parts = typing.get_origin(kind) or kind, typing.get_args(kind)
    if origin in (typing.Union, types.UnionType):
        others = [part for part in parts if part is not types.NoneType]
        return _decoded(others[0], record, seen) if len(others) == 1 else record
    if origin is float:
        return float(record)
    if not isinstance(record, dict | list) or origin is Any:
        return record
    if isinstance(record, dict):
        if not dataclasses.is_dataclass(origin):
            return np.frombuffer(bytearray(_expanded(record["data"])), record["dtype"]).reshape(record["shape"])
        if _SAME not in record:
            cls = typing.cast(type, origin)
            hints = _hints(cls)
            fields = {name: _decoded(hints[name], item, seen) for name, item in record.items() if name in hints}
            seen[record[_NUMBER]] = cls(**fields)
        return seen[record[_SAME if _SAME in record else _NUMBER]]
    if issubclass(origin, Mapping):
        return {_decoded(parts[0], key, seen): _decoded(parts[1], item, seen) for key, item in record}
    if hasattr(origin, "_fields"):
        return origin(
            *(_decoded(hint, item, seen) for hint, item in zip(_hints(origin).values(), record, strict=False))
        )
    kinds = parts if origin is tuple and parts and ... not in parts else (parts or (Any,))[:1] * len(record)
    items = (_decoded(part, item, seen) for part, item in zip(kinds, record, strict=True))
    return _CLASS_OF_SEQUENCE.get(origin, tuple)(items)


@cache
def _hints(cls: type) -> dict[str, Any]:
    return typing.get_type_hints(cls)


def _compressed(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data, 1)).decode()


def _expanded(text: str) -> bytes:
    return zlib.decompress(base64.b64decode(text))
