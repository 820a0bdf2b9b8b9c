"""A stored session is checked as it is read, and its form does not follow the names in the code."""

import json
from dataclasses import fields

import numpy as np
import pytest

from melo_core import MeloError
from melo_core.session import state, storage, tracking
from melo_core.session.commands import Action
from melo_core.session.controller import Controller
from melo_core.store import packing
from tests import models
from tests.memory_viewer import MemoryViewer


@pytest.fixture(scope="module")
def saved():
    """A viewer with a series whose member is open, a ranking, and a highlighted pair on show; and its record."""
    first, second = (models.built(models.without(models.adk(form), (1, 104))) for form in ("open", "closed"))
    viewer = MemoryViewer(open=[first], closed=[second], twin=[first])
    viewer.run(Action("states", ("open closed twin",), {"name": "all"}))
    viewer.run(Action("frame", (2,)))
    viewer.run(Action("mammoth", ("closed", "twin"), {"name": "ranked"}))
    viewer.run(Action("compare", ("open", "closed"), {"name": "lid", "ghost": "first"}))
    viewer.run(Action("highlight", (), {"contact": 1}))
    viewer.run(Action("show", (), {"key": False}))
    return viewer, json.loads(json.dumps(storage.snapshot(viewer.controller)))


def read(viewer, record):
    with storage.explaining_faults():
        return storage.read(viewer, record)


def assert_same(now, then):
    """Field by field, so that one which the schema leaves out is noticed."""
    if type(then).__module__ in (state.__name__, tracking.__name__):
        for field in fields(then):
            assert_same(getattr(now, field.name), getattr(then, field.name))
    elif hasattr(then, "to_dict"):
        assert now.to_dict() == then.to_dict()
    elif hasattr(then, "matrix"):
        assert np.array_equal(now.matrix, then.matrix)
    elif isinstance(then, dict):
        assert_same(list(now.items()), list(then.items()))
    elif isinstance(then, tuple | list):
        for each in zip(now, then, strict=True):
            assert_same(*each)
    else:
        assert np.array_equal(now, then)


def test_every_field_comes_back(saved):
    viewer, record = saved
    other = Controller(viewer)
    storage.restore(other, read(viewer, record))
    assert_same(other.session, viewer.controller.session)
    for handle, tracked in viewer.controller.objects.tracked.items():
        assert_same(other.objects.tracked[handle].memory, tracked.memory)
    assert [named.is_pair for named in other.session.results] == [False, False, True]


@pytest.mark.parametrize(
    ("path", "value", "fault"),
    [
        ("session/shows_key", "yes", "session/shows_key is not true or false"),
        ("session/shown_name", "other", "shows a result that it does not have"),
        ("session/figure", "[]", "is not a view"),
        ("session/highlight/marks", [5000], "refers to residue pairs"),
        ("session/highlight/sticks", [[10**6], []], "refers to atoms"),
        ("session/moves/0/handle", "other", "refers to an object"),
        ("session/results/0/frame", 3, "refers to members"),
        ("session/results/0/frames", [["open", 1]], "unequal numbers of values for its members"),
        ("session/results/1/coloring/by", "rmsf", "a colouring without values"),
        ("session/results/2/b", None, "a pair without its two structures"),
        ("session/results/2/a/parts/0/row", np.zeros(3, int), "unequal numbers of values for its atoms"),
        ("session/results/2/result/sps", "0.5", "results/3/result/sps is not a number"),
        ("objects/0/serials", np.array([10**6]), "refers to atoms"),
    ],
)
def test_a_fault_is_named(saved, path, value, fault):
    viewer, record = saved
    holder = content = packing.Unpacker().unpack(record["stored"])
    *keys, last = (int(key) if key.isdecimal() else key for key in path.split("/"))
    for key in keys:
        holder = holder[key]
    holder[last] = value
    with pytest.raises(MeloError, match=f"^MELO's part of this session is damaged.*{fault}"):
        read(viewer, record | {"stored": packing.pack(content)})


@pytest.mark.parametrize("record", [None, {}, {"format": "3"}, {"format": 2, "session": "abc", "results": ""}])
def test_what_is_no_record_is_refused(saved, record):
    with pytest.raises(MeloError, match="is damaged"):
        read(saved[0], record)


def test_the_limit_holds_for_all_results_together(saved, monkeypatch):
    viewer, record = saved
    sizes = []
    unpack = packing.Unpacker.unpack

    def measuring(unpacker, text):
        sizes.append(len(packing._expanded(text, 10**9)))
        return unpack(unpacker, text)

    monkeypatch.setattr(packing.Unpacker, "unpack", measuring)
    read(viewer, record)
    assert len(sizes) > 3
    monkeypatch.setattr(packing, "MOST_TEXT_BYTES", sum(sizes) - 1)
    with pytest.raises(MeloError, match="more than the limit"):
        read(viewer, record)
