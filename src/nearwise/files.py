"""Writing a file so that an earlier one is never left half overwritten."""

import os
import shutil
import threading
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def syncing(file: IO[bytes]) -> Iterator[None]:
    """Keep the disk busy while a large file is being written, so that less is left to wait for."""
    done = threading.Event()

    def sync() -> None:
        while not done.wait(0.005):
            os.fsync(file.fileno())

    with ThreadPoolExecutor(1) as disk:
        synced = disk.submit(sync)
        try:
            yield
        finally:
            done.set()
        synced.result()


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a temporary path beside `path`, which takes its place only if the block succeeds."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file() and not target.is_dir():
        yield target  # A pipe or a device holds nothing to lose, and must not be replaced.
        return
    draft = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        draft.touch()
        if target.is_file():  # From the start, the draft is as private as the file it replaces.
            shutil.copymode(target, draft)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        draft.unlink(missing_ok=True)
