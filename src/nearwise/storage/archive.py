"""The model file: an uncompressed ZIP of one JSON document and the `.npy` arrays that it names.

Every array starts on a 64-byte boundary of the file, so a large one is mapped and not read. This
module knows nothing of estimators: it stores nested dicts and lists whose leaves may be arrays.
"""

import io
import json
import math
import os
import struct
import warnings
import zipfile
from contextlib import nullcontext
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from nearwise import __version__
from nearwise.files import replacing, syncing
from nearwise.storage.checksum import crc32

FORMAT = 1
DOCUMENT = "nearwise.json"
ARRAY_TAG = "$array"
ALIGNMENT = 64
MAPPED_FROM = 1 << 20
WRITE_BLOCK = 1 << 20
NUMBER_TYPES = frozenset(
    map(np.dtype, ["?", "i1", "<i2", "<i4", "<i8", "u1", "<u2", "<u4", "<u8", "<f2", "<f4", "<f8"])
)

# A member's own header: a signature, fields that the directory repeats, and the lengths of the
# name and of the extra field that follow it.
_HEADER = struct.Struct("<4s22xHH")
_SIGNATURE = b"PK\x03\x04"
_ZIP64_FIELD_SIZE = 20
_PADDING_FIELD = struct.Struct("<HH")
_PADDING_ID = 0xD935


class Damaged(ValueError):
    """The content of a model file contradicts itself or the format."""


def is_model(path: str | os.PathLike[str]) -> bool:
    """Whether `path` starts as a model file does. A truncated model still counts."""
    if not Path(path).is_file():
        return False
    with open(path, "rb") as file:
        start = file.read(_HEADER.size + len(DOCUMENT))
    return start.startswith(_SIGNATURE) and start[_HEADER.size :] == DOCUMENT.encode()


def check_replaceable(path: str | os.PathLike[str]) -> None:
    """Refuse a destination that holds anything but a model, or whose folder is missing."""
    target = Path(path)
    if target.exists() and not is_model(target):
        raise FileExistsError(
            f"{path} exists and is not a nearwise model, so it was left alone. "
            "Choose another path, or remove it first."
        )
    if not target.resolve().parent.is_dir():
        raise FileNotFoundError(
            f"The folder {target.parent} does not exist. Create it, or choose another path."
        )


def write_archive(path: str | os.PathLike[str], content: dict[str, Any]) -> None:
    """Write `content` atomically. The same content gives the same bytes."""
    check_replaceable(path)
    arrays: dict[int, tuple[str, np.ndarray]] = {}

    def refer(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.newbyteorder("<") not in NUMBER_TYPES:
            kind = getattr(value, "dtype", type(value).__name__)
            raise TypeError(f"A model file holds numbers and text, and cannot hold {kind}.")
        name, _ = arrays.setdefault(id(value), (f"arrays/{len(arrays)}.npy", value))
        return {ARRAY_TAG: name}

    document = {"format": FORMAT, "written_by": f"nearwise {__version__}", **content}
    text = json.dumps(document, default=refer, allow_nan=False)
    with replacing(path) as draft, draft.open("wb") as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(DOCUMENT), text)
        for name, array in arrays.values():
            with (
                archive.open(_aligned(name, file.tell()), "w", force_zip64=True) as member,
                syncing(file) if array.nbytes > 16 * WRITE_BLOCK else nullcontext(),
            ):
                _write_array(member, array)


def _aligned(name: str, position: int) -> zipfile.ZipInfo:
    """An entry padded so that its data is aligned. NumPy pads its own header to match."""
    taken = position + _HEADER.size + len(name) + _PADDING_FIELD.size + _ZIP64_FIELD_SIZE
    padding = -taken % ALIGNMENT
    entry = zipfile.ZipInfo(name)
    entry.extra = _PADDING_FIELD.pack(_PADDING_ID, padding) + bytes(padding)
    return entry


def _write_array(member: IO[bytes], array: np.ndarray) -> None:
    array = np.asarray(array, array.dtype.newbyteorder("<"), order="C")
    np.lib.format.write_array_header_1_0(member, np.lib.format.header_data_from_array_1_0(array))
    # Unlike np.save this copies nothing, and a block is still in the cache after its checksum.
    data = array.reshape(-1).view(np.uint8).data
    for start in range(0, len(data), WRITE_BLOCK):
        member.write(data[start : start + WRITE_BLOCK])


