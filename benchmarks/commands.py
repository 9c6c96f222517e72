"""Each command as a whole process on unusual tables, beside a script that does its job.

Both sides use z-scores and the Euclidean distance, where the scripts are quickest.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.timing import Result, best_times, python

# (rows, features, rows to predict, classes, k)
TABLES = [
    (50, 4, 50, 2, 5),
    (5_000_000, 3, 100_000, 2, 5),
    (20_000, 1, 1_000_000, 2, 5),
    (500, 10_000, 100, 2, 5),
    (20_000, 20, 10_000, 1000, 5),
    (20_000, 20, 2000, 3, 1000),
]
SETTING = "euclidean", "zscore"


def write_tables(folder, n, d, n_queries, n_classes):
    rng = np.random.default_rng(1)
    labels = rng.permutation(n) % n_classes
    values = rng.gamma(2, size=(n, d)) + labels[:, None] % 2
    names = [f"x{j}" for j in range(d)]
    table = pl.DataFrame(values, names, orient="row").with_columns(label=labels)
    table.with_columns(pl.format("c{}", "label").alias("label")).write_csv(folder / "data.csv")
    queries = pl.DataFrame(rng.gamma(2, size=(n_queries, d)), names, orient="row")
    queries.write_csv(folder / "new.csv")


def arguments(folder, k):
    """For each command, nearwise's arguments and the script's."""
    data, new, ours, theirs = (folder / n for n in ("data.csv", "new.csv", "ours", "theirs"))
    model, pickle = folder / "model.nw", folder / "model.joblib"
    one = "--metric", SETTING[0], "--scaler", SETTING[1], "--k", k
    grid = "--metrics", SETTING[0], "--scalers", SETTING[1], "--k", f"1,3,{k}"
    return {
        "compare": ([data, *grid, "--cv", 5, "--out", folder / "study"], [data, k, theirs]),
        "fit": ([data, *one, "--cv", 5, "--out", model], [data, k, pickle]),
        "predict": ([model, new, "--out", ours], [pickle, new, theirs]),
        "explain": ([model, new], [pickle, new]),
        "neighbors": (
            [data, new, *one, "--ignore", "label", "--out", ours],
            [data, new, k, theirs],
        ),
    }


def check(command, folder):
    """Where both sides write the same table, its last column must agree."""
    if command in ("predict", "neighbors"):
        found = [pl.read_csv(folder / name)[:, -1].to_numpy() for name in ("ours", "theirs")]
        if np.isclose(*found, atol=1e-6).mean() < 0.999:
            raise AssertionError(f"`nearwise {command}` and the script disagree.")


def run(quick):
    for n, d, n_queries, n_classes, k in TABLES[:1] if quick else TABLES:
        with tempfile.TemporaryDirectory() as name:
            write_tables(folder := Path(name), n, d, n_queries, n_classes)
            for command, (ours, theirs) in arguments(folder, k).items():
                jobs = (
                    partial(python, "-m", "nearwise", command, *ours),
                    partial(python, "-m", "benchmarks.scripts", command, *theirs),
                )
                jobs[0]()
                times = best_times(*jobs, rounds=3, patience=3)
                check(command, folder)
                work = f"{n:,} × {d:,}, {n_queries:,} to predict, {n_classes:,} classes, k = {k:,}"
                yield Result(f"`{command}`, {work}", "a script", *times, 1)
