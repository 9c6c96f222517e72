import zlib

import numpy as np
import pytest

from nearwise.storage import checksum


@pytest.mark.parametrize("piece", [9600, 9632, 20_000, checksum.PIECE])
@pytest.mark.parametrize(("pieces", "rest"), [(0, 0), (0, 5), (1, 0), (3, 1)])
def test_joined_pieces_give_the_checksum_of_the_whole(piece, pieces, rest, monkeypatch):
    monkeypatch.setattr(checksum, "PIECE", piece)
    data = np.random.default_rng(0).bytes(piece * pieces + rest)
    assert checksum.crc32(np.frombuffer(data, np.uint8), n_jobs=2) == zlib.crc32(data)
