"""Where a command's table of results goes: standard output, or a file."""

import io
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from nearwise.cli.terminal import say
from nearwise.files import replacing

# The same bytes in any locale. A file's name that is not UTF-8 is written as it is on the disk.
_CSV_TEXT: dict[str, Any] = {"encoding": "utf-8", "errors": "surrogateescape", "newline": ""}


def check_not_input(out: Path | None, *inputs: str | Path | None) -> None:
    """Refuse to write results over a file that the command reads."""
    for given in inputs:
        if out and given and out.is_file() and Path(given).is_file() and out.samefile(given):
            raise ValueError(f"--out would overwrite {given}, which is an input. Choose another.")


def with_ids(name: str, ids: Any, results: Mapping[str, Any]) -> dict[str, Any]:
    """`results` after a column of `ids`, which must not take the name of one of them."""
    return {f"id_{name}" if name in results else name: ids, **results}


def write_batches(batches: Iterable[Mapping[str, Any]], out: Path | None) -> None:
    """Write batches of columns as one CSV table, each as soon as it is ready."""
    from nearwise.report.escaping import dump_csv

    with _opened(out) as stream:
        for number, columns in enumerate(batches):
            dump_csv(stream, columns, header=number == 0)


class _Terminal:
    """A stream that keeps labels from steering the terminal. It is given whole lines."""

    def write(self, lines: str) -> None:
        say(lines.removesuffix("\n"))


@contextmanager
def _opened(out: Path | None) -> Iterator[TextIO | Any]:
    if out is not None:
        with replacing(out) as draft, draft.open("w", **_CSV_TEXT) as stream:
            yield stream
    elif sys.stdout.isatty():
        yield _Terminal()
    else:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(**_CSV_TEXT)
        yield sys.stdout
