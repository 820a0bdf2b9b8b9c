"""Locks between processes. The system releases them when their holder dies, so none goes stale."""

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ..errors import MeloError

POLL_SECONDS = 0.005


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Refuse to go on while another run writes `path`."""
    lock = path.with_name(f".{path.name}.melo-lock")
    try:
        handle = _acquire(lock)
    except OSError as error:
        raise MeloError(f"Cannot write in {path.parent}: {error.strerror}.") from None
    if handle is None:
        raise MeloError(f"Another melo run is writing {path}; wait for it, or choose another --out.")
    try:
        yield
    finally:
        _release(lock, handle)


@contextmanager
def in_turn(lock: Path) -> Iterator[None]:
    """Wait until no other process holds `lock`."""
    while (handle := _acquire(lock)) is None:
        time.sleep(POLL_SECONDS)
    try:
        yield
    finally:
        _release(lock, handle)


def _acquire(lock: Path) -> BinaryIO | None:
    while True:
        handle = lock.open("ab")
        if not _try_lock(handle):
            handle.close()
            return None
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(handle.fileno()), lock.stat()):
                return handle
        handle.close()  # its last holder removed it in the meantime


def _try_lock(handle: BinaryIO) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(handle.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        # Some network file systems have no locks; work must still be possible there.
        return error.errno not in (errno.EAGAIN, errno.EACCES)
    return True


def _release(lock: Path, handle: BinaryIO) -> None:
    if sys.platform == "win32":
        handle.close()  # Windows removes no open file
    with suppress(OSError):
        lock.unlink()
    handle.close()
