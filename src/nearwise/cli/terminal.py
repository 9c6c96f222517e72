"""Writing to the terminal: results to standard output, notices and progress to standard error."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

# A label must not be able to move the cursor or recolour the terminal.
_CONTROLS = {
    code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"
}


def say(text: str = "") -> None:
    """Print a result."""
    print(_printable(text, sys.stdout.encoding))


def notice(text: str) -> None:
    """Print something that is not a result."""
    print(_printable(text, sys.stderr.encoding), file=sys.stderr, flush=True)


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]], left: int = 1) -> None:
    """Print aligned columns: the first `left` to the left, the rest to the right.

    Lines are never cut or wrapped, so they can be searched and copied at any terminal width.
    """
    from nearwise.report.alignment import aligned

    lines = [
        [_printable(" ".join(str(cell).split()), sys.stdout.encoding) for cell in line]
        for line in (header, *rows)
    ]
    say("\n".join(aligned(lines[:1], lines[1:], left)))


@contextmanager
def progress_bar(text: str) -> Iterator[Callable[[int, int], None]]:
    """Give `progress(done, total)`, which draws a bar if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return

    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(_printable(text, sys.stderr.encoding)), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _printable(text: str, encoding: str | None) -> str:
    encoding = encoding or "utf-8"
    return text.translate(_CONTROLS).encode(encoding, "backslashreplace").decode(encoding)
