import errno
import io
import json
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from nearwise.storage import archive
from nearwise.storage.archive import Damaged, read_archive, write_archive
from tests.storage.files import npy, pack, unpack

LARGE = np.arange(300_000, dtype=np.float32).reshape(-1, 3)


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "model.nw"
    write_archive(path, {"rows": np.arange(6.0).reshape(2, 3), "name": "first"})
    return path


@pytest.mark.parametrize(
    "array",
    [
        np.array([True, False]),
        np.arange(6, dtype=">i4").reshape(2, 3).T,
        np.arange(20.0)[::3],
        np.empty((0, 3)),
        np.array(2.5),
    ],
)
def test_arrays_come_back_whatever_their_layout(path, array):
    write_archive(path, {"nested": [{"array": array}]})
    back = read_archive(path)["nested"][0]["array"]
    assert_array_equal(back, array.astype(array.dtype.newbyteorder("<")), strict=True)


def test_numpy_and_json_can_read_the_file(path):
    with np.load(path) as members:
        document = json.loads(members["nearwise.json"])
        assert_array_equal(members[document["rows"]["$array"]], [[0, 1, 2], [3, 4, 5]])


@pytest.mark.parametrize("name", ["", "a", "abc" * 7])
def test_large_arrays_are_mapped_aligned_and_stored_once(path, name):
    write_archive(path, {"name": name, "odd": np.ones(3, "u1"), "a": LARGE, "b": LARGE})
    rows = read_archive(path)["b"]
    assert isinstance(rows, np.memmap) and not rows.flags.writeable
    assert rows.ctypes.data % 64 == 0
    assert path.stat().st_size < LARGE.nbytes + 2000
    assert_array_equal(rows, LARGE)


def test_a_mapped_array_survives_saving_over_its_file(path):
    write_archive(path, {"rows": LARGE})
    rows = read_archive(path)["rows"]
    write_archive(path, {"rows": rows + 1})
    assert_array_equal(rows, LARGE)


def test_damage_in_a_mapped_array_is_found_unless_told_not_to_look(path):
    write_archive(path, {"rows": LARGE})
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
    with pytest.raises(Damaged, match="checksum"):
        read_archive(path)
    assert np.count_nonzero(read_archive(path, verify=False)["rows"] != LARGE) == 1


def test_every_changed_byte_and_every_cut_gives_an_error_or_the_same_content(path):
    whole = path.read_bytes()
    flips = [whole[:i] + bytes([whole[i] ^ 0x81]) + whole[i + 1 :] for i in range(len(whole))]
    refused = 0
    for data in [*flips, *(whole[:i] for i in range(0, len(whole), 3))]:
        path.write_bytes(data)
        try:
            content = read_archive(path)
        except ValueError as error:
            assert isinstance(error, Damaged) or "not a nearwise model" in str(error)
            refused += 1
        else:
            assert content["name"] == "first"
            assert_array_equal(content["rows"], [[0, 1, 2], [3, 4, 5]])
    assert refused > len(whole) * 0.9


@pytest.mark.parametrize(
    "lies",
    [
        {"shape": (2, 4)},
        {"shape": (2**40, 2**24)},
        {"shape": (-2, -3)},
        {"shape": (6,) + (1,) * 70},
        {"shape": (6, True)},
        {"descr": "<f4"},
        {"descr": "|O"},
        {"descr": ">f8"},
        {"descr": ()},
        {"descr": [("a", "<f8")]},
        {"fortran_order": True},
    ],
)
def test_an_array_that_lies_about_itself_is_refused(path, lies):
    document, _ = unpack(path)
    pack(path, document, {"arrays/0.npy": npy(np.zeros((2, 3)), **lies)})
    with pytest.raises(Damaged, match=r"arrays/0\.npy"):
        read_archive(path)


def test_a_pickle_in_the_file_is_not_run(path, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    stream = io.BytesIO()
    np.save(stream, np.array([Trap()]))
    pack(path, unpack(path)[0], {"arrays/0.npy": stream.getvalue()})
    with pytest.raises(Damaged, match="array of numbers"):
        read_archive(path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("text", ["[]", "{", "[" * 100_000, b"\xff", '{"format": "1"}'], ids=len)
def test_a_bad_document_is_refused(path, text):
    with pytest.raises(Damaged):
        read_archive(pack(path, text, {}))


def test_a_newer_format_is_named_before_its_arrays_are_read(path):
    pack(path, unpack(path)[0] | {"format": 2}, {})
    with pytest.raises(ValueError, match=r"format 2, which is newer .* Upgrade"):
        read_archive(path)


def test_other_files_are_neither_read_nor_replaced(tmp_path):
    (tmp_path / "data.csv").write_text("a,b\n1,2\n")
    (tmp_path / "folder").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "data.csv")
    np.savez(tmp_path / "rows.npz", rows=[1])
    for other in list(tmp_path.iterdir()):
        with pytest.raises(FileExistsError, match="not a nearwise model"):
            write_archive(other, {})
        with pytest.raises(ValueError, match="not a nearwise model"):
            read_archive(other)
    assert (tmp_path / "data.csv").read_text() == "a,b\n1,2\n"
    with pytest.raises(FileNotFoundError):
        read_archive(tmp_path / "absent")


def test_a_full_disk_leaves_the_earlier_model(path, monkeypatch):
    def fill(member, array):
        member.write(b"half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(archive, "_write_array", fill)
    with pytest.raises(OSError, match=r"No space.*model\.nw"):
        write_archive(path, {"rows": LARGE})
    assert read_archive(path)["name"] == "first"
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_killed_save_leaves_the_earlier_model(path):
    code = (
        "import os, signal, sys, numpy; from nearwise.storage import archive\n"
        "archive._write_array = lambda *_: os.kill(os.getpid(), signal.SIGKILL)\n"
        "archive.write_archive(sys.argv[1], {'rows': numpy.ones(3)})"
    )
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == -signal.SIGKILL
    assert read_archive(path)["name"] == "first"


@pytest.mark.skipif(os.name != "posix", reason="needs permission bits")
@pytest.mark.parametrize("mode", [0o600, 0o640])
def test_a_draft_is_never_more_readable_than_the_model_that_it_replaces(path, monkeypatch, mode):
    modes = []
    path.chmod(mode)
    monkeypatch.setattr(
        archive,
        "_write_array",
        lambda *_: modes.extend(f.stat().st_mode for f in path.parent.iterdir()),
    )
    write_archive(path, {"rows": LARGE})
    assert [found & 0o777 & ~mode for found in modes] == [0, 0]
    assert path.stat().st_mode & 0o777 == mode


def test_a_large_model_is_synced_as_it_is_written_and_a_disk_fault_stops_it(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "WRITE_BLOCK", 64)
    monkeypatch.setattr(archive, "_write_array", lambda *_: failed.wait(30))
    failed = threading.Event()

    def fail_once(_):
        if not failed.is_set():
            failed.set()
            raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(os, "fsync", fail_once)
    with pytest.raises(OSError, match="Input/output"):
        archive.write_archive(tmp_path / "model.nw", {"rows": np.ones(1000)})
    assert not list(tmp_path.iterdir())
