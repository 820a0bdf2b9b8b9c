"""The one way in which MELO puts files in place: whole or not at all, and never over an input or a protected file.

Everything is written into a hidden draft folder beside its target, and then renamed.
"""

import json
import os
import re
import secrets
import shutil
import stat
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from .errors import MeloError

MANIFEST = ".melo-files"  # the checksum of each file that we wrote, which alone a later save may replace
EARLIER = ".earlier"  # within a draft: the files that it replaces, until all of its own are in place


def check_file(path: Path, inputs: Collection[Path] = ()) -> None:
    """Refuse a file that may not be written. Call it before long work; writing checks again."""
    target = _real(path)
    if target.exists():
        _check_replaceable(target, inputs)
    _check_writable_folder(target.parent, f"Cannot write {path}")


def check_folder(folder: Path, inputs: Collection[Path] = (), names: Collection[str] = ()) -> None:
    """The same for a folder of results, all of which the next save replaces or deletes. It will write `names`."""
    _check_writable_folder(folder, f"Cannot save into the folder {folder}")
    if (folder / MANIFEST).exists():
        for name in [*_earlier_files(folder), MANIFEST]:
            _check_replaceable(folder / name, inputs)
    for name in sorted(set(names) - set(_earlier_files(folder))) if names and folder.exists() else ():
        _check_absent(folder / name)


@contextmanager
def new_file(path: Path, inputs: Collection[Path] = ()) -> Iterator[Path]:
    """A file to write, which takes the place of `path` if the block ends without an error. A link is followed."""
    target = _real(path)
    # Each file has drafts of its own, so that other runs can write into the same folder meanwhile.
    prefix = f".melo-{zlib.crc32(os.fsencode(target.name)):08x}-"
    with _explained(f"Cannot write {path}"):
        check_file(path, inputs)
        with _draft(target.parent, prefix) as draft:
            file = draft / path.name
            yield file
            _flush(file)
            check_file(path, inputs)
            if target.exists():
                shutil.copymode(target, file)
            file.replace(target)


@contextmanager
def new_files(folder: Path, inputs: Collection[Path] = ()) -> Iterator[Path]:
    """A folder to fill, whose files take the place of the last save's in `folder`, all at once or not at all."""
    with _explained(f"Cannot save into the folder {folder}"):
        check_folder(folder, inputs)
        created = list(takewhile(lambda path: not path.exists(), [folder, *folder.parents]))
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with _draft(folder, ".melo-") as draft:
                yield draft
                check_folder(folder, inputs)
                _publish(draft)
        finally:
            for path in created:
                with suppress(OSError):
                    path.rmdir()  # only if it is empty, after a failure


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises for links that form a circle


def _check_replaceable(path: Path, inputs: Collection[Path]) -> None:
    if not path.is_file():
        raise MeloError(f"Cannot write {path}: it is {'a folder' if path.is_dir() else 'no plain file'}; name a file.")
    if any(each.exists() and path.samefile(each) for each in inputs):
        raise MeloError(f"{path} is an input, and would be overwritten; save somewhere else.")
    if _is_protected(path):
        raise MeloError(f"{path} is read-only, and would be overwritten; save somewhere else.")


def _check_writable_folder(folder: Path, failure: str) -> None:
    """Of a folder that is yet to be made, the nearest parent counts."""
    existing = next((each for each in (folder, *folder.parents) if each.exists()), folder)
    if existing.is_file():
        raise MeloError(f"{failure}: {existing} is a file, not a folder.")
    if os.name != "nt" and _is_protected(existing):  # Windows marks folders such as Documents read-only
        raise MeloError(f"{failure}: the folder {existing} is read-only; save somewhere else.")


def _is_protected(path: Path) -> bool:
    """The mode counts too, since the system denies nothing to root."""
    return not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK))


