"""Removes the shared memory that Fast DDS leaves in /dev/shm when one of our nodes is killed.

Each node notes its segments. One goes only if it is noted and nobody holds its lock, which is
Fast DDS's own sign of a dead owner. Ports are left: they are small, and are used again.
"""

import fcntl
import re
from contextlib import suppress
from pathlib import Path

import psutil

from ttql_ros.discovery import private_folder

_SHARED_MEMORY = Path("/dev/shm")
_LOCK = re.compile(r"/dev/shm/(fast(?:rtps|dds)_[0-9a-f]+)_el")


def note_segments() -> None:
    """Note the segments that this process has now."""
    for file in psutil.Process().open_files():
        if lock := _LOCK.fullmatch(file.path):
            (private_folder() / f"{lock[1]}.segment").touch()


def remove_dead_segments() -> None:
    for note in private_folder().glob("*.segment"):
        lock = _SHARED_MEMORY / f"{note.stem}_el"
        try:
            with suppress(FileNotFoundError), lock.open() as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                (_SHARED_MEMORY / note.stem).unlink(missing_ok=True)
                lock.unlink()
        except BlockingIOError:
            continue
        note.unlink(missing_ok=True)
