"""A save changes all of its files or none, whatever stops it."""

import errno
import json
import shutil
import stat
import zlib
from pathlib import Path

import pytest

from melo_core import MeloError
from melo_core.base import progress
from melo_core.base.writing import MANIFEST, new_file, new_files
from tests.models import refusal

OLD = {"a.csv": "old a", "b.csv": "old b", "only_old.csv": "old"}
NEW = {"a.csv": "new a", "b.csv": "new b", "only_new.csv": "new"}


def save(folder, texts, then=lambda: None, inputs=()):
    with new_files(folder, inputs) as draft:
        for name, text in texts.items():
            (draft / name).write_text(text)
        then()


def write(path, text, then=lambda: None, inputs=()):
    with new_file(path, inputs) as draft:
        draft.write_text(text)
        then()


def content(folder):
    return {
        path.name: path.read_text() if path.is_file() else "folder"
        for path in folder.iterdir()
        if path.name != MANIFEST
    }


def failing(error):
    def fail(*_, **__):
        raise error

    return fail


def before_each_rename(patch, action):
    for name in ("rename", "replace"):
        real = getattr(Path, name)
        patch.setattr(Path, name, lambda path, target, real=real: (action(path, target), real(path, target))[1])


@pytest.fixture
def folder(tmp_path):
    save(tmp_path / "results", OLD)
    return tmp_path / "results"


def test_a_second_save_replaces_only_what_we_wrote(folder):
    (folder / "notes.txt").write_text("mine")
    save(folder, NEW)
    assert content(folder) == NEW | {"notes.txt": "mine"}


def test_an_edited_file_stops_the_save_if_it_is_in_the_way_and_else_stays(folder):
    (folder / "only_old.csv").write_text("edited")
    with pytest.raises(MeloError, match=r"only_old\.csv exists"):
        save(folder, NEW | {"only_old.csv": "new"})
    assert content(folder) == OLD | {"only_old.csv": "edited"}
    save(folder, NEW)
    assert content(folder) == NEW | {"only_old.csv": "edited"}


def test_a_folder_of_the_release_can_be_saved_over(tmp_path):
    for name, text in OLD.items():
        (tmp_path / name).write_text(text)
    (tmp_path / MANIFEST).write_text(json.dumps({name: zlib.crc32(text.encode()) for name, text in OLD.items()}))
    (tmp_path / ".melo-x7_k2pq0").mkdir()  # of a killed save
    save(tmp_path, NEW)
    assert content(tmp_path) == NEW


@pytest.mark.parametrize("locked", [*OLD, MANIFEST])
def test_a_file_that_is_open_in_excel_changes_nothing(folder, monkeypatch, locked):
    def as_windows_does(path, target):
        if folder / locked in (path, target):
            raise PermissionError(errno.EACCES, "Access is denied", str(path), None, str(target))

    with monkeypatch.context() as patch:
        before_each_rename(patch, as_windows_does)
        with pytest.raises(MeloError, match=f"{locked}, which is open in another program"):
            save(folder, NEW)
    assert content(folder) == OLD
    save(folder, NEW)
    assert content(folder) == NEW


def test_a_save_that_is_killed_at_any_step_is_undone_by_the_next(folder, tmp_path, monkeypatch):
    killed = []
    with monkeypatch.context() as patch:
        before_each_rename(patch, lambda *_: killed.append(shutil.copytree(folder, tmp_path / str(len(killed)))))
        save(folder, NEW)
    assert len(killed) == len(OLD) + len(NEW) + 1
    for each in killed:
        with pytest.raises(progress.Cancelled):
            save(each, NEW, failing(progress.Cancelled))
        assert content(each) == OLD
        save(each, NEW)
        assert content(each) == NEW


@pytest.mark.parametrize("damage", [b"", b"\0\0\0", b'{"a.csv": 1', b"[]", b"null", b"\xff\xfe\xfd"])
def test_a_damaged_manifest_is_named_and_costs_no_file(folder, damage):
    (folder / MANIFEST).write_bytes(damage)
    with pytest.raises(MeloError, match=r"\.melo-files is damaged"):
        save(folder, NEW)
    assert content(folder) == OLD
    save(folder, {"other.csv": "new"})
    assert content(folder) == OLD | {"other.csv": "new"}