def read_archive(
    path: str | os.PathLike[str], *, verify: bool = True, n_jobs: int | None = None
) -> dict[str, Any]:
    """The content that was written, with large arrays mapped read-only.

    With `verify=False` the checksums of mapped arrays are skipped, and nothing else is.
    """
    if not is_model(path):
        os.stat(path)
        raise ValueError(
            f"{path} is not a nearwise model. Give a file written by `nearwise fit` or "
            "`nearwise.save`."
        )
    with open(path, "rb") as file:
        members = _Members(file, verify, n_jobs)
    document = _parse(members.document)
    version = document.get("format")
    if type(version) is not int or version < 1:
        raise Damaged(f"its format number is {version!r}")
    if version > FORMAT:
        raise ValueError(
            f"{path} is a model of format {version}, which is newer than this nearwise "
            f"({__version__}, formats up to {FORMAT}). Upgrade nearwise to open it."
        )
    return _parse(members.document, object_hook=members.resolve)


def _parse(text: bytes, **options: Any) -> dict[str, Any]:
    try:
        document = json.loads(text.decode(), **options)
    except Damaged:
        raise
    except (ValueError, RecursionError) as error:
        raise Damaged(f"{DOCUMENT} is not valid JSON ({error})") from error
    if not isinstance(document, dict):
        raise Damaged(f"{DOCUMENT} does not hold a JSON object")
    return document


class _Members:
    """The members of an archive, as slices of one mapping of the file."""

    def __init__(self, file: IO[bytes], verify: bool, n_jobs: int | None) -> None:
        try:
            with zipfile.ZipFile(file) as archive:
                self._entries = {entry.filename: entry for entry in archive.infolist()}
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError) as error:
            raise Damaged("its table of contents is cut off or unreadable") from error
        self._bytes = np.memmap(file, np.uint8, "r")
        if sum(entry.file_size for entry in self._entries.values()) > len(self._bytes):
            raise Damaged("its parts claim more bytes than the file has")
        self._verify, self._n_jobs = verify, n_jobs
        self._arrays: dict[str, np.ndarray] = {}
        self.document = self._member(DOCUMENT, verify=True).tobytes()

    def resolve(self, node: dict[str, Any]) -> object:
        """The array that a JSON object stands for, or else the object itself."""
        if node.keys() != {ARRAY_TAG}:
            return node
        name = str(node[ARRAY_TAG])
        if name not in self._arrays:
            self._arrays[name] = self._array(name)
        return self._arrays[name]

    def _member(self, name: str, *, verify: bool) -> np.ndarray:
        entry = self._entries.get(name)
        if entry is None:
            raise Damaged(f"{name} is missing")
        if entry.compress_type != zipfile.ZIP_STORED:
            raise Damaged(f"{name} is compressed")
        if not 0 <= entry.header_offset <= len(self._bytes) - _HEADER.size:
            raise Damaged(f"{name} lies outside the file")
        signature, name_size, extra_size = _HEADER.unpack_from(
            self._bytes.data, entry.header_offset
        )
        start = entry.header_offset + _HEADER.size + name_size + extra_size
        data = self._bytes[start : start + entry.file_size]
        if signature != _SIGNATURE or len(data) != entry.file_size:
            raise Damaged(f"{name} is cut off or misplaced")
        if (verify or len(data) < MAPPED_FROM) and crc32(data, self._n_jobs) != entry.CRC:
            raise Damaged(f"{name} does not match its checksum")
        return data

    def _array(self, name: str) -> np.ndarray:
        data = self._member(name, verify=self._verify)
        header = io.BytesIO(data[:4096].tobytes())
        try:
            version = np.lib.format.read_magic(header)
            with warnings.catch_warnings(action="ignore"):
                shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(header)
        except (
            ValueError,
            TypeError,
            IndexError,
            SyntaxError,
            TokenError,
            RecursionError,
        ) as error:
            raise Damaged(f"{name} has no valid .npy header") from error
        if version != (1, 0) or fortran_order or dtype not in NUMBER_TYPES:
            raise Damaged(f"{name} is not a little-endian array of numbers in row order")
        data = data[header.tell() :]
        # An empty array could otherwise claim any number of rows, for others to allocate.
        sides_fit = len(shape) <= 3 and all(
            type(side) is int and 0 <= side <= len(self._bytes) for side in shape
        )
        if not sides_fit or math.prod(shape) * dtype.itemsize != len(data):
            raise Damaged(f"{name} claims the shape {shape} of {dtype}, but has {len(data)} bytes")
        array = data.view(dtype).reshape(shape)
        return array if array.nbytes >= MAPPED_FROM and array.flags.aligned else np.array(array)
