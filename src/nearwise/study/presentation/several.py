"""The report of a comparison over several datasets."""

from dataclasses import asdict, fields
from typing import Any

import numpy as np

from nearwise.data.wording import counted
from nearwise.report.blocks import (
    Cell,
    Columns,
    Drawing,
    Facts,
    Folded,
    Page,
    Section,
    Table,
    Tiles,
)
from nearwise.report.charts import HeatMap
from nearwise.report.colours import distance_look
from nearwise.scoring.statistics import LEVEL
from nearwise.study.presentation import single
from nearwise.study.presentation.charts import study_charts
from nearwise.study.presentation.snippets import repeat_code
from nearwise.study.presentation.wording import p_text, score_name
from nearwise.study.results import Comparison, HeadToHead


def page(result: Comparison) -> Page:
    """The whole report."""
    drawn, first = charts(result), next(iter(result.studies.values()))
    shared = {
        name: value
        for name, value in first.options.items()
        if all(study.options.get(name) == value for study in result.studies.values())
    }
    each = []
    for name, study in result.studies.items():
        found = study_charts(study)
        kept = [found[key] for key in found if key == "heat_map" or key.startswith("robustness")]
        each.append(Folded(name, [*single.answer(study), Columns(kept), single.facts(study)]))
    repeat = [
        Facts([("Datasets", ", ".join(result.studies)), ("Software", single.software(first))]),
        repeat_code("compare_datasets", "datasets", shared | {"reference": result.reference}),
    ]
    return Page(
        f"Distances over {counted(len(result.studies), 'dataset')}",
        f"{counted(len(result.metrics), 'distance')}, each at its best scaler and k",
        _answer(result),
        [
            Section("Ranks", [drawn["critical_difference"], ranking(result)]),
            Section("Scores", [drawn["heat_map"]]),
            Section("Each dataset", each),
            Section("To repeat this run", repeat),
        ],
    )


def _order(result: Comparison) -> list[int]:
    return np.argsort(result.mean_ranks, kind="stable").tolist()


def _answer(result: Comparison) -> list[Any]:
    best = result.mean_ranks.min()
    leaders = " and ".join(result.metrics[m] for m in np.flatnonzero(result.mean_ranks == best))
    differ = (
        "The distances differ by more than chance"
        if result.p_value < LEVEL
        else "These datasets do not show that the distances differ"
    )
    significant = [test for test in result.tests if test.p_holm < LEVEL]
    better = ", ".join(test.metric for test in significant if test.rank_biserial > 0)
    worse = ", ".join(test.metric for test in significant if test.rank_biserial < 0)
    return [
        f"The best mean rank, {best:.2f}, goes to {leaders}. {differ} "
        f"(Friedman's test, p = {p_text(result.p_value)}).",
        Tiles(
            [
                ("Best mean rank", leaders, f"{best:.2f} of {len(result.metrics)}"),
                (
                    "Friedman's test",
                    f"p = {p_text(result.p_value)}",
                    f"χ² = {result.statistic:.2f}",
                ),
                ("Critical difference", f"{result.critical_difference:.2f}", "Nemenyi, at 5%"),
            ]
        ),
        f"Significantly better than {result.reference}: {better or 'none'}. "
        f"Significantly worse: {worse or 'none'}. Each dataset's own answer is further down.",
    ]


def charts(result: Comparison) -> dict[str, Any]:
    """The comparison's charts, by name."""
    from nearwise.report.ranks import critical_difference_diagram

    place = result.metrics.index
    diagram = critical_difference_diagram(
        result.metrics,
        [distance_look(metric) for metric in result.metrics],
        result.mean_ranks.tolist(),
        result.critical_difference,
        [(place(result.reference), place(t.metric)) for t in result.tests if t.p_holm < LEVEL],
    )
    table = result.table[:, _order(result)]
    lowest, spread = table.min(axis=1, keepdims=True), np.ptp(table, axis=1, keepdims=True)
    scorings = dict.fromkeys(score_name(study.scoring) for study in result.studies.values())
    return {
        "critical_difference": Drawing(
            diagram,
            "Critical-difference diagram",
            "A bar on the right joins distances that neither Nemenyi's test nor a paired test "
            "below tells apart.",
        ),
        "heat_map": HeatMap(
            f"Expected {' or '.join(scorings)}, × 100",
            "dataset",
            "distance",
            list(result.studies),
            [result.metrics[position] for position in _order(result)],
            (table - lowest) / np.where(spread > 0, spread, 1),
            [[f"{100 * score:.1f}" for score in row] for row in table],
            "Corrected for the choice of scaler and k. Darker is better, within each row.",
        ),
    }


def ranking(result: Comparison) -> Table:
    """Mean ranks, and each distance's test against the reference."""
    tests = {test.metric: test for test in result.tests}
    rows = []
    for position in _order(result):
        row: list[str | Cell] = [result.metrics[position], f"{result.mean_ranks[position]:.2f}"]
        if test := tests.get(result.metrics[position]):
            row += [
                f"{100 * test.mean_difference:+.2f}",
                f"{100 * test.low:+.2f} to {100 * test.high:+.2f}",
                str(test.wins),
                str(test.losses),
                f"{test.rank_biserial:+.2f}",
                p_text(test.p_value),
                Cell(p_text(test.p_holm), style="best" * (test.p_holm < LEVEL)),
            ]
        else:
            row += ["reference" * (result.metrics[position] == result.reference), *[""] * 6]
        rows.append(row)
    return Table(
        [
            "distance",
            "mean rank",
            "gain",
            "95% interval",
            "wins",
            "losses",
            "effect",
            "p",
            "Holm's p",
        ],
        rows,
        f"Gain is the mean difference from {result.reference}, in points. The effect is the "
        "rank-biserial correlation, and p is from the exact two-sided Wilcoxon test.",
    )


def records(result: Comparison) -> list[dict[str, Any]]:
    """The ranking as unrounded numbers. The reference has no test of its own."""
    tests = {test.metric: asdict(test) for test in result.tests}
    blank = dict.fromkeys(field.name for field in fields(HeadToHead))
    return [
        tests.get(result.metrics[position], blank)
        | {"metric": result.metrics[position], "mean_rank": float(result.mean_ranks[position])}
        for position in _order(result)
    ]
