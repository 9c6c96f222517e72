"""`nearwise neighbors`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from nearwise.cli.options import Device, Jobs, Plugin, load_plugins
from nearwise.cli.reading import DataOptions, format_of, read_batches, read_data
from nearwise.cli.results import check_not_input, with_ids, write_batches
from nearwise.cli.terminal import notice

if TYPE_CHECKING:
    import numpy as np

_LINES_AT_ONCE = 1 << 18


def neighbors(
    data: str,
    queries: str | None = None,
    /,
    *,
    metric: str = "shasd",
    scaler: str | None = None,
    k: Annotated[int, Parameter(name=("--k", "-k"))] = 5,
    id_column: Annotated[str | None, Parameter(name="--id")] = None,
    out: Path | None = None,
    plugin: Plugin = None,
    device: Device = "cpu",
    jobs: Jobs = None,
    reading: DataOptions | None = None,
) -> None:
    """List each row's nearest rows, as CSV with one line for each neighbour.

    Parameters
    ----------
    data
        The rows to search: a table, a folder of images, an array file or a built-in set. Every
        column is a feature, so leave labels out with --ignore.
    queries
        The rows to find neighbours for. By default, each row of DATA among the others.
    metric
        The distance. `nearwise metrics` lists them.
    scaler
        raw, zscore, minmax, minmax_signed or robust, learned from DATA. By default zscore for a
        table, and raw for images and array files, whose columns share one unit.
    k
        How many neighbours to list for each row.
    id_column
        A column whose cells name the rows, in DATA and in QUERIES. By default rows are counted
        from 0.
    out
        A file to write instead of standard output.
    """
    from dataclasses import replace

    import numpy as np

    from nearwise.data.encoding import code_table
    from nearwise.data.formats import ARRAY_SUFFIXES
    from nearwise.data.scaling import check_scaler, fit_scaling
    from nearwise.metrics import get_metric
    from nearwise.search import Index

    load_plugins(plugin)
    distance, kind = get_metric(metric), scaler and check_scaler(scaler)
    check_not_input(out, data, queries)
    options = reading or DataOptions()
    is_array_file = Path(data).suffix.lower() in ARRAY_SUFFIXES
    if id_column is not None and not is_array_file and not options.features:
        options = replace(options, ignore=[*(options.ignore or ()), id_column])
    dataset = read_data(data, options, labelled=False, n_jobs=jobs)
    kind = kind or ("raw" if is_array_file or dataset.image_shape else "zscore")

    encoding, rows = None, dataset.X
    if not isinstance(rows, np.ndarray):
        table = code_table(rows)
        encoding = table.learn()
        rows = table.encode(encoding)
    scaling = fit_scaling(rows, kind, None if encoding is None else encoding.is_category)
    index = Index(
        rows if kind == "raw" else scaling.apply(rows), distance, device=device, copy=False
    )

    id_name, names = "row", dataset.row_numbers
    if names is None:
        names = np.arange(len(rows))
    if id_column is not None:
        id_name, ids = _ids(data, dataset.recipe, options, id_column)
        names = ids[names]
    elif dataset.files is not None:
        id_name, names = "file", np.array(dataset.files, dtype=object)

    def lines() -> Iterator[dict[str, Any]]:
        step = max(1, _LINES_AT_ONCE // max(k, 1))
        if queries is None:
            distances, found = index.nearest(None, k, n_jobs=jobs)
            for part in (slice(at, at + step) for at in range(0, len(found), step)):
                yield _columns(id_name, names[part], names[found[part]], distances[part])
            return
        for batch in read_batches(
            queries, dataset.recipe, options, id_column=id_column, n_jobs=jobs
        ):
            new = scaling.apply(batch.X if encoding is None else encoding.apply(batch.X))
            ids = np.array(batch.ids, dtype=None if isinstance(batch.ids[0], int) else object)
            for part in (slice(at, at + step) for at in range(0, len(new), step)):
                distances, found = index.nearest(new[part], k, n_jobs=jobs)
                yield _columns(batch.id_name, ids[part], names[found], distances)

    notice(f"Distance: {distance}. Scaler: {kind}.")
    write_batches(lines(), out)


def _ids(
    data: str, recipe: dict[str, Any], options: DataOptions, id_column: str
) -> "tuple[str, np.ndarray]":
    """The name of the `--id` column, and its cell in each of the file's rows."""
    import numpy as np

    from nearwise.data import read_new_rows

    name, ids = id_column, []
    for batch in read_new_rows(data, recipe, id_column=id_column, **format_of(options)):
        name = batch.id_name
        ids += batch.ids
    return name, np.array(ids, dtype=object)


def _columns(
    id_name: str, ids: "np.ndarray", found: "np.ndarray", distances: "np.ndarray"
) -> dict[str, Any]:
    import numpy as np

    k = found.shape[1]
    results = {
        "rank": np.tile(np.arange(1, k + 1), len(found)),
        "neighbor": found.ravel(),
        "distance": distances.ravel(),
    }
    return with_ids(id_name, np.repeat(ids, k), results)