@contextmanager
def _explained(failure: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MeloError(f"{failure}: {error.strerror or error}.") from None
    except MemoryError:
        raise MeloError(f"{failure}: out of memory.") from None


@contextmanager
def _draft(folder: Path, prefix: str) -> Iterator[Path]:
    """A new hidden folder. Others with this prefix were left by saves that were killed, and are cleared away."""
    for path in list(folder.iterdir()):
        if re.fullmatch(re.escape(prefix) + "[a-z0-9_]{8}", path.name):  # release 0.1 named them alike
            _discard(path)
    # tempfile would give the files owner-only rights on Windows, and try name after name where it is denied.
    draft = folder / (prefix + secrets.token_hex(4))
    draft.mkdir()
    try:
        yield draft
    except FileNotFoundError:
        if folder.exists() and not draft.exists():
            raise OSError("another save to that place began meanwhile") from None
        raise
    finally:
        with suppress(OSError):  # what is left is put right by the next save
            _discard(draft)


def _flush(file: Path) -> None:
    """Some file systems tell only now that the disk is full."""
    with file.open("r+b") as stream:
        os.fsync(stream.fileno())


def _publish(draft: Path) -> None:
    """Each step is a rename that `_discard` can undo. The last, that of the manifest, completes the save."""
    folder, stamps = draft.parent, {path.name: _stamp(path) for path in sorted(draft.iterdir())}
    (draft / MANIFEST).write_text(json.dumps(stamps), encoding="utf-8")
    for path in draft.iterdir():
        _flush(path)
    try:
        replaced = _earlier_files(folder)
        for name in stamps:
            if name not in replaced:
                _check_absent(folder / name)
        (draft / EARLIER).mkdir()
        for name in replaced:
            (folder / name).rename(draft / EARLIER / name)
        for name in [*stamps, MANIFEST]:
            (draft / name).replace(folder / name)
    except PermissionError as error:
        file = folder / Path(error.filename).name
        raise MeloError(
            f"Cannot replace {file}, which is open in another program or protected; close it and save again."
        ) from None


def _earlier_files(folder: Path) -> list[str]:
    """The files of the last save. One that was edited since is the user's."""
    stamps = _read_manifest(folder) or {}
    return [path.name for path in sorted(folder.iterdir()) if _is_listed(path, stamps)]


def _check_absent(path: Path) -> None:
    if not os.path.lexists(path):
        return
    if _read_manifest(path.parent) is None:
        raise MeloError(
            f"{path.parent / MANIFEST} is damaged, so MELO cannot tell whether it wrote {path.name}; "
            "empty the folder or choose another."
        )
    raise MeloError(f"{path} exists and is not as MELO wrote it; move it or choose another folder.")


def _discard(draft: Path) -> None:
    """Remove a draft. If it had begun to replace the earlier files and not finished, put those back."""
    if draft.is_symlink() or not draft.is_dir():
        return
    if (draft / MANIFEST).exists() and (draft / EARLIER).is_dir():
        stamps = _read_manifest(draft) or {}
        for path in list(draft.parent.iterdir()):
            if not (draft / path.name).exists() and _is_listed(path, stamps):
                path.rename(draft / path.name)
        for path in list((draft / EARLIER).iterdir()):
            if not (draft.parent / path.name).exists():
                path.rename(draft.parent / path.name)
        (draft / MANIFEST).unlink()
    shutil.rmtree(draft, ignore_errors=True)


def _read_manifest(folder: Path) -> dict[str, int] | None:
    """Empty where there is none, and None where it is damaged."""
    try:
        stamps = json.loads((folder / MANIFEST).read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError:
        return None
    return stamps if isinstance(stamps, dict) else None


def _is_listed(path: Path, stamps: dict[str, int]) -> bool:
    return path.name in stamps and path.is_file() and stamps[path.name] == _stamp(path)


def _stamp(path: Path) -> int:
    checksum = 0
    with path.open("rb") as stream:
        while block := stream.read(2**20):
            checksum = zlib.crc32(block, checksum)
    return checksum
