"""Tables as lines of plain text, for a font of fixed width."""

from collections.abc import Sequence

from rich.cells import cell_len


def aligned(
    heading: Sequence[Sequence[str]], body: Sequence[Sequence[str]], left: int
) -> list[str]:
    """The heading, a rule and the body: the first `left` columns to the left, the rest right."""
    widths = [max(map(cell_len, column)) for column in zip(*heading, *body, strict=True)]

    def padded(column: int, text: str) -> str:
        padding = " " * (widths[column] - cell_len(text))
        return text + padding if column < left else padding + text

    rows = [*heading, ["-" * width for width in widths], *body]
    return ["  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in rows]
