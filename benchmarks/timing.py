"""What every benchmark shares: a timer that takes turns, and one line per result."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    """One comparison. `ratio` is the peer's time over ours, so above 1 nearwise is faster."""

    work: str
    peer: str
    ours: float
    theirs: float
    target: float | None = None

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours

    def __str__(self) -> str:
        verdict = ""
        if self.target is not None:
            verdict = f"{self.target:.3g}×" + ("" if self.ratio >= self.target else " **missed**")
        cells = self.work, seconds(self.ours), self.peer, seconds(self.theirs)
        return f"| {' | '.join(cells)} | {self.ratio:.2f}× | {verdict} |"


HEADER = "| Work | nearwise | Beside | Its time | Ratio | Target |\n|---|---|---|---|---|---|"


def seconds(value: float) -> str:
    return f"{value:.3g} s" if value >= 1 else f"{value * 1e3:.3g} ms"


def python(*arguments: object) -> str:
    """Run a new interpreter to its end, and give what it printed."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def best_times(*jobs: Callable[[], object], rounds: int = 5, patience: float = 1.5) -> list[float]:
    """Each job's best time. Jobs take turns, so that a noisy spell falls on all of them.

    A job sits out the remaining rounds once it has used `patience` seconds. Warm up first.
    """
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds):
        for job, taken in zip(jobs, times, strict=True):
            if sum(taken) < patience:
                start = time.perf_counter()
                job()
                taken.append(time.perf_counter() - start)
    return [min(taken) for taken in times]
