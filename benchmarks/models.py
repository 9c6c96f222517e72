"""Start-up, saving and loading, and serving a large model of embeddings from its file."""

import multiprocessing
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import polars as pl
import psutil
from sklearn import neighbors
from threadpoolctl import threadpool_limits

import nearwise as nw
from benchmarks.timing import Result, best_times, python, seconds
from nearwise.threads import thread_count

K = 10
PROCESSES = 4


class Memory(Result):
    """A comparison of bytes, not of seconds."""

    def __str__(self) -> str:
        line = super().__str__()
        for size in (self.ours, self.theirs):
            line = line.replace(f"| {seconds(size)} |", f"| {size / 1e9:.2f} GB |", 1)
        return line


def run(quick: bool) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        yield from start_up(Path(folder), rounds=1 if quick else 5)
        for n_rows in (200,) if quick else (200, 1_000_000):
            yield from save_and_load(Path(folder), n_rows)
        yield from embeddings(Path(folder), 2000 if quick else 1_000_000)


def start_up(folder: Path, rounds: int) -> Iterator[Result]:
    random = np.random.default_rng(0)
    table = pl.DataFrame(random.normal(size=(300, 8))).with_columns(
        colour=pl.Series(random.choice(["red", "green"], 300)),
        label=pl.when(pl.col("column_0") > 0).then(pl.lit("up")).otherwise(pl.lit("down")),
    )
    data, classifier, regressor = folder / "table.csv", folder / "c.nw", folder / "r.nw"
    table.write_csv(data)
    command = "-m", "nearwise"
    python(*command, "fit", data, "--out", classifier, "--cv", "2")
    python(*command, "fit", data, "--out", regressor, "--target", "column_1", "--metric", "shasd")
    printed = pl.read_csv(python(*command, "predict", classifier, data).encode())
    assert printed["prediction"].to_list() == nw.load(classifier).predict(table).tolist()
    python(*command, "predict", regressor, data)

    for work, limit, arguments in [
        ("`import nearwise`", 0.3, ("-c", "import nearwise")),
        ("`nearwise --help`", 0.3, (*command, "--help")),
        ("`nearwise predict`, 300 rows, classes", 2, (*command, "predict", classifier, data)),
        ("`nearwise predict`, 300 rows, numbers", 2, (*command, "predict", regressor, data)),
    ]:
        (taken,) = best_times(lambda a=arguments: python(*a), rounds=rounds, patience=5)
        yield Result(work, "limit", taken, limit, target=1)


def save_and_load(folder: Path, n_rows: int) -> Iterator[Result]:
    random = np.random.default_rng(0)
    X, y = random.normal(size=(n_rows, 32)), random.integers(10, size=n_rows)
    ours = nw.KNeighborsClassifier(metric="euclidean").fit(X, y)
    theirs = neighbors.KNeighborsClassifier(algorithm="brute").fit(X, y)
    our_file, their_file, query = folder / "model.nw", folder / "model.joblib", X[:1] + 0.1
    size = f"{n_rows:,} × 32"

    def dump_to_disk() -> None:
        with their_file.open("wb") as file:
            joblib.dump(theirs, file)
            file.flush()
            os.fsync(file.fileno())

    # joblib neither waits for the disk nor keeps a checksum. nearwise does both.
    saved, dumped, synced = best_times(
        lambda: nw.save(ours, our_file), lambda: joblib.dump(theirs, their_file), dump_to_disk
    )
    yield Result(f"save, {size}", "joblib.dump", saved, dumped, target=1)
    yield Result(f"save, {size}", "joblib.dump and fsync", saved, synced, target=1)
    loaders = lambda: nw.load(our_file), lambda: joblib.load(their_file, mmap_mode="r")
    found = [load().kneighbors(query)[1] for load in loaders]
    assert np.array_equal(*found)
    times = best_times(*(lambda load=load: load().predict(query) for load in loaders))
    yield Result(f"load and predict one row, {size}", "joblib.load, mapped", *times, target=1)


def embeddings(folder: Path, n_rows: int) -> Iterator[Result]:
    import faiss

    random = np.random.default_rng(0)
    # Real embeddings vary in far fewer directions than they have columns.
    basis = random.standard_normal((48, 768), np.float32)
    X = random.standard_normal((n_rows, 48), np.float32) @ basis
    queries = random.standard_normal((4, 48), np.float32) @ basis
    size, our_file, their_file = f"{n_rows:,} × 768 float32", folder / "e.nw", folder / "e.joblib"
    peer = "scikit-learn's Euclidean, by joblib, mapped"
    joblib.dump(neighbors.NearestNeighbors(n_neighbors=K, algorithm="brute").fit(X), their_file)
    flat = faiss.IndexFlatL2(768)
    flat.add(X)
    faiss.omp_set_num_threads(thread_count(None))

    for metric in ("euclidean", "shasd"):
        nw.save(nw.NearestNeighbors(K, metric=metric).fit(X), our_file)
        model = nw.load(our_file)
        found = [model.kneighbors(query[None])[1][0] for query in queries]
        if metric == "euclidean":
            # FAISS works in float32, so it may swap near-ties.
            for ours, theirs in zip(found, flat.search(queries, K)[1], strict=True):
                assert len(np.intersect1d(ours, theirs)) >= K - 1
        times = best_times(
            lambda model=model: model.kneighbors(queries[:1]), lambda: flat.search(queries[:1], K)
        )
        yield Result(f"one query, {metric}, {size}", "FAISS's Euclidean", *times, target=1)
        del model
        times = best_times(
            *(lambda f=f: open_model(f).kneighbors(queries[:1]) for f in (our_file, their_file))
        )
        yield Result(f"load to first answer, {metric}, {size}", peer, *times, target=1)

    flat.reset()
    del X
    ours, theirs = (memory_of_servers(file, queries) for file in (our_file, their_file))
    yield Memory(f"memory of {PROCESSES} processes, shasd, {size}", peer, ours, theirs)


def open_model(path: Path) -> Any:
    return nw.load(path) if path.suffix == ".nw" else joblib.load(path, mmap_mode="r")


def memory_of_servers(path: Path, queries: np.ndarray) -> float:
    """The memory of processes that each load `path`, with shared pages counted once (Linux)."""
    context = multiprocessing.get_context("spawn")
    barrier = context.Barrier(PROCESSES + 1, timeout=120)
    work = path, queries, barrier
    servers = [context.Process(target=serve, args=work) for _ in range(PROCESSES)]
    for server in servers:
        server.start()
    barrier.wait()
    total = sum(psutil.Process(server.pid).memory_full_info().pss for server in servers)
    barrier.wait()
    for server in servers:
        server.join()
    return float(total)


def serve(path: Path, queries: np.ndarray, barrier: Any) -> None:
    with threadpool_limits(1):
        model = open_model(path)
        for query in queries:
            model.kneighbors(query[None])
    barrier.wait()
    barrier.wait()
