"""From the bytes of a file to UTF-8 with plain line feeds, in blocks of whole rows."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO, TextIO

import numpy as np
from charset_normalizer import from_bytes

from nearwise.data import limits

_CODECS = ["utf_8", "utf_16", "cp1252"]
BLOCK = 2**23
_PIECE = 2**20


def encoding_of(path: Path) -> str:
    """The encoding of a file, judged from its first stretch that is not ASCII."""
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(2**18) + read_line(file, path.name), b"")
        sample = next((block for block in blocks if not block.isascii()), b"")
    sample += b"\0" * (len(sample) % 2)  # In UTF-16, a line feed has a second byte.
    # A table is not prose: with next to none of it judged for style, valid UTF-8 always wins.
    match = from_bytes(
        sample,
        steps=1,
        chunk_size=1,
        threshold=100,
        cp_isolation=_CODECS,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise not_text(path)
    return match.encoding


def not_text(path: Path) -> ValueError:
    """The error for bytes that cannot be read."""
    return ValueError(
        f"{path.name} is not text in one encoding: UTF-8, UTF-16 with a byte-order mark, or "
        "Windows-1252. Save it as UTF-8 CSV; or, if it is a workbook, name it .xlsx."
    )


class Recoded:
    """A text stream, read as UTF-8 bytes."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def read(self, size: int) -> bytes:
        return self.stream.read(size).encode()

    def readline(self, size: int) -> bytes:
        return self.stream.readline(size).encode()


def read_line(stream: BinaryIO | Recoded, source: str) -> bytes:
    """The rest of the current line, unless it is past the limit."""
    line = stream.readline(limits.LINE_BYTES + 1)
    if len(line) > limits.LINE_BYTES:
        raise ValueError(
            f"{source} has a line longer than the limit of {limits.LINE_BYTES:,} bytes. "
            "Give a table with one row a line."
        )
    return line


def blocks_of_rows(
    stream: BinaryIO | Recoded, source: str, width: int
) -> Iterator[tuple[bytes, int]]:
    """The rest of `stream`, cut at line ends that are not inside quotes, with the line count.

    The next block is read while the caller parses this one.
    """
    # Each column of each block costs a little, so the blocks of a wide table are larger.
    size = BLOCK * min(8, 1 + width // 1000)
    with ThreadPoolExecutor(1) as reader:
        ahead = reader.submit(_next_block, stream, source, size)
        while block := ahead.result():
            ahead = reader.submit(_next_block, stream, source, size)
            yield block


def count_of(character: bytes, data: bytes) -> int:
    """As `bytes.count`, but several times faster, and with other threads free to run."""
    values = np.frombuffer(data, np.uint8)
    pieces = (values[start : start + _PIECE] for start in range(0, len(values), _PIECE))
    return sum(int(np.count_nonzero(piece == character[0])) for piece in pieces)


def _whole_lines(stream: BinaryIO | Recoded, source: str, size: int) -> bytes:
    if isinstance(stream, Recoded):
        return stream.read(size) + read_line(stream, source)
    # Finding the end first saves copying the block to add the rest of its last line.
    start = stream.tell()
    stream.seek(start + size)
    size += len(read_line(stream, source))
    stream.seek(start)
    return stream.read(size)


def _next_block(stream: BinaryIO | Recoded, source: str, size: int) -> tuple[bytes, int] | None:
    block = _whole_lines(stream, source, size)
    unclosed = b'"' in block and count_of(b'"', block) % 2 == 1
    parts, extra = [block], 0
    # A quote that never closes, as in 5" nail, must not draw in the whole file.
    while unclosed and extra < max(BLOCK, _PIECE) and (line := read_line(stream, source)):
        parts.append(line)
        extra += len(line)
        unclosed = line.count(b'"') % 2 == 0
    block = b"".join(parts)
    if b"\r" in block:
        values = np.frombuffer(block, np.uint8)
        paired = (values[1:][values[:-1] == ord("\r")] == ord("\n")).all()
        block = block.replace(b"\r", b"") if paired else re.sub(rb"\r\n?", b"\n", block)
    return (block, count_of(b"\n", block)) if block else None
