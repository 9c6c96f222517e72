"""The paper's claims, each judged by the recomputed results."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nearwise import stats
from nearwise.papers.shasd import geometry
from nearwise.papers.shasd.experiments import SWEEP, WITH_ND, Results
from nearwise.papers.shasd.printed import METRICS, paper_name
from nearwise.scoring.statistics import LEVEL
from nearwise.search import distance

SHASD, HASD = METRICS.index("shasd"), METRICS.index("hassanat")


class Claim(NamedTuple):
    """What the paper says and where, whether it holds, and what was measured."""

    text: str
    holds: bool
    evidence: str


def judge(results: Results) -> list[Claim]:
    """Every claim that the experiments can test."""
    return [*_accuracy(results), *_robustness(results), *_augmented(results), *_shape(results)]


def _leaders(values: np.ndarray, count: int) -> str:
    """The distances with the lowest values, which may be negated accuracies."""
    best = np.argsort(values, kind="stable")[:count]
    return ", ".join(f"{paper_name(METRICS[m])} {abs(values[m]):.2f}" for m in best)


def _accuracy(results: Results) -> Iterator[Claim]:
    for (table, metric), (test, corrected) in results.confirmatory.items():
        data = "natively signed data" if table == 3 else "z-scored data"
        yield Claim(
            f"{paper_name(metric)} beats HasD significantly on {data} (7.1).",
            corrected < LEVEL and test.rank_biserial > 0,
            f"{test.mean_difference:+.2f} points, {test.wins} wins to {test.losses}, "
            f"p = {corrected:.4f} after Holm's correction.",
        )
    test, corrected = results.confirmatory[4, "shasd"]
    yield Claim(
        "SHasD's gain on z-scored data has p = 0.0026, “Holm-corrected” (abstract).",
        corrected <= 0.0026,
        f"p = {test.p_value:.4f} before the correction and {corrected:.4f} after it. Section 7.1 "
        "has this right.",
    )
    ranks = results.ranks[4].mean_ranks
    yield Claim(
        "On z-scored data SHasD has the second-best mean rank of ten (7.1).",
        bool((ranks < ranks[SHASD]).sum() <= 1),
        f"{_leaders(ranks, 3)}.",
    )
    gaps = (results.sweep_ranks[:, HASD] - results.sweep_ranks[:, SHASD])[: len(SWEEP)]
    yield Claim(
        "SHasD stays ahead of HasD for k = 1, 3, 5 and 7 (7.2).",
        bool(gaps.min() > 0),
        f"Its lead in mean rank is {gaps.min():.2f} to {gaps.max():.2f}; printed, 0.8 to 1.8.",
    )
    test = stats.paired(results.tables[5].of("shasd"), results.tables[5].of("hassanat"))
    yield Claim(
        "Scaled to [−1, 1], SHasD and HasD do not differ (7.3).",
        test.p_value >= LEVEL,
        f"{test.mean_difference:+.2f} points, p = {test.p_value:.2f}.",
    )
    ranks, critical = results.ranks[6].mean_ranks, results.ranks[6].critical_difference
    alike = np.count_nonzero(ranks - ranks.min() < critical)
    yield Claim(
        "SHasD alone has the best mean rank on data with native outliers (abstract, 7.4).",
        bool((ranks <= ranks[SHASD]).sum() == 1),
        f"{_leaders(ranks, 3)}. The critical difference is {critical:.2f}, and {alike} of "
        f"the {len(ranks)} distances lie within it of the best.",
    )


def _robustness(results: Results) -> Iterator[Claim]:
    noise, outlier = (results.corrupted[mode].ten.mean(axis=1) for mode in ("noise", "outlier"))
    gains = noise[1:, SHASD] - noise[1:, HASD]
    yield Claim(
        "Under Gaussian noise SHasD stays ahead of HasD at every level (7.5).",
        bool(gains.min() > 0),
        f"{', '.join(f'{gain:+.2f}' for gain in gains)} points at 10, 30 and 50%.",
    )
    euclidean = outlier[:, METRICS.index("euclidean")]
    yield Claim(
        "Outliers ruin Euclidean, while SHasD keeps HasD's robustness (7.5).",
        bool(
            (outlier[1:, SHASD] > euclidean[1:] + 5).all()
            and (outlier[1:, SHASD] > outlier[1:, HASD] - 2).all()
        ),
        f"With 10% outliers: SHasD {outlier[1, SHASD]:.1f}, HasD {outlier[1, HASD]:.1f}, Euclidean "
        f"{euclidean[1]:.1f}. Judged as over 5 points above Euclidean and within 2 of HasD, at "
        "every level.",
    )
    yield Claim(
        "SHasD is in the top two at 10 and 30% outliers (7.5).",
        bool(((outlier[1:3] > outlier[1:3, [SHASD]]).sum(axis=1) <= 1).all()),
        f"At 10%: {_leaders(-outlier[1], 3)}. At 30%: {_leaders(-outlier[2], 3)}.",
    )
    ours, theirs = (results.purity.purity[WITH_ND.index(m)] for m in ("shasd", "euclidean"))
    yield Claim(
        "For extreme rows, Euclidean's neighbours lose more purity than SHasD's (7.6).",
        bool(theirs[0] - theirs[-1] > ours[0] - ours[-1]),
        f"On twonorm_t, Euclidean goes from {theirs[0]:.2f} to {theirs[-1]:.2f} and SHasD from "
        f"{ours[0]:.2f} to {ours[-1]:.2f}; printed, 0.81 to 0.62, and about 0.85.",
    )


def _augmented(results: Results) -> Iterator[Claim]:
    grid = results.tables[3]
    test = stats.paired(grid.of("shasd_nd"), grid.of("shasd"))
    yield Claim(
        "SHasD+ND beats SHasD on natively signed data (5.6).",
        test.p_value < LEVEL and test.rank_biserial > 0,
        f"{test.wins} of {len(grid.names)} sets, {test.mean_difference:+.2f} points, "
        f"p = {test.p_value:.3f}; printed, 8 of 9, +1.2 and 0.012.",
    )
    grid = results.tables[4]
    plain, augmented, rival = (
        grid.of(metric)[grid.names.index("ringnorm")]
        for metric in ("shasd", "shasd_nd", "braycurtis")
    )
    closed = (augmented - plain) / (rival - plain)
    yield Claim(
        "SHasD+ND closes roughly 60% of the gap to Bray–Curtis, as on z-scored ringnorm (5.6).",
        bool(closed >= 0.55),
        f"SHasD {plain:.1f}, SHasD+ND {augmented:.1f} (printed, 78.0), Bray–Curtis {rival:.1f}: "
        f"{closed:.0%} of the gap. The paper names no other set for this figure.",
    )
    grid = results.corrupted["outlier"]
    costs = (grid.of("shasd") - grid.of("shasd_nd")).mean(axis=1)[1:]
    yield Claim(
        "SHasD+ND gives up some robustness to outliers (5.6).",
        bool(costs.min() > 0),
        f"Behind by {', '.join(f'{cost:.1f}' for cost in costs)} points at 10, 30 and 50%.",
    )


def _shape(results: Results) -> Iterator[Claim]:
    family = sum(sum(results.violations[m].values()) for m in ("shasd", "shasd_r", "shasd_nd"))
    yield Claim(
        "SHasD, SHasD-R and SHasD+ND obey the triangle inequality (5.2, 5.3, 5.6).",
        family == 0,
        f"{family} violations in {geometry.TRIPLES:,} triples for each distance and dimension.",
    )
    vector, bray = (
        results.violations[m][geometry.DIMENSIONS] for m in (geometry.VECTOR_ANALOGUE, "braycurtis")
    )
    yield Claim(
        "Bray–Curtis and the vector-level analogue of SHasD are not metrics (5.6, 8).",
        vector > 0 and bray > 0,
        f"{bray / geometry.TRIPLES:.1%} of triples and {vector:,} triples break the triangle "
        "inequality; printed, 15% and 1,221.",
    )
    monotone = results.properties["canberra"].ray_monotone
    yield Claim(
        "Canberra is not ray-monotone (Table 1).",
        not monotone,
        "Moving away from a point never lowered it."
        if monotone
        else "A counter-example was found.",
    )
    bound = results.properties["shasd"].bound
    yield Claim(
        "One feature shifts SHasD by at most 1 (7.6).",
        bound <= 1,
        f"It added up to {bound:.2f}, as Proposition 3 allows.",
    )
    small, large = distance([0.001], [0.002], "shasd"), distance([1000], [2000], "shasd")
    yield Claim(
        "SHasD is scale-invariant (5.1).",
        bool(np.isclose(small, large, rtol=0.1)),
        f"D(0.001, 0.002) = {small:.3f} but D(1000, 2000) = {large:.3f}. On small values it is "
        "nearly Manhattan, so the scaler matters.",
    )
    ratio = results.seconds["NumPy", "hassanat"] / results.seconds["NumPy", "shasd"]
    yield Claim(
        "In NumPy, SHasD is faster than HasD (7.7).",
        ratio > 1,
        f"{ratio:.1f} times in this run; printed, 2.9.",
    )
