"""Figures 3 to 7, 9 and 10: those drawn from results."""

from collections.abc import Sequence

import numpy as np

from nearwise.papers.shasd.experiments import HEAVY_TAILED, SWEEP, WITH_ND, Results
from nearwise.papers.shasd.printed import METRICS, paper_name
from nearwise.report.blocks import Drawing
from nearwise.report.charts import Line, LineChart
from nearwise.report.colours import BLUE, INK, ORANGE, REFERENCE, distance_look
from nearwise.report.drawing import framed, house_style
from nearwise.report.ranks import critical_difference_diagram
from nearwise.scoring.statistics import LEVEL


def _lines(x: Sequence[float], values: np.ndarray, metrics: Sequence[str]) -> list[Line]:
    """A line for each of `metrics`, from `values[x, metric]` with metrics as in `WITH_ND`."""
    return [
        Line(paper_name(m), x, values[:, WITH_ND.index(m)], distance_look(m), m == "shasd")
        for m in metrics
    ]


def gains(results: Results, table: int) -> Drawing:
    """Figure 3, for the datasets of one table."""
    grid = results.tables[table]
    gain = grid.of("shasd") - grid.of("hassanat")
    order = np.argsort(gain)
    with house_style():
        figure, axes = framed(3.4, 3.4, 1.4, 0.5, 0.15, 0.1)
        colours = np.where(gain[order] > 0, BLUE, ORANGE).tolist()
        axes.barh([grid.names[row] for row in order], gain[order], color=colours)
        axes.axvline(0, color=INK, linewidth=0.8)
        axes.set(xlabel="SHasD minus HasD (points)", ymargin=0.02)
        axes.grid(axis="x")
    return Drawing(figure, f"Figure 3. Gain over HasD, {'raw' if table == 3 else 'z-scored'}")


def critical_difference(results: Results) -> Drawing:
    """Figure 4."""
    ranks = results.ranks[4]
    figure = critical_difference_diagram(
        [paper_name(metric) for metric in METRICS],
        [distance_look(metric) for metric in METRICS],
        ranks.mean_ranks.tolist(),
        ranks.critical_difference,
        [
            (METRICS.index(metric), METRICS.index("hassanat"))
            for (table, metric), (_, corrected) in results.confirmatory.items()
            if table == 4 and corrected < LEVEL
        ],
    )
    return Drawing(
        figure,
        "Figure 4. Mean ranks on z-scored data",
        f"Friedman's χ² is {ranks.statistic:.2f} (printed, 25.6) with p = {ranks.p_value:.4f} "
        f"(0.0024); the critical difference {ranks.critical_difference:.2f} (3.29). A bar joins "
        "distances that neither Nemenyi's test nor a confirmatory test tells apart.",
    )


def ranks_against_k(results: Results) -> LineChart:
    """Figure 5."""
    ticks = list(enumerate([*map(str, SWEEP), "√n"]))
    lines = _lines(range(len(ticks)), results.sweep_ranks, METRICS)
    return LineChart(
        "Figure 5. Mean rank against k", "k", "mean rank (1 is best)", lines, "", ticks
    )


def corruption(results: Results, mode: str) -> LineChart:
    """Figure 6, for one kind of corruption."""
    levels = [100 * level for level in results.levels]
    return LineChart(
        f"Figure 6. {'Gaussian noise' if mode == 'noise' else 'Outlier substitution'}",
        "values corrupted (%)",
        "mean accuracy (%)",
        _lines(levels, results.corrupted[mode].values.mean(axis=1), WITH_ND),
        x_ticks=[(level, f"{level:g}") for level in levels],
    )


def trade_off(results: Results) -> LineChart:
    """Figure 7."""
    grid = results.corrupted["outlier"]
    lines = [
        Line(paper_name(m), grid.of(m)[0], grid.of(m)[-1], distance_look(m), True, joined=False)
        for m in ("shasd", "braycurtis")
    ]
    ends = [float(grid.of("shasd")[0].min()), 100.0]
    return LineChart(
        "Figure 7. Clean against corrupted",
        "accuracy on clean data (%)",
        "accuracy with 50% outliers (%)",
        [*lines, Line("no loss", ends, ends, REFERENCE)],
        "One point for each dataset.",
    )


def purity(results: Results) -> LineChart:
    """Figure 9."""
    found = results.purity
    return LineChart(
        f"Figure 9. Neighbour purity on {HEAVY_TAILED}",
        "largest absolute z-score in the row",
        f"purity of {found.k} neighbours",
        _lines(range(len(found.outlierness)), found.purity.T, ["shasd", "hassanat", "euclidean"]),
        x_ticks=[(place, f"{value:.1f}") for place, value in enumerate(found.outlierness)],
    )


def rescue(results: Results, metric: str) -> Drawing:
    """Figure 10, for one distance."""
    right, wrong = results.rescue.shares[metric]
    features = np.arange(1, len(right) + 1)
    with house_style():
        figure, axes = framed(4.0, 2.3, 0.8, 0.5, 0.15, 0.4)
        axes.bar(features - 0.2, right, 0.4, color=BLUE, label=f"right label: {right.sum():.1f}")
        axes.bar(features + 0.2, wrong, 0.4, color=ORANGE, label=f"wrong label: {wrong.sum():.1f}")
        axes.set(xlabel="feature", ylabel="share of the distance", xticks=features[1::2])
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
        axes.grid(axis="y")
    return Drawing(
        figure,
        f"Figure 10. One row under {paper_name(metric)}",
        f"From row {results.rescue.row} of {HEAVY_TAILED} to two candidate neighbours. The legend "
        "gives the whole distances, and the smaller wins.",
    )