def test_a_full_disk_leaves_the_earlier_result_and_no_new_folder(folder):
    for target in (folder, folder / "deeper" / "still"):
        with pytest.raises(MeloError, match="No space left"):
            save(target, NEW, failing(OSError(errno.ENOSPC, "No space left on device")))
    assert content(folder) == OLD


def test_a_denied_folder_is_tried_once(folder, monkeypatch):
    tried, real = [], Path.mkdir

    def denied(path, *arguments, **options):
        if Path(path) != folder:
            tried.append(path)
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        real(path, *arguments, **options)

    monkeypatch.setattr(Path, "mkdir", denied)
    with pytest.raises(MeloError, match="Permission denied"):
        save(folder, NEW)
    assert len(tried) == 1


def test_the_draft_has_the_rights_of_any_new_folder(tmp_path):
    """On Windows, files keep the rights of the folder in which they were made."""
    (tmp_path / "plain").mkdir()
    with new_files(tmp_path) as draft:
        assert draft.stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_of_two_saves_at_once_the_later_is_whole_and_the_earlier_says_so(folder):
    with pytest.raises(MeloError, match="another save"):
        save(folder, {"a.csv": "slow"}, lambda: save(folder, NEW))
    assert content(folder) == NEW


@pytest.mark.parametrize("name", ["a.csv", "a.csv/below"])
def test_a_file_is_no_folder(folder, name):
    with pytest.raises(MeloError, match="is a file, not a folder"):
        save(folder / name, NEW)


def other_names(path):
    (path.parent.parent / "soft").symlink_to(path)
    (path.parent.parent / "hard").hardlink_to(path)
    return [path, path.parent / ".." / "soft", path.parent.parent / "hard"]


@pytest.mark.parametrize("name", ["a.csv", "only_old.csv"], ids=["replaced", "deleted"])
def test_an_input_is_kept_under_any_name(folder, name):
    for other in other_names(folder / name):
        assert "is an input" in refusal(save, folder, NEW, failing(AssertionError), [other])
        assert "is an input" in refusal(write, folder / name, "new", failing(AssertionError), [other])
        assert "is an input" in refusal(write, other, "new", failing(AssertionError), [folder / name])
    assert content(folder) == OLD


@pytest.mark.parametrize("name", ["a.csv", "only_old.csv", "."])
def test_what_is_read_only_is_kept_even_from_root(folder, name):
    (folder / name).chmod(0o555)
    assert "read-only" in refusal(save, folder, NEW)
    assert "read-only" in refusal(write, folder / ("new.csv" if name == "." else name), "new")
    assert content(folder) == OLD


def test_a_file_that_is_protected_during_the_work_is_kept(folder):
    assert "read-only" in refusal(write, folder / "a.csv", "new", lambda: (folder / "a.csv").chmod(0o444))
    assert content(folder) == OLD


@pytest.mark.parametrize(
    ("error", "cause"), [(MemoryError, "out of memory"), (OSError(errno.ENOSPC, "No space left"), "No space left")]
)
def test_a_file_that_is_not_whole_replaces_none(folder, error, cause):
    assert cause in refusal(write, folder / "a.csv", "half", failing(error))
    assert content(folder) == OLD


def test_a_replaced_file_keeps_its_mode_and_its_links(folder):
    (folder / "a.csv").chmod(0o640)
    (folder / "link.csv").symlink_to("a.csv")
    write(folder / "link.csv", "new")
    assert content(folder) == OLD | {"a.csv": "new", "link.csv": "new"}
    assert stat.S_IMODE((folder / "a.csv").stat().st_mode) == 0o640


def test_other_files_can_be_written_into_a_folder_meanwhile(folder):
    write(folder / "x", "x", lambda: save(folder, NEW, lambda: write(folder / "y", "y")))
    assert content(folder) == NEW | {"x": "x", "y": "y"}
