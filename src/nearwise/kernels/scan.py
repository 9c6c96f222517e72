"""The loop that takes a batch of queries over the rows, through one filter."""

import math

from nearwise.arrays import Floats
from nearwise.jit import bare_kernel
from nearwise.kernels.collectors import NO_ROW, Collector, consider, put_in_order
from nearwise.kernels.screen import GROUP, RUN, WIDE_ROW, Screen, budget
from nearwise.metrics.pair import Rows
from nearwise.simd.calls import call

_ROUNDS = 4


@bare_kernel
def scan(
    queries: Floats,
    rows: Rows,
    screen: Screen,
    found: Collector,
    begin: int,
    end: int,
    share: float,
) -> None:
    """Search the runs from `begin` to `end`.

    The filter gives up on a query that is on course to measure more than `share` of them in vain.
    """
    n_queries, k, picks, limits = len(found.limits), found.k, found.picks, found.limits
    unmoved, waiting, ahead = picks[:0], screen.waiting, screen.piece < screen.chunk
    for q in range(n_queries if screen.tune else 0):
        if k > 0:  # A few rows give a first limit. They are then forgotten, to be met again.
            for done in range(0, k + 16, RUN):
                count = 0
                for i in range(done, done + RUN if done + RUN < k + 16 else k + 16):
                    picks[count] = screen.starts[begin + i % (end - begin)] + i // (end - begin)
                    count += picks[count] < rows.n and i < (end - begin) * RUN
                consider(queries, q, rows, unmoved, picks[:count], found, math.inf)
            for slot in range(q * k, q * k + k):
                found.distances[slot], found.indices[slot] = limits[q], NO_ROW
        call(screen.tune, rows, screen, queries, q, limits[q])

    for first in range(begin, end, screen.chunk):
        last = first + screen.chunk if first + screen.chunk < end else end
        # The limit falls as rows are seen, and so does the share of them that survive.
        allowed = 4 * k + 32 + share * RUN * math.sqrt((last - begin) * (end - begin))
        # Wide rows are laid out a piece at a time, and scored for every query before any is sifted.
        for start in range(first, last if ahead else first, screen.piece):
            stop = start + screen.piece if start + screen.piece < last else last
            call(screen.pack, rows, screen, start, stop)
            due = 0  # the first query whose group is not scored yet
            for q in range(n_queries):
                if q >= due and found.wasted[q] >= 0 and not found.stop[0]:
                    group, due = q - q % GROUP, q - q % GROUP + GROUP
                    to = (group * screen.chunk + start - first) * RUN
                    call(screen.score, rows, screen, group, start, stop, to)
        packed = ahead or screen.pack == 0
        for group in range(0, n_queries, GROUP):
            scored = ahead or screen.score == 0
            for q in range(group, group + GROUP if group + GROUP < n_queries else n_queries):
                if found.stop[0]:
                    return
                if found.wasted[q] < 0:
                    continue
                if not packed:
                    call(screen.pack, rows, screen, first, last)
                if not scored:
                    call(screen.score, rows, screen, group, first, last, 0)
                packed = scored = True
                # In the first chunk the best scores go first, until they have tightened the limit.
                want = k + 1 if first == begin and screen.cut != 0 and k > 0 else rows.n
                low, slot, loose = math.nan, q if ahead else q - group, limits[q]
                while found.wasted[q] >= 0:
                    high = budget(screen, q, limits[q])
                    seeds = 2 * want < (last - first) * RUN and want < rows.n and limits[q] == loose
                    if seeds:
                        call(screen.cut, screen, slot, last - first, want, high, found.measured)
                        high, want = found.measured[0], 4 * want
                    if not high <= low:
                        call(screen.sift, screen, slot, first, last, rows.n, low, high, picks)
                        if waiting.defer and picks[-1]:
                            call(waiting.defer, screen, q, limits[q], picks)
                        if picks[-1]:
                            consider(queries, q, rows, unmoved, picks[: picks[-1]], found, allowed)
                        low = high
                    if not seeds:
                        break
                    if waiting.defer and limits[q] < loose:  # How far bounds fall short of totals
                        gap = (budget(screen, q, limits[q]) - high) / screen.gains[q]
                        waiting.gaps[q] = gap
                if screen.tune and last < end and limits[q] < screen.retune_below[q]:
                    call(screen.tune, rows, screen, queries, q, limits[q])
    # Queries go through their lists in step, since the rows that one fetches may serve another.
    # Short rows gain less by that than they lose by waiting for memory in each round.
    rounds = _ROUNDS if len(rows.weights) >= WIDE_ROW else 1
    for rounds_left in range(rounds if waiting.recall else 0, 0, -1):
        for q in range(n_queries):
            left = (waiting.ends[q] - waiting.starts[q]) * (rounds_left - 1) // rounds_left
            while waiting.ends[q] - waiting.starts[q] > left and found.wasted[q] >= 0:
                many = waiting.ends[q] - waiting.starts[q] - left
                call(waiting.recall, screen, q, limits[q], many, picks)
                consider(queries, q, rows, unmoved, picks[: picks[-1]], found, math.inf)
    for q in range(n_queries):
        put_in_order(found.distances, found.indices, q * k, k)
