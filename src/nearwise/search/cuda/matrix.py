"""A matrix of distances, or its upper triangle, from the GPU."""

from typing import Any

import numpy as np

from nearwise.arrays import Floats, Integers
from nearwise.kernels.cuda import driver
from nearwise.kernels.cuda.driver import cuda
from nearwise.kernels.matrix import origin_of
from nearwise.kernels.tile_steps import distance_steps
from nearwise.search.cuda.card import Card
from nearwise.search.filters import Table


def fill_on_gpu(out: Floats, queries: Floats, table: Table, triangle: bool, number: Any) -> bool:
    """As `kernels.matrix.fill_matrix`, with a tile of this `number`. True if any NaN stays."""
    if not (table.terms.is_trusted and table.terms.term.is_portable):
        raise ValueError(
            f'Matrices of {table.measure.metric} cannot be made with device="cuda": its terms may '
            'cancel, so only the CPU\'s order of adding them will do. Use device="cpu".'
        )
    card, numbers = Card(table, distance_steps(table.terms, number)), np.arange(len(queries))
    origins, firsts = origin_of(numbers, table.n_rows, triangle), triangle * (numbers + 1)
    batch, failed = card.whole_tiles(min(card.batch, int(card.sizes.results**0.5))), False
    length = card.whole_tiles(card.sizes.results // min(batch, len(queries)))
    for origin in card.origins:
        with driver.turn():
            shard = card.shard(origin)
        card.resident.clear()  # Each shard is needed once.
        for top in range(0, int(np.searchsorted(firsts, origin + shard.n_rows)), batch):
            some = slice(top, top + batch)
            with driver.turn():
                packed = card.pack(queries[some])
            start = max(0, int(firsts[top]) - origin) // card.width * card.width
            for begin in range(start, shard.n_rows, length):
                end = min(begin + length, shard.n_rows)
                with driver.turn():
                    scores = cuda.device_array((len(queries[some]), end - begin), card.dtype)
                    card.run(card.kernels.fill, packed, shard, (begin, end), scores)
                    block = scores.copy_to_host()
                failed |= _mend(block, queries[some], table, origin + begin)
                _place(block, out, origins[some], firsts[some], origin + begin, table.n_rows)
    return failed


def _mend(block: Floats, queries: Floats, table: Table, left: int) -> bool:
    """The pair function supplies whatever the tile left as NaN."""
    places, most = np.flatnonzero(np.isnan(block)), max(1, (1 << 20) // table.n_features)
    for start in range(0, len(places), most):
        i, j = np.divmod(places[start : start + most], block.shape[1])
        block[i, j] = table.measure.paired(queries[i], table.prepared[left + j])
    return bool(np.isnan(block.reshape(-1)[places]).any())


def _place(
    block: Floats, out: Floats, origins: Integers, firsts: Integers, left: int, n_rows: int
) -> None:
    right = left + block.shape[1]
    if not firsts.any():
        out[origins[0] : origins[-1] + n_rows].reshape(-1, n_rows)[:, left:right] = block
        return
    for scores, origin, first in zip(block, origins, np.clip(firsts, left, right), strict=True):
        out[origin + first : origin + right] = scores[first - left :]
