"""An explanation's page as plain text for a terminal. Pictures are left to the HTML."""

import textwrap

from nearwise.report.alignment import aligned
from nearwise.report.blocks import Cell, Note, Page, Table

LINE_WIDTH = 96
LONGEST_NAME = 32


def render_text(page: Page) -> str:
    """The paragraphs and tables of `page`."""
    lines = [*_wrapped(page.title)]
    for title, blocks in [("", page.opening), *((s.title, s.blocks) for s in page.sections)]:
        body = [line for block in blocks for line in _lines(block)]
        lines += ["", *_wrapped(title), *body] if title and body else body
    return "\n".join(lines)


def _lines(block: object) -> list[str]:
    if isinstance(block, Table):
        return _table(block)
    if isinstance(block, Note):
        return _wrapped(block.text)
    return _wrapped(block) if isinstance(block, str) else []


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(_printable(text), LINE_WIDTH, break_on_hyphens=False)


def _table(table: Table) -> list[str]:
    """Aligned columns. A heading may have a second line, after a newline."""
    upper, _, lower = zip(*(name.rpartition("\n") for name in table.header), strict=True)
    body = [[cell.text if isinstance(cell, Cell) else cell for cell in row] for row in table.rows]
    heading = [upper, lower] if any(upper) else [lower]
    rows = [[_shortened(_printable(text)) for text in row] for row in [*heading, *body]]
    lines = aligned(rows[: len(heading)], rows[len(heading) :], table.labels)
    return [f"  {line}".rstrip() for line in lines]


def _printable(text: str) -> str:
    """`text` with control characters spelled out, so that a label cannot steer the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _shortened(text: str) -> str:
    # Similar names, such as those of files, differ at their ends as often as at their starts.
    kept = (LONGEST_NAME - 3) // 2
    return text if len(text) <= LONGEST_NAME else f"{text[:kept]}...{text[-kept:]}"
