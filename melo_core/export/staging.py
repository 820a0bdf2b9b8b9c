"""Replaces the files of an earlier save all at once or not at all, and never one that is the user's."""

import json
import re
import secrets
import shutil
import zlib
from collections.abc import Callable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from ..errors import MeloError

MANIFEST = ".melo-files"  # the checksum of each file that we wrote, which alone a later save may replace
EARLIER = ".earlier"  # within a draft: the files that it replaces, until all of its own are in place
_DRAFT = re.compile(r"\.melo-[a-z0-9_]{8}")  # release 0.1 named them alike


def replace_files(folder: Path, write: Callable[[Path], None]) -> list[Path]:
    """Let `write` fill a hidden folder, whose files then take the place of the last save's. Returns them."""
    # tempfile would give the files owner-only rights on Windows, and try name after name where it is denied.
    draft, created = folder / f".melo-{secrets.token_hex(4)}", []
    try:
        try:
            created = list(takewhile(lambda path: not path.exists(), [folder, *folder.parents]))
            folder.mkdir(parents=True, exist_ok=True)
            for killed in [path for path in folder.iterdir() if _DRAFT.fullmatch(path.name)]:
                _discard(killed)
            draft.mkdir()
            write(draft)
            return _publish(draft)
        finally:
            with suppress(OSError):  # what is left is put right by the next save
                _discard(draft)
            for path in created:
                with suppress(OSError):
                    path.rmdir()  # only if it is empty, after a failure
    except OSError as error:
        raise MeloError(f"Cannot save into the folder {folder}: {_cause(error, draft)}.") from None


def _cause(error: OSError, draft: Path) -> object:
    if isinstance(error, FileExistsError | NotADirectoryError):
        return "a file has that name"
    if isinstance(error, FileNotFoundError) and draft.name in str(error.filename) and draft.parent.exists():
        return "another save into it began meanwhile"
    return error.strerror or error


def _publish(draft: Path) -> list[Path]:
    """Each step is a rename that `_discard` can undo. The last, that of the manifest, completes the save."""
    folder, stamps = draft.parent, {path.name: _stamp(path) for path in sorted(draft.iterdir())}
    (draft / MANIFEST).write_text(json.dumps(stamps), encoding="utf-8")
    try:
        replaced = _replaceable(folder, stamps)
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
    return [folder / name for name in stamps]


def _replaceable(folder: Path, new: dict[str, int]) -> list[str]:
    """The files of the last save. One that was edited since is the user's, and stops the save if it is in the way."""
    ours = _read_manifest(folder)
    untouched = [path.name for path in folder.iterdir() if _is_listed(path, ours or {})]
    for path in (folder / name for name in new if name not in untouched):
        if not (path.exists() or path.is_symlink()):
            continue
        if ours is None:
            raise MeloError(
                f"{folder / MANIFEST} is damaged, so MELO cannot tell whether it wrote {path.name}; "
                "empty the folder or choose another."
            )
        raise MeloError(f"{path} exists and is not as MELO wrote it; move it or choose another folder.")
    return untouched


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
