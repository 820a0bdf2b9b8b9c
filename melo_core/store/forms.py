"""How each type of value is written, and checked when it is read. A schema is built from these."""

from __future__ import annotations

import json
import math
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..base.geometry import Transform


class Damaged(Exception):
    """A record is not as MELO writes it. `path` leads to the fault."""

    def __init__(self, fault: str) -> None:
        super().__init__(fault)
        self.fault, self.path = fault, list[str]()

    def __str__(self) -> str:
        return f"{'/'.join(self.path)} {self.fault}".lstrip()


@dataclass(frozen=True)
class Form:
    """From a value to plain data, and back. `read` raises Damaged."""

    write: Callable[[Any], Any]
    read: Callable[[Any], Any]
    is_required: bool = True


def _plain(what: str, convert: Callable[[Any], Any], *types: type) -> Form:
    def read(stored: Any) -> Any:
        if type(stored) not in types or (type(stored) is float and not math.isfinite(stored)):
            raise Damaged(f"is not {what}")
        return convert(stored)

    return Form(convert, read)


TEXT = _plain("text", str, str)
FLAG = _plain("true or false", bool, bool)
INTEGER = _plain("a whole number", int, int)
NUMBER = _plain("a number", float, float, int)
NUMBER_OR_NAN = Form(
    lambda value: None if math.isnan(value) else float(value),
    lambda stored: math.nan if stored is None else NUMBER.read(stored),
)
_LIST = _plain("a list", list, list)
_OBJECT = _plain("an object", lambda stored: stored, dict)


def part(stored: Any, key: str, form: Form | None = None) -> Any:
    """One field of a stored object: read by `form`, or as it is."""
    if key not in _OBJECT.read(stored):
        raise Damaged(f"lacks {key}")
    return _at(key, form, stored[key]) if form else stored[key]


def _at(place: str | int, form: Form, stored: Any) -> Any:
    try:
        return form.read(stored)
    except Damaged as error:
        error.path.insert(0, str(place))
        raise


def one_of(*words: str) -> Form:
    def read(stored: Any) -> str:
        if stored not in words:
            raise Damaged(f"is none of {', '.join(words)}")
        return stored

    return Form(str, read)


def optional(form: Form) -> Form:
    return Form(
        lambda value: None if value is None else form.write(value),
        lambda stored: None if stored is None else form.read(stored),
    )


def if_any(form: Form) -> Form:
    """A field that is stored only where it has something to say, and otherwise keeps its default."""
    return replace(form, is_required=False)


def many(form: Form) -> Form:
    """Any number of like values: a list when stored, and a tuple when read."""
    return Form(
        lambda values: [form.write(value) for value in values],
        lambda stored: tuple(_at(place, form, each) for place, each in enumerate(_LIST.read(stored), start=1)),
    )


def fixed(*forms: Form, make: Callable[[Iterable], Any] = tuple) -> Form:
    """So many values, each of its own form."""

    def read(stored: Any) -> Any:
        if len(_LIST.read(stored)) != len(forms):
            raise Damaged(f"does not have {len(forms)} values")
        return make(
            _at(place, form, each) for place, (form, each) in enumerate(zip(forms, stored, strict=True), start=1)
        )

    return Form(lambda values: [form.write(value) for form, value in zip(forms, values, strict=True)], read)


def listed_array(form: Form, dtype: type = float) -> Form:
    """An array that is stored as a list, for people and other programs to read."""
    return Form(lambda array: many(form).write(array.tolist()), lambda stored: np.array(many(form).read(stored), dtype))


def array(kinds: str, *later_axes: int) -> Form:
    """An array within a packed part: of one of NumPy's `kinds`, any number of rows, and these further axes."""

    def read(stored: Any) -> np.ndarray:
        is_array = isinstance(stored, np.ndarray) and stored.ndim > 0
        if not (is_array and stored.dtype.kind in kinds and stored.shape[1:] == later_axes):
            raise Damaged("is not an array of the right type and shape")
        return stored

    return Form(np.asarray, read)


INTEGERS, FLOATS, FLAGS, TEXTS, POINTS = array("iu"), array("f"), array("b"), array("U"), array("f", 3)
VECTOR = Form(np.ndarray.tolist, lambda stored: np.array(fixed(NUMBER, NUMBER, NUMBER).read(stored)))
_MATRIX_ROW = fixed(NUMBER_OR_NAN, NUMBER_OR_NAN, NUMBER_OR_NAN, NUMBER_OR_NAN)
_MATRIX = fixed(_MATRIX_ROW, _MATRIX_ROW, _MATRIX_ROW)


def _read_transform(stored: Any) -> Transform:
    matrix = np.array(_MATRIX.read(stored))
    return Transform(matrix[:, :3], matrix[:, 3])


TRANSFORM = Form(lambda motion: _MATRIX.write(motion.matrix[:3].tolist()), _read_transform)


def fields(make: Callable[..., Any] = dict, /, **stored_as: tuple[str, Form]) -> Form:
    """An object. Each keyword names an attribute in the code, and gives its stored key and form.

    Reading passes the attributes to `make`. So the code can rename an attribute, and the stored key stays.
    """

    def write(value: Any) -> dict[str, Any]:
        values = ((key, form, getattr(value, name)) for name, (key, form) in stored_as.items())
        return {key: form.write(own) for key, form, own in values if form.is_required or own}

    def read(stored: Any) -> Any:
        keys = _OBJECT.read(stored)
        present = {name: (key, form) for name, (key, form) in stored_as.items() if form.is_required or key in keys}
        return make(**{name: part(stored, key, form) for name, (key, form) in present.items()})

    return Form(write, read)


def check_indices(what: str, indices: Any, count: int, lowest: int = 0) -> None:
    values = np.asarray(indices)
    if values.size and not lowest <= values.min() <= values.max() < count:
        raise Damaged(f"refers to {what} that it does not have")


def check_lengths(what: str, *arrays: Any) -> None:
    if len({len(each) for each in arrays}) > 1:
        raise Damaged(f"has unequal numbers of values for its {what}")


def stamp(row: Mapping[str, Any], keys: Sequence[str]) -> int:
    """Identifies a row of a list that people can see, so that its packed part finds it in any order."""
    return zlib.crc32(json.dumps([part(row, key) for key in keys]).encode())


def in_saved_order(name: str, rows: Any, keys: Sequence[str], stamps: Sequence[int]) -> list[dict[str, Any]]:
    """The rows of the list `name` in the order in which they were saved, however they were sorted since."""
    with_stamp = defaultdict(list)
    for row in reversed(_at(name, _LIST, rows)):
        with_stamp[stamp(row, keys)].append(row)
    ordered = [with_stamp[each].pop() for each in stamps if with_stamp[each]]
    if not len(ordered) == len(rows) == len(stamps):
        raise Damaged(f"has other {name.replace('_', ' ')} than those that were saved")
    return ordered
